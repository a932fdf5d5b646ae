// Commands and other text, with a button that copies them.

/** How long a button says what it did, in milliseconds. */
const COPY_NOTICE_TIME = 2000;

/**
 * @param {Element} source
 * @returns {Promise<boolean>} Whether the text is on the clipboard. If not, it is left selected.
 */
async function copyText(source) {
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    return true;
  } catch {
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    getSelection()?.selectAllChildren(source);
    return document.execCommand("copy");
  }
}

/**
 * @param {Element} source
 * @param {string} what Names the text for a screen reader.
 */
function copyButton(source, what) {
  const made = button("Copy", async () => {
    made.textContent = (await copyText(source)) ? "Copied" : "Press Ctrl+C";
    setTimeout(() => (made.textContent = "Copy"), COPY_NOTICE_TIME);
  });
  made.className = "copy";
  made.title = `Copy ${what}`;
  made.ariaLive = "polite";
  return made;
}

/** @param {string} text */
function commandLine(text) {
  const code = element("code", {}, text);
  return element("span", { class: "command" }, code, copyButton(code, "the command"));
}

/** Gives each command that the template wrote its button. */
function setUpCommands() {
  for (const code of document.querySelectorAll(".command > code")) {
    code.after(copyButton(code, "the command"));
  }
}
