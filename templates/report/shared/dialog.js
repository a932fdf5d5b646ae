// The dialog that shows one thing in full. It is open exactly while the address names that thing.

const dialog = byId("detail", HTMLDialogElement);
const pageTitle = document.title;

/**
 * @typedef {object} DialogContents
 * @property {string} title
 * @property {Node[]} body
 * @property {HTMLElement | null} [opener] Is in view and has the focus once the dialog closes.
 */

/** @param {() => DialogContents | undefined} contentsOfAddress */
function drawDialog(contentsOfAddress) {
  // The details are not all read until the document is.
  const contents = document.readyState === "loading" ? undefined : contentsOfAddress();
  document.title = contents ? `${contents.title} - ${pageTitle}` : pageTitle;
  if (!contents) return dialog.close();
  byId("detail-title", HTMLElement).textContent = contents.title;
  byId("detail-body", HTMLElement).replaceChildren(...contents.body);
  if (!dialog.open) {
    contents.opener?.focus();
    dialog.showModal();
  }
  dialog.querySelector("button")?.focus();
  dialog.scrollTop = 0;
}

/**
 * Makes closing the dialog go back to where it was opened from.
 * @param {string[]} keys Those of the address that belong to the dialog. The first opens it.
 */
function setUpDialog(keys) {
  dialog.addEventListener("close", () => {
    const wasClosedByAddress = dialog.open || !address[keys[0]];
    if (wasClosedByAddress) return;
    const { previous } = /** @type {Entry} */ (history.state);
    if (previous && !previous[keys[0]]) return history.back();
    goTo({ ...address, ...Object.fromEntries(keys.map((key) => [key, ""])) });
  });
}
