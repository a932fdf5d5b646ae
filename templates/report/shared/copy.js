// Commands and other text, with a button that copies them.

/** How long a button says what it did, in milliseconds. */
const COPY_NOTICE_TIME = 2000;

/**
 * @param {string} text
 * @returns {Promise<boolean>} Whether the browser allowed it.
 */
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    /** @param {ClipboardEvent} event */
    const supply = (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    return isCopied;
  }
}

/**
 * @param {string} text
 * @param {string} what Names the text in the button's tooltip.
 */
function copyButton(text, what) {
  const made = button("Copy", async () => {
    made.textContent = (await copyText(text)) ? "Copied" : "Not allowed";
    setTimeout(() => (made.textContent = "Copy"), COPY_NOTICE_TIME);
  });
  made.className = "copy";
  made.title = `Copy ${what}`;
  made.ariaLive = "polite";
  return made;
}

/** @param {string} text */
function commandLine(text) {
  return element("span", { class: "command" }, element("code", {}, text), copyButton(text, "the command"));
}

/** Gives each command that the template wrote its button. */
function setUpCommands() {
  for (const code of document.querySelectorAll(".command > code")) {
    code.after(copyButton(code.textContent ?? "", "the command"));
  }
}
