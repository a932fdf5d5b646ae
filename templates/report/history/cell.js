// One fault in one build, for the dialog.

const PAGE_OF_CASES = 100;

/**
 * A list of case IDs, which grows a page at a time.
 * @param {string} title
 * @param {string[]} ids
 * @param {string | undefined} command Runs a case if its ID is added.
 */
function caseList(title, ids, command) {
  const list = element("ul", { class: "ids" });
  const addPage = () => {
    const items = ids.slice(list.children.length, list.children.length + PAGE_OF_CASES).map((id) => {
      const copy = command === undefined ? [] : [copyButton(command + id, "the command for this case")];
      return element("li", {}, element("code", {}, id), ...copy);
    });
    list.append(...items);
    more.hidden = list.children.length === ids.length;
    return items[0];
  };
  const more = button("Show more", () => {
    const first = addPage();
    first.tabIndex = -1;
    first.focus();
  });
  addPage();
  const heading = element("h3", {}, `${title}: ${counted(ids.length, "case")}`);
  const hint = command === undefined ? "" : "Copy gives the example's command with that case's ID.";
  const controls = element("div", { class: "controls" }, heading, element("span", { class: "quiet" }, hint));
  return element("section", {}, controls, list, more);
}

/**
 * The example and the cases of a build that shows the fault.
 * @param {FaultDetails} fault
 * @param {CellDetails} cell
 */
function failureParts({ ids }, [regressions, known, flaky, example]) {
  /** @type {HistoryDetails} */
  const { texts, sets } = embedded("details");
  /** @type {[string, Node | string][]} */
  const lines = flaky > 0 ? [["flaky", `${counted(flaky, "failure")} did not happen every time`]] : [];
  const [id, reason, command] = example ? [example.id, example.reason, example.command].map((at) => texts[at]) : [];
  if (example) lines.push(["example", element("code", {}, id)], ["reason", reason]);
  if (command) lines.push(["rerun", commandLine(example?.isByCase ? command + id : command)]);
  const lists = Object.entries({ Regressions: regressions, Known: known }).flatMap(([title, set]) => {
    const members = membersOf(sets[set], ids).map((at) => texts[at]);
    return members.length > 0 ? [caseList(title, members, example?.isByCase ? command : undefined)] : [];
  });
  return { lines, lists };
}

/**
 * Why a build that does not show the fault is good or untested.
 * @param {number} cleared
 */
function absence(cleared) {
  return cleared > 0
    ? `It is absent from ${counted(cleared, "case")} that showed it in the nearest bad builds.`
    : "No case that showed it in the nearest bad builds has a result here that would reveal it.";
}

/** @param {Build} build */
function buildFields({ driver, runs, gaps }) {
  /** @type {(label: string, values: string[]) => [string, string][]} */
  const labelled = (label, values) => values.map((value) => [label, value]);
  return [...labelled("driver", [driver]), ...labelled("runs", runs), ...labelled("incomplete", gaps)];
}

/** @returns {DialogContents | undefined} */
function cellOfAddress() {
  if (!address.fault) return undefined;
  /** @type {(what: string, name: string | undefined) => DialogContents} */
  const unknown = (what, name) => ({
    title: address.fault ?? "",
    body: [element("p", { class: "notice" }, `This history has no ${what} "${name}".`)],
  });
  const deviceAt = devices.findIndex(({ name }) => !address.device || name === address.device);
  if (deviceAt < 0) return unknown("device", address.device);
  const { faults, builds } = devices[deviceAt];
  const faultAt = faults.findIndex(({ key }) => key === address.fault);
  if (faultAt < 0) return unknown("fault", address.fault);
  const buildAt = address.build ? builds.findIndex(({ name }) => name === address.build) : builds.length - 1;
  if (buildAt < 0) return unknown("build", address.build);

  const [fault, build, section] = [faults[faultAt], builds[buildAt], document.querySelectorAll(".device")[deviceAt]];
  const details = /** @type {HistoryDetails} */ (embedded("details")).devices[deviceAt][faultAt];
  const cell = details.cells[buildAt];
  const { lines, lists } = cell ? failureParts(details, cell) : { lines: [], lists: [] };
  const heading = element("h3", {}, stateTag(CELL_STATES[fault.states[buildAt]]), " ", cell ? "" : absence(fault.counts[buildAt]));
  const overall = /** @type {Element} */ (section.querySelectorAll(".fault")[faultAt].cloneNode(true));
  overall.classList.remove("card");
  overall.querySelector(".fields:has(.command)")?.remove();
  const body = [
    element("section", { class: "stack" }, heading, fieldList([...lines, ...buildFields(build)])),
    element("section", {}, overall),
    ...lists,
  ];
  const opener = section.querySelector("tbody")?.rows[faultAt].cells[buildAt + 1].querySelector("a");
  return { title: `${fault.name}, build ${build.name}`, body, opener };
}
