// A device's table, with a row for each fault and a column for each build.

/** @param {Build} build */
function buildHeading({ name, driver, gaps }) {
  const isIncomplete = gaps.length > 0;
  const title = [`${name}, driver ${driver}`, ...gaps].join("; ");
  const label = element("span", {}, isIncomplete ? `⚠ ${name}` : name);
  return element("th", { scope: "col", title, class: isIncomplete ? "incomplete" : "" }, label);
}

/**
 * @param {Device} device
 * @param {Fault} fault
 * @param {number} position
 */
function faultRow(device, fault, position) {
  const name = element("code", {}, `${position + 1}. ${fault.name}`);
  const heading = element("th", { scope: "row", title: fault.brief }, name, element("div", { class: "quiet" }, fault.brief));
  const row = element("tr", {}, heading);
  device.builds.forEach((build, at) => {
    const { style, mark, label } = CELL_STATES[fault.states[at]];
    const cell = linkTo(cellAddress(device, fault, build), mark);
    const cases = fault.counts[at] > 0 ? `, ${counted(fault.counts[at], "case")}` : "";
    cell.className = style;
    cell.title = cell.ariaLabel = `${build.name}: ${label}${cases}`;
    cell.tabIndex = -1;
    row.insertCell().append(cell);
  });
  return row;
}

/**
 * Puts the table and its legend at the start of `section`.
 * @param {Device} device
 * @param {Element} section
 */
function addHistoryTable(device, section) {
  if (device.faults.length === 0) return;
  const heads = element("tr", {}, element("th", { scope: "col" }, "Fault"), ...device.builds.map(buildHeading));
  const rows = device.faults.map((fault, position) => faultRow(device, fault, position));
  const attributes = { "aria-label": `${device.name}, by fault and build`, style: `--builds: ${device.builds.length}` };
  const table = element("table", attributes, element("thead", {}, heads), element("tbody", {}, ...rows));
  moveByArrows(table, rows[0].querySelector("td:last-child a"));

  const hint = "Choose a cell to see its cases. The newest build is on the right, and ⚠ marks one with an incomplete run.";
  const tags = Object.values(CELL_STATES).map((look) => stateTag(look));
  const legend = element("p", { class: "quiet" }, ...tags, element("br"), hint);
  const box = element("div", { class: "builds" }, table);
  section.prepend(box, legend);
  box.scrollLeft = box.scrollWidth;
}
