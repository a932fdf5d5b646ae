// An order-by-type matrix for each test and run.

/** How many tests start unfolded. */
const UNFOLDED = 4;

/**
 * Shows the most urgent result among the cases of one format.
 * @param {Run} run
 * @param {string} test
 * @param {number[]} cases
 */
function matrixCell(run, test, cases) {
  const counts = tally(run, cases);
  if (counts.length === 0) return element("td");
  const [state, count] = counts[0];
  const search = axesOf(cases[0]).split(" ", 2).join(" ");
  const share = counts.length > 1 ? `${count}/${cases.length}` : count;
  const cell = button(`${STATES[state].mark} ${share}`, () => showCases({ test, search }));
  cell.className = STATES[state].style;
  cell.title = `${search}: ${counts.map(([it, n]) => `${STATES[it].label} ${n}`).join(", ")}`;
  cell.ariaLabel = cell.title;
  cell.tabIndex = -1;
  return element("td", {}, cell);
}

/**
 * Makes a matrix one stop for Tab, within which the arrow keys move.
 * @param {HTMLTableElement} table
 */
function moveByArrows(table) {
  table.querySelector("button")?.setAttribute("tabindex", "0");
  table.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    const from = event.target instanceof Element && event.target.closest("td");
    if (!step || !from) return;
    event.preventDefault();
    let [column, row] = [from.cellIndex, from.closest("tr")?.rowIndex ?? 0];
    /** @type {HTMLTableCellElement | undefined} */
    let cell;
    do {
      [column, row] = [column + step[0], row + step[1]];
      cell = table.rows[row]?.cells[column];
    } while (cell && !cell.querySelector("button"));
    cell?.querySelector("button")?.focus();
  });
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
    const cells = columns.map((type) => matrixCell(runs[run], test, byFormat.get(`${order} ${type}`) ?? []));
    return element("tr", {}, element("th", { scope: "row" }, order), ...cells);
  });
  const table = element("table", { class: "matrix", "aria-label": `${test}, by order and type` });
  if (hasSeveralRuns) table.append(element("caption", {}, runName(run)));
  table.append(element("tr", {}, element("td"), ...heads), ...rows);
  moveByArrows(table);
  return table;
}

/**
 * A test's totals, which unfold to its matrices.
 * @param {string} test
 * @param {number[]} cases
 */
function testPanel(test, cases) {
  const totals = overview.runs.map((run, position) => {
    const tags = tally(run, cases).map(([state, count]) => stateTag(state, count));
    return element("span", { class: "quiet" }, hasSeveralRuns ? `Run ${position + 1} ` : "", ...tags);
  });
  const description = element("span", { class: "quiet" }, overview.descriptions[test] ?? "");
  const summary = element("summary", {}, element("b", {}, test), ...totals, description);
  const panel = element("details", { class: "card test" }, summary);
  const unfold = () => {
    const matrices = overview.runs.map((_, run) => matrix(run, test, cases));
    panel.append(element("div", { class: "side-by-side" }, ...matrices));
  };
  panel.addEventListener("toggle", unfold, { once: true });
  return panel;
}

function setUpMatrices() {
  const tags = Object.keys(STATES).filter((state) => state !== " ").map((state) => stateTag(state));
  const hint = " A cell counts its most urgent result. Choose one to list its cases.";
  byId("legend", HTMLElement).append(...tags, hint);

  const panels = Array.from(casesByTest, ([test, cases]) => testPanel(test, cases));
  const failing = panels.filter((panel) => panel.querySelector(".regression"));
  (failing.length > 0 ? failing : panels).slice(0, UNFOLDED).forEach((panel) => (panel.open = true));
  panels.forEach((panel) => byId("matrices", HTMLElement).append(panel));
}
