// The steps of a failed sequence, with a column for each queue and one for the host.

/** @param {string[][]} steps Each has its number, its queue, its words and its part in the failure. */
function timelineTable(steps) {
  const queues = [...new Set(steps.map(([, queue]) => queue))];
  const headings = ["Step", ...queues.map((queue) => (queue ? `Queue ${queue}` : "Host")), "In the failure"];
  const rows = steps.map(([number, queue, text, role]) =>
    element(
      "tr",
      role ? { class: role.includes("saw") ? "regression" : "known" } : {},
      element("th", { scope: "row" }, number),
      ...queues.map((own) => element("td", {}, own === queue ? element("code", {}, text) : "")),
      element("td", {}, role),
    ),
  );
  const heading = element("tr", {}, ...headings.map((text) => element("th", { scope: "col" }, text)));
  const table = element("table", {}, element("thead", {}, heading), element("tbody", {}, ...rows));
  return element("div", { class: "timeline", tabindex: "0", role: "group", "aria-label": "Timeline" }, table);
}
