function add(parent, name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// A tree keeps labels that can be read, and scrolls from its root, unless it is told to fit.
function drawTree(holder, tree, changed = [0, 0]) {
  const frame = holder.querySelector(".tree");
  const box = holder.querySelector(".fit input");
  frame.replaceChildren();
  const fit = Math.min(1.1, frame.clientWidth / tree.width);
  const zoom = box.checked ? fit : Math.max(1, fit);
  const size = { width: Math.floor(zoom * tree.width), height: Math.floor(zoom * tree.height) };
  const svg = add(frame, "svg", { viewBox: `0 0 ${tree.width} ${tree.height}`, ...size });
  tree.parents.forEach((up, i) => {
    if (up >= 0) add(svg, "path", { d: `M${tree.xs[i]} ${tree.ys[i]}L${tree.xs[up]} ${tree.ys[up]}` });
  });
  tree.labels.forEach((label, i) => {
    const [x, y, width] = [tree.xs[i], tree.ys[i], tree.widths[i]];
    const look = changed[0] <= i && i < changed[1] ? "changed" : "";
    add(svg, "rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 6, class: look });
    add(svg, "text", { x, y: y + 4 }, label);
  });
  frame.scrollLeft = zoom * tree.xs[0] - frame.clientWidth / 2;
  box.parentElement.hidden = fit >= 1;
  box.onchange = () => drawTree(holder, tree, changed);
}

for (const holder of document.querySelectorAll("[data-tree]")) {
  const draw = () => holder.open && drawTree(holder, JSON.parse(holder.dataset.tree));
  holder.addEventListener("toggle", draw);
  draw();
}
