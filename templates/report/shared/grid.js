// A table of links that is one stop for Tab, and within which the arrow keys, Home and End move.

/**
 * The link that a key moves to. Cells without one are passed over.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} from
 * @param {string} key
 */
function linkInDirection(table, from, key) {
  let [column, row] = [from.cellIndex, from.closest("tr")?.rowIndex ?? 0];
  if (key === "Home" || key === "End") {
    const cells = Array.from(table.rows[row].querySelectorAll("td")).filter((it) => it.querySelector("a"));
    return cells.at(key === "Home" ? 0 : -1)?.querySelector("a");
  }
  const step = ARROWS[key];
  while (step) {
    [column, row] = [column + step[0], row + step[1]];
    const cell = table.rows[row]?.cells[column];
    if (!cell) return from.querySelector("a");
    if (cell.matches("td:has(a)")) return cell.querySelector("a");
  }
}

/**
 * @param {HTMLTableElement} table Its cells' links have `tabindex="-1"`.
 * @param {Element | null} tabStop The link that Tab comes to first.
 */
function moveByArrows(table, tabStop) {
  tabStop?.setAttribute("tabindex", "0");
  table.addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLAnchorElement && target.closest("td"))) return;
    tabStop?.setAttribute("tabindex", "-1");
    (tabStop = target).setAttribute("tabindex", "0");
  });
  table.addEventListener("keydown", (event) => {
    const from = event.target instanceof Element && event.target.closest("td");
    const link = from && isPlainKey(event) && linkInDirection(table, from, event.key);
    if (!link) return;
    event.preventDefault();
    link.focus({ preventScroll: true });
    link.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}
