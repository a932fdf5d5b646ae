// The list of the cases that pass the filters.

const PAGE_OF_ROWS = 100;

const tableRows = byId("rows", HTMLTableSectionElement);
const moreRows = byId("more", HTMLButtonElement);

/** @type {(number | string)[]} The rows of the whole list. A number is a case, and text a heading. */
let listed = [];
/** @type {string | undefined} The filters that gave it. */
let listedFilters;

/** @param {number[]} cases */
function mostUrgentFirst(cases) {
  const groups = groupCases(cases, urgency);
  return STATE_KEYS.flatMap((_, rank) => groups.get(rank) ?? []);
}

/**
 * Orders the list. Under the filter of differences, each kind has a heading.
 * @param {number[]} cases
 */
function arrange(cases) {
  const kinds = differencesNamed(address.difference ?? "");
  if (kinds.length === 0) return mostUrgentFirst(cases);
  const isListed = isAmong(cases);
  return kinds.flatMap((kind) => {
    const own = mostUrgentFirst(kind.cases.filter(isListed));
    return own.length > 0 ? [`${counted(own.length, "case")}: ${kind.label}`, ...own] : [];
  });
}

/** @param {number | string} item */
function listRow(item) {
  if (typeof item === "string") {
    return element("tr", {}, element("th", { colspan: String(overview.runs.length + 1) }, item));
  }
  const results = overview.runs.map((run, at) => {
    const summary = element("span", { class: "quiet" }, summaryOf(run, item));
    return element("td", hasSeveralRuns ? { "data-run": `Run ${at + 1}` } : {}, stateTag(STATES[run.states[item]]), " ", summary);
  });
  const id = overview.ids[item];
  return element("tr", {}, element("td", {}, linkChanging({ case: id }, id)), ...results);
}

function drawCases() {
  const filters = JSON.stringify(filterNames.map((name) => address[name] ?? ""));
  if (filters !== listedFilters) {
    const cases = filteredCases();
    [listed, listedFilters] = [arrange(cases), filters];
    byId("matches", HTMLElement).textContent = `${grouped(cases.length)} of ${counted(allCases.length, "case")}`;
    tableRows.replaceChildren();
  }
  const wanted = Math.min(listed.length, Math.max(PAGE_OF_ROWS, Number(address.rows) || 0));
  listed.slice(tableRows.rows.length, wanted).forEach((item) => tableRows.append(listRow(item)));
  moreRows.hidden = tableRows.rows.length === listed.length;
}

function setUpCases() {
  const results = overview.runs.map(({ name }) => (hasSeveralRuns ? name : "Result"));
  const heads = ["Case", ...results].map((name) => element("th", { scope: "col" }, name));
  byId("columns", HTMLElement).append(element("tr", {}, ...heads));
  moreRows.addEventListener("click", () => {
    const shown = tableRows.rows.length;
    replaceAddress({ ...address, rows: String(shown + PAGE_OF_ROWS) });
    redraw();
    /** @type {HTMLElement | null} */ (tableRows.querySelector(`tr:nth-child(n + ${shown + 1}) a`))?.focus();
  });
}
