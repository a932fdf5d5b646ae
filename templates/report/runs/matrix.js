// An order-by-type matrix for each test and run.

/** How many tests start unfolded. */
const UNFOLDED = 4;

/**
 * Shows the most urgent result among the cases of one format.
 * @param {number} run
 * @param {string} test
 * @param {number[]} cases
 */
function matrixCell(run, test, cases) {
  const counts = tally(overview.runs[run], cases);
  if (counts.length === 0) return element("td");
  const [state, count] = counts[0];
  const search = axesOf(cases[0]).split(" ", 2).join(" ");
  const share = counts.length > 1 ? `${count}/${cases.length}` : count;
  const list = { section: "cases", test, search, run: hasSeveralRuns ? String(run + 1) : "" };
  const cell = linkTo(list, `${STATES[state].mark} ${share}`);
  cell.className = STATES[state].style;
  cell.title = `${search}: ${counts.map(([it, n]) => `${STATES[it].label} ${n}`).join(", ")}`;
  cell.ariaLabel = cell.title;
  cell.tabIndex = -1;
  return element("td", {}, cell);
}

/**
 * @param {number} run
 * @param {string} test
 * @param {number[]} cases
 */
function matrix(run, test, cases) {
  const { texts, orders, types, runs } = overview;
  /** @param {number[]} column */
  const valuesIn = (column) =>
    Array.from(new Set(cases.map((index) => texts[column[index]]))).sort(
      new Intl.Collator("en", { numeric: true }).compare,
    );
  const byFormat = groupCases(cases, (index) => `${texts[orders[index]]} ${texts[types[index]]}`);
  const columns = valuesIn(types);
  const heads = columns.map((type) => element("th", { scope: "col" }, type.replace("_", "\n")));
  const rows = valuesIn(orders).map((order) => {
    const cells = columns.map((type) => matrixCell(run, test, byFormat.get(`${order} ${type}`) ?? []));
    return element("tr", {}, element("th", { scope: "row" }, order), ...cells);
  });
  const table = element("table", { class: "matrix", "aria-label": `${test}, by order and type` });
  if (hasSeveralRuns) table.append(element("caption", {}, runs[run].name));
  table.append(element("tr", {}, element("td"), ...heads), ...rows);
  moveByArrows(table, table.querySelector("a"));
  return table;
}

/**
 * A test's totals, which unfold to its matrices.
 * @param {string} test
 * @param {number[]} cases
 * @param {boolean} isUnfolded
 */
function testPanel(test, cases, isUnfolded) {
  const totals = overview.runs.map((run, position) => {
    const tags = tally(run, cases).map(([state, count]) => stateTag(STATES[state], count));
    return element("span", { class: "quiet" }, hasSeveralRuns ? `Run ${position + 1} ` : "", ...tags);
  });
  const description = element("span", { class: "quiet" }, overview.descriptions[test] ?? "");
  const summary = element("summary", {}, element("b", {}, test), ...totals, description);
  const panel = element("details", { class: "card test" }, summary);
  const unfold = () => {
    const matrices = overview.runs.map((_, run) => matrix(run, test, cases));
    panel.append(element("div", { class: "side-by-side" }, ...matrices));
  };
  // At once, so that the page has its full height before it scrolls to a section.
  if (isUnfolded) unfold();
  else panel.addEventListener("toggle", unfold, { once: true });
  panel.open = isUnfolded;
  return panel;
}

function setUpMatrices() {
  const tags = STATE_KEYS.filter((state) => state !== " ").map((state) => stateTag(STATES[state]));
  const hint = " A cell counts its most urgent result. Choose one to list its cases.";
  byId("legend", HTMLElement).append(...tags, hint);

  const tests = Array.from(casesByTest);
  const failing = tests.filter(([, cases]) => overview.runs.some((run) => cases.some((at) => run.states[at] === "r")));
  const unfolded = (failing.length > 0 ? failing : tests).slice(0, UNFOLDED).map(([test]) => test);
  for (const [test, cases] of tests) {
    byId("matrices", HTMLElement).append(testPanel(test, cases, unfolded.includes(test)));
  }
}
