// The list of cases, with its search and filters.

const PAGE_OF_ROWS = 100;
/** A choice of the result filter, beside the keys of `STATES`. */
const DIFFERS = "differs";

const filterForm = byId("filters", HTMLFormElement);
const filters = {
  search: byId("search", HTMLInputElement),
  state: byId("state", HTMLSelectElement),
  test: byId("test", HTMLSelectElement),
  finding: byId("finding", HTMLSelectElement),
};
const tableRows = byId("rows", HTMLTableSectionElement);
const moreRows = byId("more", HTMLButtonElement);
const matchCount = byId("matches", HTMLElement);

/** @type {number[]} The cases that pass the filters, the most urgent first. */
let matching = [];

/**
 * A word with `=` inside is an axis and its whole value. Any other is part of an ID, a cause or a
 * reason.
 * @param {string} word
 * @returns {(index: number) => boolean}
 */
function wordFilter(word) {
  const { ids, texts, runs } = overview;
  if (/^\w+=[^.]+$/.test(word)) return (index) => ` ${axesOf(index)} `.includes(` ${word} `);
  const hits = texts.map((text) => text.toLowerCase().includes(word));
  return (index) => ids[index].includes(word) || runs.some((run) => hits[run.summaries[index]]);
}

/**
 * @param {string} state
 * @returns {(index: number) => boolean}
 */
function stateFilter(state) {
  const { runs } = overview;
  if (state !== DIFFERS) return (index) => runs.some((run) => run.states[index] === state);
  /** @type {(run: Run, index: number) => string} */
  const result = (run, index) => run.states[index] + run.summaries[index];
  return (index) => runs.some((run) => result(run, index) !== result(runs[0], index));
}

function applyFilters() {
  const tests = filters.search.value.toLowerCase().split(/\s+/).filter(Boolean).map(wordFilter);
  if (filters.state.value) tests.push(stateFilter(filters.state.value));
  if (filters.finding.value) {
    const [run, finding] = filters.finding.value.split(" ").map(Number);
    const cases = new Set(overview.runs[run].findings[finding].cases);
    tests.push((index) => cases.has(index));
  }
  const candidates = casesByTest.get(filters.test.value) ?? allCases;
  const kept = candidates.filter((index) => tests.every((test) => test(index)));
  const states = Object.keys(STATES);
  const byUrgency = groupCases(kept, (index) =>
    states.find((state) => overview.runs.some((run) => run.states[index] === state)),
  );
  matching = states.flatMap((state) => byUrgency.get(state) ?? []);
  matchCount.textContent = `${grouped(matching.length)} of ${grouped(allCases.length)} cases`;
  tableRows.replaceChildren();
  showMoreRows();
}

/** @param {number} index */
function caseRow(index) {
  const results = overview.runs.map((run) => {
    const summary = element("span", { class: "quiet" }, overview.texts[run.summaries[index]]);
    return element("td", {}, stateTag(run.states[index]), " ", summary);
  });
  const link = button(overview.ids[index], () => openCase(index));
  return element("tr", {}, element("td", {}, link), ...results);
}

function showMoreRows() {
  const shown = tableRows.rows.length;
  const added = matching.slice(shown, shown + PAGE_OF_ROWS).map(caseRow);
  tableRows.append(...added);
  moreRows.hidden = tableRows.rows.length === matching.length;
  return added;
}

/**
 * Goes to the list, with only these filters set.
 * @param {{ search?: string, test?: string, finding?: string }} wanted
 */
function showCases({ search = "", test = "", finding = "" }) {
  filters.search.value = search;
  filters.state.value = "";
  filters.test.value = test;
  filters.finding.value = finding;
  applyFilters();
  byId("cases", HTMLElement).scrollIntoView();
  matchCount.focus({ preventScroll: true });
}

function setUpCases() {
  Object.entries(STATES).forEach(([state, { label }]) => filters.state.add(new Option(label, state)));
  if (hasSeveralRuns) filters.state.add(new Option("differs between runs", DIFFERS));
  casesByTest.forEach((_, test) => filters.test.add(new Option(test)));
  overview.runs.forEach(({ findings }, run) => {
    findings.forEach(({ symptom, cases }, finding) => {
      const label = `${hasSeveralRuns ? `Run ${run + 1}: ` : ""}${symptom} (${cases.length})`;
      filters.finding.add(new Option(label, `${run} ${finding}`));
    });
  });
  const results = overview.runs.map((_, run) => (hasSeveralRuns ? runName(run) : "Result"));
  const heads = ["Case", ...results].map((name) => element("th", { scope: "col" }, name));
  byId("columns", HTMLElement).append(element("tr", {}, ...heads));

  filterForm.addEventListener("input", applyFilters);
  filterForm.addEventListener("submit", (event) => event.preventDefault());
  filterForm.addEventListener("reset", () => showCases({}));
  moreRows.addEventListener("click", () => showMoreRows()[0].querySelector("button")?.focus());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === filters.search || dialog.open) return;
    event.preventDefault();
    filters.search.focus();
  });
  applyFilters();
}
