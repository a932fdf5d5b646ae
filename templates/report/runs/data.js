// The results, as `src/report/html/runs_data.rs` writes them. A case is a position in `ids`.

/**
 * @typedef {object} Overview
 * @property {string[]} texts What the columns of numbers refer to.
 * @property {Record<string, string | undefined>} descriptions By `PLAN` and `PLAN.TEST`.
 * @property {string[]} ids The cases of every run, sorted.
 * @property {number[]} orders
 * @property {number[]} types
 * @property {number[]} axes The other axes, as `axis=value` words.
 * @property {Record<"order" | "type", string[]>} formatNames Every name, also those that no case has.
 * @property {Run[]} runs
 */

/**
 * @typedef {object} Run
 * @property {string} name
 * @property {string} states For each case, a key of `STATES`.
 * @property {number[]} causes For each case, its causes.
 * @property {number[]} notes For each case, its notes or its reason for a skip.
 * @property {Finding[]} findings In the order of the page.
 */

/**
 * @typedef {object} Finding
 * @property {string} title Its number, if it is a regression, and its cause.
 * @property {string} cause
 * @property {string[]} words What the driver does wrong, and the reasons that overlays give.
 * @property {number[]} cases
 * @property {number} example
 * @property {Picture | null} picture The example's.
 * @property {string[][]} timeline The example's.
 */

/**
 * @typedef {object} Picture Samples row by row, each as the bits of `(r, g, b, a)`.
 * @property {number} width
 * @property {number[]} origin
 * @property {"float" | "int" | "uint"} class
 * @property {number[][]} expected
 * @property {number[][]} actual
 * @property {number[]} bad
 * @property {number} example The sample that the failure's values are of.
 */

/**
 * @typedef {object} Details
 * @property {string[][]} lines Each a label, then text in pieces that the case's ID joins.
 * @property {string[]} kernels
 * @property {Record<number, CaseDetails | undefined>[]} runs
 */

/**
 * @typedef {object} CaseDetails
 * @property {number[]} lines
 * @property {number} [shown] For a case with several causes, the one that its values are of: a position in `texts`.
 * @property {number} [kernel]
 * @property {Picture} [picture]
 * @property {string[][]} [timeline]
 */

/** @type {Overview} */
const overview = embedded("overview");

/** @returns {Details} */
function details() {
  return embedded("details");
}

/**
 * What a case can come to, the most urgent first.
 * @type {Record<string, StateLook>}
 */
const STATES = {
  r: { style: "regression", mark: "✕", label: "regression" },
  x: { style: "fixed", mark: "↑", label: "unexpected pass" },
  f: { style: "flaky", mark: "≈", label: "flaky" },
  k: { style: "known", mark: "◆", label: "known" },
  p: { style: "pass", mark: "✓", label: "pass" },
  s: { style: "skip", mark: "–", label: "skip" },
  " ": { style: "absent", mark: "∅", label: "not in this run" },
};
const STATE_KEYS = Object.keys(STATES);
/** The states of a case that failed, crashed or timed out. */
const FAILING = "rfk";

/**
 * How many of `cases` are in each state that occurs, the most urgent first.
 * @param {Run} run
 * @param {number[]} cases
 * @returns {[string, number][]}
 */
function tally(run, cases) {
  const counts = Object.fromEntries(STATE_KEYS.map((state) => [state, 0]));
  for (const index of cases) counts[run.states[index]] += 1;
  return Object.entries(counts).filter(([state, count]) => count > 0 && state !== " ");
}

/**
 * @template Key
 * @param {number[]} cases
 * @param {(index: number) => Key} keyOf
 */
function groupCases(cases, keyOf) {
  /** @type {Map<Key, number[]>} */
  const groups = new Map();
  for (const index of cases) {
    const key = keyOf(index);
    groups.get(key)?.push(index) ?? groups.set(key, [index]);
  }
  return groups;
}

/**
 * How urgent the case's worst result is; 0 is the most urgent.
 * @param {number} index
 */
function urgency(index) {
  return overview.runs.reduce((least, run) => Math.min(least, STATE_KEYS.indexOf(run.states[index])), Infinity);
}

/**
 * The case's causes, notes and reason for a skip.
 * @param {Run} run
 * @param {number} index
 */
function summaryOf(run, index) {
  return [run.causes[index], run.notes[index]].map((at) => overview.texts[at]).filter(Boolean).join(", ");
}

/**
 * What names a finding in the address: its place on the page, after its run's if there are several.
 * @param {number} run
 * @param {number} position
 */
function findingKey(run, position) {
  return hasSeveralRuns ? `${run + 1}.${position + 1}` : String(position + 1);
}

/** @param {number} index */
function axesOf(index) {
  const { texts, axes, orders, types } = overview;
  return `order=${texts[orders[index]]} type=${texts[types[index]]} ${texts[axes[index]]}`;
}

const allCases = overview.ids.map((_, index) => index);
const casesByTest = groupCases(allCases, (index) => overview.ids[index].split(".", 2).join("."));
const hasSeveralRuns = overview.runs.length > 1;
const findingsByKey = new Map(
  overview.runs.flatMap(({ findings }, run) =>
    findings.map((finding, position) => [findingKey(run, position), { run, ...finding }]),
  ),
);
