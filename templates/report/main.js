// Brings the page to life.

/** @param {Element} card One of the template's findings. */
function setUpFinding(card) {
  const [run, finding] = ["data-run", "data-finding"].map((name) => Number(card.getAttribute(name)));
  const { example, picture, timeline } = overview.runs[run].findings[finding];
  const actions = element(
    "div",
    { class: "controls" },
    button("Open the example", () => openCase(example)),
    button("List the cases", () => showCases({ finding: `${run} ${finding}` })),
  );
  card.firstElementChild?.append(actions);
  if (picture) card.append(thumbnail(picture));
  if (timeline.length > 0) card.append(timelineTable(timeline));
}

function setUpTheme() {
  const choice = byId("theme", HTMLSelectElement);
  choice.addEventListener("change", () => (document.documentElement.dataset.theme = choice.value));
}

document.querySelectorAll(".finding").forEach(setUpFinding);
setUpTheme();
setUpMatrices();
setUpCases();
setUpDetail();
