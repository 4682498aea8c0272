// Nothing is cut off, at any width. Many browsers hide their scroll bars, so nobody would know.
const overflows = (element) => element.scrollWidth > element.clientWidth + 1;

const formulasIn = (holder) => [...holder.querySelectorAll(".typeset")];

function showAsText(formula, isText) {
  formula.hidden = isText;
  formula.nextElementSibling.hidden = !isText;
}

// MathML has no line breaks. So a formula is set smaller, and if need be as text, which has them.
function fitFormulas(holder) {
  for (const formula of formulasIn(holder).filter(overflows)) formula.classList.add("small");
  for (const formula of formulasIn(holder).filter(overflows)) showAsText(formula, true);
}

function fitPage() {
  const frames = [...document.querySelectorAll(".scrolls")];
  for (const frame of frames) frame.classList.remove("stacked");
  for (const formula of formulasIn(document)) {
    showAsText(formula, false);
    formula.classList.remove("small");
  }
  const isCramped = (frame) => [frame, ...formulasIn(frame)].some(overflows);
  for (const frame of frames.filter(isCramped)) frame.classList.add("stacked");
  fitFormulas(document);
  document.querySelectorAll(".tree:has(svg)").forEach(offerFullSize);
}

addEventListener("resize", fitPage);
fitPage();
