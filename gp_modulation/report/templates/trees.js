function add(parent, name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function offerFullSize(frame) {
  frame.nextElementSibling.hidden = frame.firstChild.viewBox.baseVal.width <= frame.clientWidth;
}

// A tree shrinks to fit. If it is asked for at full size, it scrolls from its root.
function drawTree(holder, tree, changed = [0, 0]) {
  const frame = holder.querySelector(".tree");
  frame.replaceChildren();
  const svg = add(frame, "svg", { viewBox: `0 0 ${tree.width} ${tree.height}`, width: tree.width });
  tree.parents.forEach((up, i) => {
    if (up >= 0) add(svg, "path", { d: `M${tree.xs[i]} ${tree.ys[i]}L${tree.xs[up]} ${tree.ys[up]}` });
  });
  tree.labels.forEach((label, i) => {
    const [x, y, width] = [tree.xs[i], tree.ys[i], tree.widths[i]];
    const look = changed[0] <= i && i < changed[1] ? "changed" : "";
    add(svg, "rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 6, class: look });
    add(svg, "text", { x, y: y + 4 }, label);
  });
  const showRoot = () => (frame.scrollLeft = tree.xs[0] - frame.clientWidth / 2);
  holder.querySelector(".fit input").onchange = showRoot;
  showRoot();
  offerFullSize(frame);
}

for (const holder of document.querySelectorAll("[data-tree]")) {
  const draw = () => holder.open && drawTree(holder, JSON.parse(holder.dataset.tree));
  holder.addEventListener("toggle", draw);
  draw();
}
