const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [slider, typed] = [byId("generation"), byId("typed")];
const [LEFT, RIGHT, TOP, BOTTOM] = [62, 345, 10, 180];

// A map from these values to pixels, with its inverse and a few round ticks.
function scale(values, from, to, leastStep = 0) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const span = values.reduce((a, b) => Math.max(a, b)) - low;
  const map = (value) => from + (to - from) * (span ? (value - low) / span : 0.5);
  const unit = 10 ** Math.floor(Math.log10(span / 5));
  const step = Math.max(leastStep, [1, 2, 5, 10].find((n) => n * unit >= span / 5) * unit);
  const first = Math.ceil(low / step);
  const ticks = span ? [0, 1, 2, 3, 4, 5].map((i) => (first + i) * step) : [low];
  map.ticks = ticks.filter((tick) => tick <= low + span);
  map.inverse = (pixel) => low + (span * (pixel - from)) / (to - from);
  return map;
}

function tickLabel(value) {
  const isPlain = value === 0 || (1e-3 <= Math.abs(value) && Math.abs(value) < 1e6);
  return (isPlain ? String(Number(value.toPrecision(6))) : value.toExponential(1)).replace("-", "−");
}

function drawAxes(svg, x, y, xLabel, yLabel) {
  const middle = { "text-anchor": "middle" };
  svg.replaceChildren();
  add(svg, "path", { d: `M${LEFT - 4} ${TOP}V${BOTTOM + 4}H${RIGHT}`, class: "axis" });
  for (const t of x.ticks) add(svg, "text", { x: x(t), y: BOTTOM + 19, ...middle }, tickLabel(t));
  for (const t of y.ticks) add(svg, "text", { x: LEFT - 8, y: y(t) + 4, "text-anchor": "end" }, tickLabel(t));
  add(svg, "text", { x: (LEFT + RIGHT) / 2, y: BOTTOM + 35, ...middle }, xLabel);
  add(svg, "text", { transform: `translate(11 ${(TOP + BOTTOM) / 2}) rotate(-90)`, ...middle }, yLabel);
}

const upright = (svg, x, look) => add(svg, "path", { d: `M${x} ${TOP}V${BOTTOM + 4}`, class: look });

function addToKey(key, look, text) {
  const entry = byId(key).appendChild(document.createElement("span"));
  add(add(entry, "svg", {}), "path", { d: "M0 5h26", class: look });
  entry.append(text);
}

// A span is the generations, first to last, in which one program was the best.
function nearestSpan(generation) {
  const distance = ([first, last]) => Math.max(first - generation, generation - last, 0);
  return data.spans.reduce((a, b) => (distance(b) < distance(a) ? b : a));
}

const generationAxis = scale([0, data.last], LEFT, RIGHT, 1);

function drawCosts(generation) {
  const svg = byId("costs");
  const level = data.baseline ? [data.baseline.cost] : [];
  const x = generationAxis;
  const y = scale([...data.rules.map((rule) => rule.cost), ...level], BOTTOM, TOP);
  const height = (span) => y(data.rules[span[2]].cost);
  drawAxes(svg, x, y, "generation", "cost");
  for (const restart of data.restarts) upright(svg, x(restart), "restart");
  for (const cost of level) add(svg, "path", { d: `M${LEFT} ${y(cost)}H${RIGHT}`, class: "line-2" });
  const points = data.spans.flatMap((span) => [0, 1].map((end) => `${x(span[end])},${height(span)}`));
  add(svg, "polyline", { points: points.join(" "), class: "line-0" });
  for (const jump of data.jumps) add(svg, "circle", { cx: x(jump), cy: height(nearestSpan(jump)), r: 4, class: "jump" });
  upright(svg, x(generation), "current");
}

function drawCurves(rule) {
  const svg = byId("curves");
  const x = scale(data.x, LEFT, RIGHT);
  const y = scale([0, ...rule.curves.flat().filter((value) => value !== null)], BOTTOM, TOP);
  drawAxes(svg, x, y, data.x_label, data.y_label);
  if (data.x[0] < 0) upright(svg, x(0), "restart");
  rule.errors.forEach((errors, i) => {
    const known = data.x.map((_, j) => j).filter((j) => rule.curves[i][j] !== null && errors[j] !== null);
    const edge = (side) => known.map((j) => `${x(data.x[j])},${y(rule.curves[i][j] + side * errors[j])}`);
    add(svg, "polygon", { points: [...edge(1), ...edge(-1).reverse()].join(" "), class: "band" });
  });
  rule.curves.forEach((curve, i) => {
    const points = curve.flatMap((value, j) => (value === null ? [] : [`${x(data.x[j])},${y(value)}`]));
    add(svg, "polyline", { points: points.join(" "), class: `line-${i}` });
  });
}

function equation({ text, latex, markup }) {
  const element = byId("equation").content.cloneNode(true);
  const buttons = element.querySelectorAll("button");
  [buttons[0].dataset.copy, buttons[1].dataset.copy] = [text, latex];
  element.querySelector(".typeset").innerHTML = markup; // markup.py has escaped its text
  element.querySelector(".typeset").nextElementSibling.textContent = text;
  return element;
}

let drawn = null;

function show(asked) {
  const generation = Math.min(data.last, Math.max(0, Math.round(asked)));
  const [first, last, place] = nearestSpan(generation);
  const shown = Math.min(last, Math.max(first, generation));
  const rule = data.rules[place];
  const missing = `Generation ${generation} is not on this page, so this is the nearest. To print it, use gpmod show DIR --generation ${generation}.`;
  slider.value = generation;
  if (document.activeElement !== typed) typed.value = generation;
  byId("summary").textContent = `Generation ${shown}: ${rule.summary}.`;
  byId("remark").textContent = shown === generation ? "" : missing;
  drawCosts(generation);
  if (rule === drawn) return; // or else a click that also leaves the field would lose its button
  drawn = rule;
  byId("formula").replaceChildren(...rule.formulas.map(equation));
  fitFormulas(byId("formula"));
  drawCurves(rule);
  drawTree(byId("tree"), rule.tree, rule.changed);
}

// The address keeps the generation, for a link to it and for the browser's Back.
function settle(asked) {
  show(asked);
  typed.value = slider.value;
  history.replaceState(null, "", `#generation-${slider.value}`);
}

function followAddress() {
  const named = location.hash.match(/^#generation-(\d+)$/);
  show(named ? Number(named[1]) : slider.valueAsNumber);
  typed.value = slider.value;
  if (named) byId("generations").scrollIntoView();
}

slider.addEventListener("input", () => show(slider.valueAsNumber));
typed.addEventListener("input", () => typed.value && show(typed.valueAsNumber));
for (const input of [slider, typed]) input.addEventListener("change", () => settle(slider.valueAsNumber));
for (const button of byId("jumps").querySelectorAll("button")) {
  button.addEventListener("click", () => settle(Number(button.dataset.generation)));
}
byId("costs").addEventListener("click", ({ clientX, currentTarget }) => {
  const point = new DOMPoint(clientX, 0).matrixTransform(currentTarget.getScreenCTM().inverse());
  settle(generationAxis.inverse(point.x));
});
addEventListener("hashchange", followAddress);
addEventListener("pageshow", followAddress);

addToKey("costs-key", "line-0", "best of its generation");
if (data.baseline) addToKey("costs-key", "line-2", data.baseline.name);
if (data.restarts.length) addToKey("costs-key", "restart", "restart");
data.legend.forEach((text, i) => addToKey("curves-key", `line-${i}`, text));
show(data.last);
