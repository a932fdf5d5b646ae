// Sets up the page of one or several runs.

/** @param {Element} card One of the template's findings. */
function setUpFinding(card) {
  const [run, position] = ["data-run", "data-finding"].map((name) => Number(card.getAttribute(name)));
  const { example, picture, timeline } = overview.runs[run].findings[position];
  const finding = findingKey(run, position);
  const actions = element(
    "div",
    { class: "controls actions" },
    linkTo({ finding, case: overview.ids[example] }, "Open the example"),
    linkTo({ section: "cases", finding }, "List the cases"),
  );
  card.firstElementChild?.append(actions);
  if (picture) card.append(thumbnail(picture));
  if (timeline.length > 0) card.append(timelineTable(timeline));
}

setUpCommands();
document.querySelectorAll(".finding").forEach(setUpFinding);
setUpMatrices();
setUpFilters();
setUpCases();
setUpDialog(["case", ...overview.runs.map((_, run) => pinKeyOf(run))]);
followAddress(
  () => {
    drawFilters();
    drawCases();
    drawDialog(caseOfAddress);
  },
  () => (filterNames.some((name) => address[name]) ? "cases" : undefined),
);
