// What a test's expressions can use to look at a page.

const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => all(selector)[0];
/** What a reader sees of each match. Text that is hidden or folded away is left out. */
const texts = (selector) => all(selector).filter((it) => it.checkVisibility()).map((it) => it.innerText.trim());
const text = (selector) => texts(selector)[0] ?? null;
/** The values of the first field with this label. */
const field = (scope, label) =>
  [...all(`${scope} dt`).find((it) => it.textContent.toLowerCase() === label).parentElement.querySelectorAll("dd")]
    .filter((it) => it.checkVisibility())
    .map((it) => (it.querySelector("code") ?? it).textContent);

/** The middle of an element's first line. */
function middle(element) {
  const { x, y, width, height } = element.getClientRects()[0];
  return { x: x + width / 2, y: y + height / 2 };
}

/** Whether an element is on the screen, and nothing covers it. */
function isInView(element) {
  const { x, y } = middle(element);
  return element.contains(document.elementFromPoint(x, y));
}

/** Where to click for an element, which is scrolled to if need be. */
function aim(element) {
  if (!isInView(element)) element.scrollIntoView({ block: "center", inline: "center" });
  if (!isInView(element)) throw new Error(`${element.outerHTML} is covered`);
  return middle(element);
}

/** The elements, among the page itself and the matches, whose contents are wider than they are. */
const overflowing = (selector) =>
  all(`html, ${selector}`).filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.outerHTML.slice(0, 100));
