// What the words in the search box mean. docs/pages.md gives the rules.

/** @typedef {(index: number) => boolean} CaseTest */

/** @type {[RegExp, string][]} The words that name results, with the keys of their `STATES`. */
const RESULT_WORDS = [
  [/^regress(ions?|ed)$/, "r"],
  [/^fixed$/, "x"],
  [/^flak(y|es?)$/, "f"],
  [/^known$/, "k"],
  [/^pass(e[ds]|ing)?$/, "p"],
  [/^skip(s|ped)?$/, "s"],
  [/^fail(s|ed|ing|ures?)?$/, FAILING],
];
const OPENCL_PREFIX = /^clk?_(mem_object_image|mem_|filter_|address_)?/;

/**
 * A value as results spell it: `CL_MEM_USE_HOST_PTR` gives `use_host_ptr`.
 * @param {string} word In lower case.
 */
function plainValue(word) {
  return word.replace(OPENCL_PREFIX, "").replaceAll("-", "_");
}

/**
 * The cases that have an axis with one of these values, or with one of them among its flags.
 * @param {string | undefined} axis Any, if there is none.
 * @param {string[]} values
 * @returns {CaseTest | undefined} Nothing if no case has.
 */
function axisTest(axis, values) {
  const { texts, orders, types, axes } = overview;
  const wanted = new Set(values.flatMap((value) => [value, plainValue(value)]));
  /** @param {string} pair */
  const isWanted = (pair) => {
    const [name, value] = pair.split("=");
    return (axis ?? name) === name && [value, ...value.split("-")].some((part) => wanted.has(part));
  };
  /** @type {(column: number[], prefix: string) => Set<number>} */
  const hitsIn = (column, prefix) =>
    new Set([...new Set(column)].filter((at) => (prefix + texts[at]).match(/\S+=\S*/g)?.some(isWanted)));
  const [byOrder, byType, byOthers] = [hitsIn(orders, "order="), hitsIn(types, "type="), hitsIn(axes, "")];
  if (byOrder.size + byType.size + byOthers.size === 0) return undefined;
  return (index) => byOrder.has(orders[index]) || byType.has(types[index]) || byOthers.has(axes[index]);
}

/**
 * The cases with `part` in their ID, their causes, their notes, their reason for a skip, or the
 * words of one of their findings.
 * @param {string} part
 * @returns {CaseTest}
 */
function textTest(part) {
  const { ids, texts, runs } = overview;
  /** @param {string} text */
  const hasPart = (text) => text.toLowerCase().includes(part);
  const hits = texts.map(hasPart);
  const findings = Array.from(findingsByKey.values()).filter(({ words }) => words.some(hasPart));
  const explained = new Set(findings.flatMap(({ cases }) => cases));
  return (index) =>
    hasPart(ids[index]) ||
    explained.has(index) ||
    runs.some((run) => hits[run.causes[index]] || hits[run.notes[index]]);
}

/**
 * The first of a word's meanings that applies.
 * @param {string} word
 * @returns {CaseTest}
 */
function wordTest(word) {
  const { ids, runs, formatNames } = overview;
  const none = () => false;
  if (ids.includes(word)) return (index) => ids[index] === word;
  if (word.includes("*")) {
    const pieces = word.split("*").map((piece) => piece.replace(/\W/g, "\\$&"));
    const pattern = new RegExp(pieces.filter(Boolean).join(".*"));
    return (index) => pattern.test(ids[index]);
  }

  const states = RESULT_WORDS.find(([pattern]) => pattern.test(word))?.[1];
  if (states) return (index) => runs.some((run) => states.includes(run.states[index]));

  const [, axis, values] = word.match(/^([\w-]+)=([^.]*)$/) ?? [];
  if (axis) return axisTest(axis.replaceAll("-", "_"), values.split(",")) ?? none;

  const format = Object.entries(formatNames).find(([, names]) => names.includes(plainValue(word)));
  if (format) return axisTest(format[0], [word]) ?? none;

  const hasValue = axisTest(undefined, [word]);
  if (!hasValue) return textTest(word);
  return (index) => hasValue(index) || ids[index].split(".", 2).includes(word);
}

/**
 * The cases that match every word of `query`. If there is none, those that hold it as a phrase.
 * @param {string} query
 * @param {number[]} cases
 */
function searchCases(query, cases) {
  const phrase = query.trim().toLowerCase();
  const words = phrase
    .replace(/["'`(){}[\]]/g, "")
    .replace(/\s*=\s*/g, "=")
    .split(/[\s/|;]+/)
    .flatMap((word) => (word.includes("=") ? [word.replace(/,$/, "")] : word.split(",")))
    .filter(Boolean);
  if (words.length === 0) return cases;
  const tests = words.map(wordTest);
  const found = cases.filter((index) => tests.every((test) => test(index)));
  return found.length === 0 && words.length > 2 ? cases.filter(textTest(phrase)) : found;
}
