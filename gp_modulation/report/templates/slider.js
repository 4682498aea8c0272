"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const slider = byId("generation");
const DASHES = ["", "6 3", "8 3 2 3", "2 3"];
const [BLUE, ORANGE] = data.colours;

function add(parent, name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Draws labelled axes around the values, and returns the maps from data to pixels.
function axes(svg, xs, ys, xLabel, yLabel) {
  const scale = (values, from, to) => {
    const low = values.length ? Math.min(...values) : 0;
    const span = values.length ? Math.max(...values) - low : 0;
    const map = (value) => from + (to - from) * (span ? (value - low) / span : 0.5);
    return Object.assign(map, { ticks: span ? [low, low + span] : [low] });
  };
  const x = scale(xs, 75, 465);
  const y = scale(ys, 195, 15);
  const short = (value, digits) => Number(value.toPrecision(digits));
  svg.replaceChildren();
  add(svg, "path", { d: "M70 10V200H470", fill: "none", stroke: "black" });
  for (const t of x.ticks) add(svg, "text", { x: x(t), y: 215, "text-anchor": "middle" }, short(t, 9));
  for (const t of y.ticks) add(svg, "text", { x: 66, y: y(t) + 4, "text-anchor": "end" }, short(t, 3));
  add(svg, "text", { x: 270, y: 230, "text-anchor": "middle" }, xLabel);
  add(svg, "text", { transform: "translate(30 105) rotate(-90)", "text-anchor": "middle" }, yLabel);
  return [x, y];
}

function drawFitness(current) {
  const svg = byId("fitness");
  const xs = data.frames.map(([generation]) => generation);
  const ys = data.frames.map(([, rule]) => data.rules[rule].fitness);
  const [x, y] = axes(svg, xs, ys, "generation", "held-out fitness");
  const points = xs.map((value, i) => `${x(value)},${y(ys[i])}`).join(" ");
  add(svg, "polyline", { points, fill: "none", stroke: BLUE });
  for (const i of data.jumps) add(svg, "circle", { cx: x(xs[i]), cy: y(ys[i]), r: 4, fill: ORANGE });
  add(svg, "path", { d: `M${x(xs[current])} 10V200`, stroke: "#777" });
}

function drawCurves(rule) {
  const svg = byId("curves");
  const values = rule.curves.flat().filter((value) => value !== null);
  const [x, y] = axes(svg, data.x, [0, ...values], data.x_label, data.y_label);
  add(svg, "path", { d: `M${x(0)} 10V200`, stroke: "#ccc" });
  rule.curves.forEach((curve, i) => {
    const line = { fill: "none", stroke: data.colours[i], "stroke-width": 1.5, "stroke-dasharray": DASHES[i] };
    const points = curve.flatMap((f, j) => (f === null ? [] : [`${x(data.x[j])},${y(f)}`]));
    add(svg, "polyline", { points: points.join(" "), ...line });
    add(svg, "path", { d: `M380 ${16 + 14 * i}h26`, ...line });
    add(svg, "text", { x: 410, y: 20 + 14 * i }, data.legend[i]);
  });
}

function drawTree({ tree, changed }) {
  const frame = byId("tree");
  frame.replaceChildren();
  const fit = Math.min(1.3, frame.clientWidth / tree.width, frame.clientHeight / tree.height);
  const zoom = byId("zoom").checked ? 1 : fit;
  const size = { width: Math.floor(zoom * tree.width), height: Math.floor(zoom * tree.height) };
  const svg = add(frame, "svg", { viewBox: `0 0 ${tree.width} ${tree.height}`, ...size });
  tree.parents.forEach((up, i) => {
    if (up >= 0) add(svg, "path", { d: `M${tree.xs[i]} ${tree.ys[i]}L${tree.xs[up]} ${tree.ys[up]}`, stroke: "#555" });
  });
  tree.labels.forEach((label, i) => {
    const isNew = changed[0] <= i && i < changed[1];
    const look = isNew
      ? { class: "changed", fill: "#ffd9b8", stroke: ORANGE, "stroke-width": 2.5 }
      : { fill: "#f2f2f2", stroke: "#555" };
    const width = tree.widths[i];
    add(svg, "rect", { x: tree.xs[i] - width / 2, y: tree.ys[i] - 10, width, height: 20, rx: 6, ...look });
    add(svg, "text", { x: tree.xs[i], y: tree.ys[i] + 4, "text-anchor": "middle" }, label);
  });
}

function show() {
  const [generation, place] = data.frames[slider.value];
  const rule = data.rules[place];
  byId("summary").textContent = `Generation ${generation}: ${rule.summary}.`;
  byId("formula").textContent = rule.formula;
  drawFitness(Number(slider.value));
  drawCurves(rule);
  drawTree(rule);
}

if (data.jumps.length) byId("jumps").append("Jumps: ");
for (const frame of data.jumps) {
  const button = byId("jumps").appendChild(document.createElement("button"));
  button.textContent = data.frames[frame][0];
  button.addEventListener("click", () => {
    slider.value = frame;
    show();
  });
}
slider.max = data.frames.length - 1;
slider.value = slider.max;
slider.addEventListener("input", show);
byId("zoom").addEventListener("change", show);
show();
