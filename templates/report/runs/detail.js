// One case in full, for the dialog.

/** The labels of the lines that describe one wrong sample, and so only one of a case's causes. */
const SAMPLE_LABELS = ["at", "got", "accepted", "rule"];

/** @param {number} run The key of the address that holds the sample which is pinned in it. */
function pinKeyOf(run) {
  return hasSeveralRuns ? `sample${run + 1}` : "sample";
}

/**
 * @param {string} id
 * @param {string[][]} lines
 */
function caseFields(id, lines) {
  return fieldList(
    lines.map(([label, ...pieces]) => [label, label === "rerun" ? commandLine(pieces.join(id)) : pieces.join(id)]),
  );
}

/** @param {string} source */
function kernelPanel(source) {
  const code = element("pre", { tabindex: "0" }, source);
  return element("details", {}, element("summary", {}, "Kernel"), copyButton(source, "the kernel"), code);
}

/**
 * What one run made of a case. The results hold values and pictures for only one of its causes. If
 * the reader came from the finding of another, they are folded away.
 * @param {number} run
 * @param {number} index
 * @param {Finding | undefined} finding
 */
function caseInRun(run, index, finding) {
  const { states, name } = overview.runs[run];
  const id = overview.ids[index];
  const heading = element("h3", {}, stateTag(STATES[states[index]]), hasSeveralRuns ? ` ${name}` : "");
  const section = element("section", { class: "stack" }, heading);
  const { picture, kernel, timeline, shown, ...rest } = details().runs[run][index] ?? { lines: [] };
  const lines = rest.lines.map((line) => details().lines[line]);
  if (finding) lines.unshift(["finding", finding.title]);

  /** @type {HTMLElement[]} */
  const evidence = timeline ? [timelineTable(timeline)] : [];
  if (picture) {
    evidence.push(viewer(picture, pinKeyOf(run)));
  } else if (FAILING.includes(states[index])) {
    evidence.push(element("p", { class: "quiet" }, "The results hold no picture of this case."));
  }
  if (shown === undefined) {
    section.append(caseFields(id, lines), ...evidence);
  } else {
    const cause = overview.texts[shown];
    const isOfAnother = finding !== undefined && finding.cause !== cause;
    const title = isOfAnother
      ? `The results hold no values for ${finding.cause} here. Show those for ${cause || "another cause"}`
      : `The values for ${cause || "one of the causes"}`;
    const values = caseFields(id, lines.filter(([label]) => SAMPLE_LABELS.includes(label)));
    const body = element("div", { class: "stack" }, values, ...evidence);
    const panel = element("details", {}, element("summary", {}, title), body);
    panel.open = !isOfAnother;
    section.append(caseFields(id, lines.filter(([label]) => !SAMPLE_LABELS.includes(label))), panel);
  }
  if (kernel !== undefined) section.append(kernelPanel(details().kernels[kernel]));
  return section;
}

/**
 * The run that the reader came for: the address's, or else the one with the most urgent result.
 * @param {number} index
 */
function leadingRun(index) {
  const { runs } = overview;
  const named = runs.findIndex((_, run) => address.run === String(run + 1));
  const worst = runs.findIndex(({ states }) => states[index] === STATE_KEYS[urgency(index)]);
  return named >= 0 ? named : worst;
}

/** @param {string} id */
function unknownCase(id) {
  const test = id.split(".", 2).join(".");
  const list = casesByTest.has(test)
    ? linkTo({ section: "cases", test }, `List the cases of ${test}`)
    : linkTo({ section: "cases" }, "List all cases");
  return [element("p", { class: "notice" }, "This report has no case with this ID."), element("p", {}, list)];
}

/** @returns {DialogContents | undefined} */
function caseOfAddress() {
  const id = address.case;
  if (!id) return undefined;
  const index = overview.ids.indexOf(id);
  if (index < 0) return { title: id, body: unknownCase(id) };
  const named = findingsByKey.get(address.finding ?? "");
  const finding = named?.cases.includes(index) ? named : undefined;
  const first = finding?.run ?? leadingRun(index);
  const others = overview.runs.map((_, run) => run).filter((run) => run !== first);
  const body = [
    caseInRun(first, index, finding),
    ...others.map((run) => caseInRun(run, index, undefined)),
    element("section", {}, fieldList([["axes", axesOf(index)]])),
  ];
  return { title: id, body };
}
