// Building the page. Text only ever enters as text nodes, so none of it can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * An element of the template.
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
function byId(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`the page has no #${id}`);
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action) {
  const made = element("button", { type: "button" }, label);
  made.addEventListener("click", action);
  return made;
}

/** @typedef {{ style: string, mark: string, label: string }} StateLook */

/**
 * A state's mark and label in its colour.
 * @param {StateLook} look
 * @param {number} [count]
 */
function stateTag({ style, mark, label }, count) {
  const text = count === undefined ? label : `${label} ${grouped(count)}`;
  return element("span", { class: `tag ${style}` }, `${mark} ${text}`);
}

/**
 * The columns and rows by which an arrow key moves.
 * @type {Record<string, [number, number] | undefined>}
 */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {number} number */
function grouped(number) {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * `1 case`, `1,200 cases`.
 * @param {number} number
 * @param {string} noun
 */
function counted(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Whether a key is the page's to handle. Alt+Left, for one, is the browser's Back.
 * @param {KeyboardEvent} event
 */
function isPlainKey(event) {
  return !event.altKey && !event.ctrlKey && !event.metaKey;
}

/**
 * Labelled values. Neighbours with one label share an entry.
 * @param {[string, Node | string][]} lines
 */
function fieldList(lines) {
  const list = element("dl", { class: "fields" });
  lines.forEach(([label, value], at) => {
    if (label !== lines[at - 1]?.[0]) list.append(element("div", {}, element("dt", {}, label)));
    list.lastElementChild?.append(element("dd", {}, value));
  });
  return list;
}

/** @type {Record<string, any>} */
const parsedScripts = {};

/**
 * The JSON that the page holds, which is parsed when it is first needed.
 * @param {"overview" | "details"} id
 */
function embedded(id) {
  return (parsedScripts[id] ??= JSON.parse(byId(id, HTMLScriptElement).text));
}
