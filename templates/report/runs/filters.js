// The filters of the list of cases. Each control's name is its key in the address.

/** The choice of the `difference` filter that takes every kind. */
const ANY_DIFFERENCE = "any";

const filterForm = byId("filters", HTMLFormElement);
const searchBox = byId("search", HTMLInputElement);

/**
 * A filter with a list of choices.
 * @typedef {object} Menu
 * @property {string} name
 * @property {string} label
 * @property {[string, string][]} choices Each has its value and its label.
 * @property {(value: string) => CaseTest} test
 */

/**
 * @param {string} name
 * @param {string} label
 * @param {Run[]} runs A case passes the filter if one of these has the result.
 * @returns {Menu}
 */
function resultMenu(name, label, runs) {
  const states = Object.values(STATES).filter(({ style }) => hasSeveralRuns || style !== "absent");
  return {
    name,
    label,
    choices: states.map(({ style, label }) => [style, label]),
    test: (style) => (index) => runs.some((run) => STATES[run.states[index]].style === style),
  };
}

/** @param {number[]} cases */
function isAmong(cases) {
  const set = new Set(cases);
  return (/** @type {number} */ index) => set.has(index);
}

/** @param {string} key */
function differencesNamed(key) {
  return differences.filter((difference) => key === ANY_DIFFERENCE || key === difference.key);
}

/** @returns {Menu[]} Those that only a page of several runs has. */
function comparisonMenus() {
  const kinds = differences.map(({ key, label, cases }) => [key, `${label} (${grouped(cases.length)})`]);
  return [
    ...overview.runs.map((run, at) => resultMenu(`result${at + 1}`, `Result in run ${at + 1}`, [run])),
    {
      name: "difference",
      label: "Difference",
      choices: /** @type {[string, string][]} */ ([[ANY_DIFFERENCE, "differs between runs"], ...kinds]),
      test: (key) => isAmong(differencesNamed(key).flatMap(({ cases }) => cases)),
    },
  ];
}

/** @type {Menu[]} */
const menus = [
  resultMenu("result", hasSeveralRuns ? "Result in any run" : "Result", overview.runs),
  ...(hasSeveralRuns ? comparisonMenus() : []),
  {
    name: "test",
    label: "Test",
    choices: Array.from(casesByTest.keys(), (test) => [test, test]),
    test: (test) => isAmong(casesByTest.get(test) ?? []),
  },
  {
    name: "finding",
    label: "Finding",
    choices: Array.from(findingsByKey, ([key, { run, title, cases }]) => [
      key,
      `${hasSeveralRuns ? `Run ${run + 1}: ` : ""}${title} (${grouped(cases.length)})`,
    ]),
    test: (key) => isAmong(findingsByKey.get(key)?.cases ?? []),
  },
];
const filterNames = ["search", ...menus.map(({ name }) => name)];

/** @param {Menu} menu Whether it has the choice that the address names. */
function isChosen({ name, choices }) {
  return choices.some(([value]) => value === address[name]);
}

/** The cases that pass the address's filters. */
function filteredCases() {
  const tests = menus.filter(isChosen).map(({ name, test }) => test(address[name] ?? ""));
  const found = searchCases(address.search ?? "", allCases);
  return found.filter((index) => tests.every((test) => test(index)));
}

/** Sets the controls from the address, and names each of its filters that this report lacks. */
function drawFilters() {
  if (searchBox.value !== (address.search ?? "")) searchBox.value = address.search ?? "";
  for (const menu of menus) byId(menu.name, HTMLSelectElement).value = (isChosen(menu) && address[menu.name]) || "";
  const unknown = menus.filter((menu) => address[menu.name] && !isChosen(menu));
  const notices = unknown.map(({ name }) => `This report has no ${name} "${address[name]}", so that filter is not applied.`);
  byId("unknown-filters", HTMLElement).replaceChildren(...notices.map((it) => element("p", { class: "notice" }, it)));
}

function setUpFilters() {
  const clear = button("Clear", () => goTo({ section: "cases" }));
  clear.id = "clear";
  for (const { name, label, choices } of menus) {
    const select = element("select", { id: name }, new Option("Any", ""));
    choices.forEach(([value, text]) => select.add(new Option(text, value)));
    select.addEventListener("change", () => goTo({ ...address, section: "cases", rows: "", [name]: select.value }));
    filterForm.append(element("label", {}, label, select));
  }
  filterForm.append(clear);
  filterForm.hidden = false;

  // What is typed in one go is one step for Back.
  /** @type {Address | undefined} */
  let typed;
  searchBox.addEventListener("input", () => {
    const isContinued = typed === address;
    typed = { ...address, section: "cases", rows: "", search: searchBox.value };
    if (!isContinued) return goTo(typed);
    replaceAddress(typed);
    redraw();
  });
  searchBox.addEventListener("change", () => (typed = undefined));
  filterForm.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || !isPlainKey(event) || event.target === searchBox || dialog.open) return;
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  });
}
