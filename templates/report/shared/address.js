// The address holds a page's state: `#SECTION&key=value&key=value`. A control changes the address,
// and the page is drawn from the address, so that links, Back, Forward and reloading all agree.

/** @typedef {Record<string, string | undefined>} Address `section` is the ID of the element to scroll to. */

/**
 * What `history.state` holds.
 * @typedef {{ previous?: Address }} Entry `previous` is the address on this page that led to it.
 */

let address = parseAddress(location.hash);
/** Draws the page from `address`. */
let drawPage = () => {};
/** @type {Map<string, Element | null>} What had the focus when each address was left. */
const focusByAddress = new Map();

/**
 * Unlike `decodeURIComponent`, it lets a stray % stand for itself.
 * @param {string} text
 */
function percentDecoded(text) {
  return new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text") ?? "";
}

/**
 * @param {string} hash
 * @returns {Address}
 */
function parseAddress(hash) {
  const text = hash.replace(/^#/, "");
  // Some mail programs encode the separators too.
  const isAllEncoded = !/[=&]/.test(text) && /%3d/i.test(text);
  const parts = (isAllEncoded ? percentDecoded(text) : text).split("&").filter(Boolean);
  return Object.fromEntries(
    parts.map((part) => {
      const [key, ...value] = part.split("=").map(percentDecoded);
      return value.length > 0 ? [key, value.join("=")] : ["section", key];
    }),
  );
}

/** @param {Address} wanted Empty values are left out. */
function formatAddress({ section, ...values }) {
  const parts = Object.entries(values).flatMap(([key, value]) =>
    value ? [`${key}=${encodeURIComponent(value).replaceAll("%3D", "=")}`] : [],
  );
  return `#${[section, ...parts].filter(Boolean).join("&")}`;
}

/**
 * Changes the address without drawing, and adds nothing to the browser's history.
 * @param {Address} wanted
 */
function replaceAddress(wanted) {
  address = wanted;
  history.replaceState(history.state, "", formatAddress(wanted));
}

/**
 * Shows another state, from which Back returns to this one.
 * @param {Address} wanted
 */
function goTo(wanted) {
  if (formatAddress(wanted) === formatAddress(address)) return;
  focusByAddress.set(formatAddress(address), document.activeElement);
  history.pushState(/** @type {Entry} */ ({ previous: address }), "", formatAddress(wanted));
  address = wanted;
  redraw();
}

function redraw() {
  drawPage();
  document.querySelectorAll("a[data-changes]").forEach(updateLink);
}

/** @param {Element} anchor One whose `data-changes` apply to the current address. */
function updateLink(anchor) {
  const changes = parseAddress(anchor.getAttribute("data-changes") ?? "");
  anchor.setAttribute("href", formatAddress({ ...address, ...changes }));
}

/**
 * A link to exactly this state.
 * @param {Address} wanted
 * @param {...(Node | string)} label
 */
function linkTo(wanted, ...label) {
  return element("a", { href: formatAddress(wanted) }, ...label);
}

/**
 * A link that keeps the rest of the state. It gets its `href` each time the page is drawn.
 * @param {Address} changes
 * @param {...(Node | string)} label
 */
function linkChanging(changes, ...label) {
  return element("a", { "data-changes": formatAddress(changes) }, ...label);
}

/** @param {string | undefined} id */
function showSection(id) {
  const section = document.getElementById(id ?? "");
  if (!section) return;
  section.scrollIntoView();
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
}

/** @param {MouseEvent} event */
function followLink(event) {
  const anchor = event.target instanceof Element && event.target.closest("a[href^='#']");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const href = anchor.getAttribute("href") ?? "";
  goTo(parseAddress(href));
  showSection(parseAddress(anchor.getAttribute("data-changes") ?? href).section);
}

/**
 * Draws the page now, and whenever the address changes.
 * @param {() => void} draw
 * @param {() => string | undefined} [impliedSection] Where to scroll if an address names no section.
 */
function followAddress(draw, impliedSection) {
  const arrive = () => {
    address = parseAddress(location.hash);
    redraw();
    // The browser restores the scroll position of an entry that has been seen before.
    if (history.state) return;
    history.replaceState(/** @type {Entry} */ ({}), "");
    showSection(address.section ?? impliedSection?.());
  };
  drawPage = draw;
  addEventListener("click", followLink);
  addEventListener("popstate", () => {
    arrive();
    const focused = focusByAddress.get(formatAddress(address));
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  });
  // A linked case needs the details, which come last in the file.
  addEventListener("DOMContentLoaded", redraw);
  arrive();
}
