// What a test does to the report's page, as a reader would.

const all = (selector) => [...document.querySelectorAll(selector)];
const text = (selector) => all(selector)[0].textContent;
const press = (selector) => all(selector)[0].click();
const settled = () => new Promise((resolve) => setTimeout(resolve, 100));

function enter(selector, value) {
  all(selector)[0].value = value;
  all(selector)[0].dispatchEvent(new Event("input", { bubbles: true }));
}

function key(name) {
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: name, bubbles: true }));
}

/** Leaves the result of `steps`, or their error, in the page as JSON that HTML does not escape. */
async function visit(steps) {
  await new Promise((resolve) => addEventListener("load", resolve));
  const answer = document.createElement("pre");
  const json = JSON.stringify(await steps().catch((error) => error.stack));
  answer.id = "answer";
  answer.textContent = json.replace(/[<>&]/g, (it) => `\\u00${it.charCodeAt(0).toString(16)}`);
  document.body.append(answer);
}
