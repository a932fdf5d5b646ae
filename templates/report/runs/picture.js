// The expected, actual and difference pictures of a failure.

/** @type {Record<string, number[]>} The channels that each view shows as red, green and blue. */
const VIEWS = { RGB: [0, 1, 2], R: [0, 0, 0], G: [1, 1, 1], B: [2, 2, 2], A: [3, 3, 3] };

/** @typedef {{ name: string, values: number[][] }} Layer */

/**
 * The numbers in a picture.
 * @param {Picture} picture
 * @returns {Layer[]}
 */
function layersOf(picture) {
  const Numbers = { float: Float32Array, int: Int32Array, uint: Uint32Array }[picture.class];
  /** @param {number[]} bits */
  const decode = (bits) => Array.from(new Numbers(Uint32Array.from(bits).buffer));
  const [expected, actual] = [picture.expected.map(decode), picture.actual.map(decode)];
  const difference = actual.map((sample, at) =>
    sample.map((got, channel) => {
      const wanted = expected[at][channel];
      return Object.is(got, wanted) ? 0 : got - wanted;
    }),
  );
  return [
    { name: "Expected", values: expected },
    { name: "Actual", values: actual },
    { name: "Difference", values: difference },
  ];
}

/**
 * The view that shows the fault: colour, unless only alpha is wrong.
 * @param {Picture} picture
 */
function bestView(picture) {
  const wrong = layersOf(picture)[2].values.filter((_, at) => picture.bad[at]);
  /** @param {number[]} channels */
  const error = (channels) =>
    Math.max(...wrong.flatMap((sample) => channels.map((channel) => Math.abs(sample[channel]))));
  return error(VIEWS.A) > 100 * error(VIEWS.RGB) ? "A" : "RGB";
}

/**
 * Maps the range of `values`, with 0, to brightness. Floats span so many powers of ten that the
 * scale is logarithmic beyond 1.
 * @param {number[]} values
 * @param {Picture["class"]} kind
 * @returns {(value: number) => number}
 */
function brightness(values, kind) {
  const squeeze = kind === "float" ? Math.asinh : Number;
  const finite = values.filter(Number.isFinite).map((value) => squeeze(value));
  const [low, high] = [Math.min(0, ...finite), Math.max(0, ...finite)];
  return (value) => {
    const part = Number.isNaN(value) ? 1 : (squeeze(value) - low) / (high - low || 1);
    return 255 * Math.min(1, Math.max(0, part));
  };
}

/**
 * The three pictures. The first two share a scale; the difference has its own.
 * @param {Picture} picture
 * @param {string} view
 */
function figures(picture, view) {
  const [expected, actual, difference] = layersOf(picture);
  const errors = { ...difference, values: difference.values.map((it) => it.map(Math.abs)) };
  return [expected, actual, errors].map((layer) => {
    const peers = layer === errors ? errors.values : [...expected.values, ...actual.values];
    const shown = peers.flatMap((sample) => VIEWS[view].map((channel) => sample[channel]));
    const scale = brightness(shown, picture.class);
    const cells = layer.values.map((sample, at) =>
      element("div", {
        class: picture.bad[at] && layer === errors ? "wrong" : "",
        style: `background: rgb(${VIEWS[view].map((channel) => scale(sample[channel]))})`,
        "data-at": String(at),
      }),
    );
    const style = `grid-template-columns: repeat(${picture.width}, auto)`;
    const samples = element("div", { class: "samples", style }, ...cells);
    const caption = view === "RGB" ? layer.name : `${layer.name} ${view}`;
    return element("figure", {}, element("figcaption", {}, caption), samples);
  });
}

/** @param {Picture} picture */
function thumbnail(picture) {
  const label = "The example's expected, actual and difference pictures";
  const attributes = { class: "pictures small", role: "img", "aria-label": label };
  return element("div", attributes, ...figures(picture, bestView(picture)));
}
