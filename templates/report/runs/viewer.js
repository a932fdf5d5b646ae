// A failure's pictures with their controls, and the values of one sample.

/**
 * The shortest text that gives the value back.
 * @param {number} value
 * @param {Picture["class"]} kind
 */
function showValue(value, kind) {
  if (Object.is(value, -0)) return "-0";
  if (kind !== "float") return String(value);
  const tries = Array.from({ length: 9 }, (_, digits) => Number(value.toPrecision(digits + 1)));
  const shortest = tries.find((short) => Math.fround(short) === Math.fround(value)) ?? value;
  const [plain, exponential] = [String(shortest), shortest.toExponential()];
  return plain.length > Math.max(12, exponential.length) ? exponential : plain;
}

/**
 * The rows of the table of one sample's values.
 * @param {Picture} picture
 * @param {Layer[]} layers
 * @param {number} at
 */
function readoutRows(picture, layers, at) {
  const heads = ["", ...layers.map(({ name }) => name)].map((name) => element("th", { scope: "col" }, name));
  const rows = ["R", "G", "B", "A"].map((name, channel) => {
    const differs = picture.bad[at] && layers[2].values[at][channel] !== 0;
    const cells = layers.map(({ values }) => element("td", {}, showValue(values[at][channel], picture.class)));
    return element("tr", differs ? { class: "regression" } : {}, element("th", { scope: "row" }, name), ...cells);
  });
  return [element("tr", {}, ...heads), ...rows];
}

/**
 * @param {Picture} picture
 * @param {number} at
 */
function sampleTitle(picture, at) {
  const [x, y, z] = picture.origin;
  const place = [x + (at % picture.width), y + Math.floor(at / picture.width), z].join(", ");
  return `Sample (${place}): ${picture.bad[at] ? "✕ wrong" : "✓ accepted"}`;
}

/**
 * The pointer or the arrow keys choose a sample. A pinned one ignores the pointer's movement.
 * @param {Picture} picture
 * @param {string} pinKey The key of the address that holds the pinned sample.
 */
function viewer(picture, pinKey) {
  const label = "Pictures; the arrow keys choose a sample, and Enter pins it";
  const pictures = element("div", { class: "pictures", tabindex: "0", role: "application", "aria-label": label });
  const zoom = element("input", { type: "range", min: "6", max: "64", value: "18" });
  const view = element("select", {}, ...Object.keys(VIEWS).map((name) => new Option(name)));
  const [title, values] = [element("b"), element("table")];
  const pin = button("Pin", () => choose(current, !isPinned));
  const layers = layersOf(picture);
  const linked = Number(address[pinKey] || NaN);
  let isPinned = linked in picture.bad;
  let current = isPinned ? linked : picture.example;

  const showSample = () => {
    pictures.querySelectorAll(".current").forEach((cell) => cell.classList.remove("current"));
    pictures.querySelectorAll(`[data-at="${current}"]`).forEach((cell) => cell.classList.add("current"));
    title.textContent = sampleTitle(picture, current) + (isPinned ? ", pinned" : "");
    pin.textContent = isPinned ? "Unpin" : "Pin";
    values.replaceChildren(...readoutRows(picture, layers, current));
  };
  /** @type {(at: number, pinned: boolean) => void} */
  const choose = (at, pinned) => {
    if (!(at in picture.bad)) return;
    const changesAddress = pinned || isPinned;
    [current, isPinned] = [at, pinned];
    showSample();
    if (changesAddress) replaceAddress({ ...address, [pinKey]: pinned ? String(at) : "" });
  };
  const draw = () => {
    pictures.replaceChildren(...figures(picture, view.value));
    showSample();
  };
  /** @param {Event} event */
  const sampleUnder = ({ target }) => (target instanceof HTMLElement ? Number(target.dataset.at) : NaN);

  view.addEventListener("change", draw);
  zoom.addEventListener("input", () => pictures.style.setProperty("--cell", `${zoom.value}px`));
  // Not `pointerover`, which also fires when the pictures appear under a pointer that is at rest.
  pictures.addEventListener("pointermove", (event) => {
    if (!isPinned && sampleUnder(event) !== current) choose(sampleUnder(event), false);
  });
  pictures.addEventListener("click", (event) => {
    choose(sampleUnder(event), !isPinned || sampleUnder(event) !== current);
  });
  pictures.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (!isPlainKey(event) || !(step || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (!step) return choose(current, !isPinned);
    const column = (current % picture.width) + step[0];
    if (column >= 0 && column < picture.width) choose(current + step[0] + step[1] * picture.width, isPinned);
    pictures.querySelector(".current")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  view.value = bestView(picture);
  draw();

  const controls = element(
    "div",
    { class: "controls" },
    element("label", {}, "Channels ", view),
    element("label", {}, "Zoom ", zoom),
    element("span", { class: "quiet" }, "Click a sample to pin it, or use the arrow keys and Enter. ✕ marks a wrong one."),
  );
  const readout = element("div", { class: "readout", "aria-live": "polite" }, element("p", {}, title, pin), values);
  return element("div", { class: "viewer" }, controls, pictures, readout);
}
