// How the results of several runs differ.

/**
 * @typedef {object} Difference
 * @property {string} key Names it in the address.
 * @property {string} label
 * @property {number} rank The lowest says the most about the drivers.
 */

/** What each run did with a case, whatever its overlays expected. */
const OUTCOME_VERBS = { fail: "fails", pass: "passes", none: "does not run" };

/** @param {string} state */
function outcomeOf(state) {
  return FAILING.includes(state) ? "fail" : "px".includes(state) ? "pass" : "none";
}

/**
 * @param {number} index
 * @returns {Difference | undefined} Nothing if the runs agree.
 */
function differenceOf(index) {
  const { runs } = overview;
  /** @type {(part: (run: Run) => unknown) => boolean} */
  const differ = (part) => runs.some((run) => part(run) !== part(runs[0]));
  const outcomes = runs.map((run) => outcomeOf(run.states[index]));
  if (outcomes.some((outcome) => outcome !== outcomes[0])) {
    const parts = Object.entries(OUTCOME_VERBS).flatMap(([outcome, verb]) => {
      const numbers = outcomes.flatMap((own, run) => (own === outcome ? [run + 1] : []));
      return numbers.length > 0 ? [`${verb} in run ${numbers.join(" and ")}`] : [];
    });
    const rank = !outcomes.includes("fail") ? 5 : outcomes.includes("pass") ? 0 : 2;
    return { key: outcomes.join("-"), label: parts.join(", "), rank };
  }
  if (differ((run) => run.causes[index])) return { key: "causes", label: "fails with different causes", rank: 1 };
  if (outcomes[0] === "none") return undefined;
  if (differ((run) => run.states[index])) return { key: "verdicts", label: "only the overlays differ", rank: 3 };
  if (differ((run) => run.notes[index])) return { key: "notes", label: "only the notes differ", rank: 4 };
}

/**
 * The cases that differ, by their kind of difference. Within a rank the smaller group is first, so
 * that the many failures of one run do not hide the few of another.
 * @type {(Difference & { cases: number[] })[]}
 */
const differences = Array.from(groupCases(hasSeveralRuns ? allCases : [], (index) => differenceOf(index)?.key).values())
  .flatMap((cases) => {
    const difference = differenceOf(cases[0]);
    return difference ? [{ ...difference, cases }] : [];
  })
  .sort((one, other) => one.rank - other.rank || one.cases.length - other.cases.length);
