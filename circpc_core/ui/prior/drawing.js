// Draws frames that Python computed. Nothing here knows a formula: only pixels.

const MARGIN = { left: 50, right: 12, top: 14, bottom: 40 };

const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function element(tag, text) {
  const node = document.createElement(tag);
  node.textContent = text;
  return node;
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

const label = (x, y, anchor, text, more = {}) => shape("text", { x, y, "text-anchor": anchor, ...more }, text);

function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((k) => (high - low) / (k * power) <= most + 1e-9);
  const values = [];
  for (let k = Math.ceil(low / step - 1e-9); k * step <= high + step * 1e-9; k++) values.push(k * step);
  return values;
}

function tickText(value) {
  const size = Math.abs(value);
  const text = size && (size < 1e-3 || size >= 1e5) ? value.toExponential(1).replace(".0", "") : +value.toPrecision(6);
  return String(text).replace(/^-/, "−");
}

// Ticks are [value, text] pairs, which a plot may bring itself.
const labelled = (low, high, most) => ticks(low, high, most).map((value) => [value, tickText(value)]);

// A plot is one density with its tail, or several lines, each named by its class.
function drawPlot(svg, plot, { width, height }) {
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const [low, high] = plot.range;
  const x = (value) => left + ((value - low) / (high - low)) * (right - left);
  const y = (share) => bottom - share * (bottom - top);
  // An inner svg clips what it holds.
  const clipped = (from, to, ...paths) => {
    const box = { x: from, y: top, width: Math.max(to - from, 0), height: bottom - top + 1 };
    const frame = shape("svg", { ...box, viewBox: Object.values(box).join(" ") });
    frame.append(...paths.map((attributes) => shape("path", attributes)));
    return frame;
  };

  const parts = [
    label((left + right) / 2, height - 6, "middle", plot.title),
    label(-(top + bottom) / 2, 10, "middle", plot.upTitle ?? "Density", { transform: "rotate(-90)" }),
  ];
  let grid = "";
  for (const [value, text] of plot.up ?? labelled(0, plot.top, 4)) {
    grid += `M${left},${y(value / plot.top)}H${right}`;
    parts.push(label(left - 6, y(value / plot.top) + 4, "end", text));
  }
  for (const [value, text] of plot.along ?? labelled(low, high, Math.max(3, Math.floor((right - left) / 45)))) {
    grid += `M${x(value)},${bottom}v4`;
    parts.push(label(x(value), bottom + 17, "middle", text));
  }
  parts.push(shape("path", { class: "grid", d: grid }));

  const heights = new Uint16Array(bytes(plot.heights).buffer);
  if (plot.lines) {
    const count = heights.length / plot.lines.length;
    const point = (h, i) => `${(left + (i / (count - 1)) * (right - left)).toFixed(1)},${y(h / 16383.75 - 1.5).toFixed(1)}`;
    const line = (name, k) => ({ class: name, d: `M${Array.from(heights.subarray(k * count, (k + 1) * count), point).join("L")}` });
    return svg.replaceChildren(...parts, clipped(left, right, ...plot.lines.map(line)));
  }
  const cell = (right - left) / heights.length;
  const points = Array.from(heights, (h, i) => `${(left + (i + 0.5) * cell).toFixed(1)},${y(h / 32767.5).toFixed(1)}`);
  const cut = clamp(x(plot.cut), left, right);
  if (plot.side) {
    const [from, to] = plot.side === "right" ? [cut, right] : [left, cut];
    const area = `M${left},${bottom}V${y(heights[0] / 32767.5)}L${points.join("L")}H${right}V${bottom}Z`;
    parts.push(clipped(from, to, { class: "tail", d: area }), shape("path", { class: "cut", d: `M${cut},${top}V${bottom}` }));
  }
  parts.push(clipped(left, right, { class: "curve", d: `M${points.join("L")}` }));
  if (plot.mass) {
    const [place, inward, anchor] = plot.massAtEnd ? [right, -9, "end"] : [left, 9, "start"];
    const tip = y(plot.mass * 0.85);
    parts.push(
      shape("path", { class: "mass", d: `M${place},${bottom}V${tip}` }),
      label(place + inward, Math.min(tip + 4, bottom - 6), anchor, plot.massLabel, { class: "strong" }),
    );
  }
  if (plot.side) {
    const text = plot.side === "right" ? `${plot.label} →` : `← ${plot.label}`;
    const place = plot.side === "right" ? Math.min(cut + 5, right - 45) : Math.max(cut - 5, 50);
    parts.push(label(place, top - 2, plot.side === "right" ? "start" : "end", text, { class: "strong" }));
  }
  if (plot.note) parts.push(label(right, top + 16, "end", plot.note, { class: "note" }));
  svg.replaceChildren(...parts);
}

// A petal's area is in proportion to its count. An axis is drawn at both of its ends.
function petals(counts, axial) {
  const all = axial ? [...counts, ...counts] : [...counts];
  const tallest = Math.max(...all);
  const turn = (2 * Math.PI) / all.length;
  const corner = (radius, k) => `${(radius * Math.sin(k * turn)).toFixed(1)},${(-radius * Math.cos(k * turn)).toFixed(1)}`;
  return all
    .map((count, k) => {
      const radius = 46 * Math.sqrt(count / tallest);
      return count ? `M0,0L${corner(radius, k - 0.5)}L${corner(radius, k + 0.5)}Z` : "";
    })
    .join("");
}

// The edge of a rose with no petals, from radii in 255ths of the ring's.
function outline(radii, axial) {
  const all = axial ? [...radii, ...radii] : [...radii];
  const point = (radius, k) => {
    const angle = (2 * Math.PI * k) / all.length;
    return [Math.sin(angle), -Math.cos(angle)].map((unit) => ((46 * unit * radius) / 255).toFixed(1)).join(",");
  };
  return `M${all.map(point).join("L")}Z`;
}

// Each percentile has a sample's petals, or else the roses that `frame.outlines` lists, each as its layers' classes.
function drawRoses(container, frame, axial) {
  const counts = bytes(frame.roses);
  const stack = frame.outlines ?? [["petals"]];
  const sectors = counts.length / frame.captions.length / stack.flat().length;
  let start = 0;
  const layer = (name) =>
    shape("path", { class: name, d: (frame.outlines ? outline : petals)(counts.subarray(start, (start += sectors)), axial) });
  const roses = frame.captions.map(([concentration, arc], i) => {
    const name = ["10th percentile", "Median", "90th percentile"][i];
    const pictures = stack.map((layers) => {
      const svg = shape("svg", { viewBox: "-50 -50 100 100", role: "img", "aria-label": `A rose at ${concentration}` });
      svg.append(shape("circle", { class: "grid", r: 49 }), ...layers.map(layer));
      return svg;
    });
    const rose = element("div", "");
    rose.className = "rose";
    rose.append(element("span", name), ...pictures, element("b", concentration), element("span", arc));
    return rose;
  });
  container.replaceChildren(...roses);
}
