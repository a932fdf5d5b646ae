// The history, as `src/report/html/history_data.rs` writes it.

/**
 * @typedef {object} Device
 * @property {string} name
 * @property {Build[]} builds The oldest first.
 * @property {Fault[]} faults In the order of the page.
 */

/**
 * @typedef {object} Build
 * @property {string} name No other build of the device has it.
 * @property {string} driver
 * @property {string[]} runs Each in words.
 * @property {string[]} gaps What its runs lack.
 */

/**
 * @typedef {object} Fault
 * @property {string} name
 * @property {string} key Names it in the address. No other fault of the device has it.
 * @property {string} brief Its state, with its flake rate or the build in which that state began.
 * @property {string} states For each build, a key of `CELL_STATES`.
 * @property {number[]} counts For each build, the cases that show it or, in a good one, that lack it.
 */

/**
 * @typedef {object} HistoryDetails
 * @property {string[]} texts
 * @property {number[][]} sets Each takes some of a fault's `ids`: so many to pass over, so many to take, and so on.
 * @property {FaultDetails[][]} devices
 */

/**
 * @typedef {object} FaultDetails
 * @property {number[]} ids Every case that has shown the fault, as positions in `texts`.
 * @property {Record<number, CellDetails | undefined>} cells For the builds that show it.
 */

/**
 * The set of its regressions, that of its known cases, its count of flaky failures, and its example.
 * @typedef {[number, number, number, CellExample | null]} CellDetails
 */

/**
 * @typedef {object} CellExample Each number is a position in `texts`.
 * @property {number} id
 * @property {number} reason
 * @property {number} command
 * @property {boolean} isByCase Whether the command ends in `--case`, and the ID is yet to be added.
 */

/** @type {Device[]} */
const devices = embedded("overview");

/** @type {Record<string, StateLook>} */
const CELL_STATES = {
  r: { style: "regression", mark: "✕", label: "regression" },
  u: { style: "regression", mark: "≈", label: "flaky regression" },
  k: { style: "known", mark: "◆", label: "known" },
  f: { style: "flaky", mark: "≈", label: "flaky and known" },
  g: { style: "pass", mark: "✓", label: "good" },
  "?": { style: "skip", mark: "?", label: "untested" },
};

/**
 * The members of one of the `sets`.
 * @param {number[]} set
 * @param {number[]} ids
 */
function membersOf(set, ids) {
  let end = 0;
  return set.flatMap((length, at) => {
    end += length;
    return at % 2 === 1 ? ids.slice(end - length, end) : [];
  });
}

/**
 * Names, not positions, so that a link still holds in the page of a later night.
 * @param {Device} device
 * @param {Fault} fault
 * @param {Build} build
 * @returns {Address}
 */
function cellAddress(device, fault, build) {
  return { device: devices.length > 1 ? device.name : "", fault: fault.key, build: build.name };
}
