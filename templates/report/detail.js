// The dialog that shows one case. The address names it, so that it can be sent as a link.

const dialog = byId("detail", HTMLDialogElement);
const CASE_LINK = "#case=";

/**
 * Lines with one label share an entry.
 * @param {string} id
 * @param {number[]} lines
 */
function fields(id, lines) {
  const list = element("dl", { class: "fields" });
  let previous = "";
  for (const [label, ...pieces] of lines.map((line) => details().lines[line])) {
    if (label !== previous) list.append(element("div", {}, element("dt", {}, label)));
    const text = pieces.join(id);
    const value = label === "rerun" ? element("code", { class: "command" }, text) : text;
    list.lastElementChild?.append(element("dd", {}, value));
    previous = label;
  }
  return list;
}

/**
 * What one run made of a case.
 * @param {number} run
 * @param {number} index
 */
function caseInRun(run, index) {
  const state = overview.runs[run].states[index];
  const heading = element("h3", {}, stateTag(state), hasSeveralRuns ? ` ${runName(run)}` : "");
  const section = element("section", { class: "stack" }, heading);
  const { lines, picture, kernel, timeline } = details().runs[run][index] ?? { lines: [] };
  section.append(fields(overview.ids[index], lines));
  if (timeline) section.append(timelineTable(timeline));
  if (picture) {
    section.append(viewer(picture));
  } else if ("rkf".includes(state)) {
    section.append(element("p", { class: "quiet" }, "The results hold no picture of this case."));
  }
  if (kernel !== undefined) {
    const source = element("pre", { tabindex: "0" }, details().kernels[kernel]);
    section.append(element("details", {}, element("summary", {}, "Kernel"), source));
  }
  return section;
}

/** @param {number} index */
function openCase(index) {
  if (document.readyState === "loading") {
    // The details, which come last in the file, have not all been read.
    addEventListener("DOMContentLoaded", () => openCase(index));
    return;
  }
  const id = overview.ids[index];
  byId("detail-id", HTMLElement).textContent = id;
  byId("detail-body", HTMLElement).replaceChildren(
    element("p", { class: "quiet" }, axesOf(index)),
    ...overview.runs.map((_, run) => caseInRun(run, index)),
  );
  history.replaceState(null, "", CASE_LINK + id);
  if (!dialog.open) dialog.showModal();
}

function openLinkedCase() {
  const index = overview.ids.indexOf(location.hash.slice(CASE_LINK.length));
  if (index >= 0) openCase(index);
}

function setUpDetail() {
  dialog.addEventListener("close", () => history.replaceState(null, "", location.href.split("#")[0]));
  addEventListener("hashchange", openLinkedCase);
  addEventListener("DOMContentLoaded", openLinkedCase);
}
