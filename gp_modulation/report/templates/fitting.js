// Nothing is cut off, at any width. Many browsers hide their scroll bars, so nobody would know.
const overflows = (element) => element.scrollWidth > element.clientWidth + 1;

// MathML has no line breaks. So a formula is set smaller, and if need be as text, which has them.
function fitFormulas(holder) {
  const formulas = [...holder.querySelectorAll(".typeset")];
  const showAsText = (formula, isText) => {
    formula.hidden = isText;
    formula.nextElementSibling.hidden = !isText;
  };
  for (const formula of formulas) {
    showAsText(formula, false);
    formula.classList.remove("small");
  }
  for (const formula of formulas.filter(overflows)) formula.classList.add("small");
  for (const formula of formulas.filter(overflows)) showAsText(formula, true);
}

function fitPage() {
  const frames = [...document.querySelectorAll(".scrolls")];
  for (const frame of frames) frame.classList.remove("stacked");
  for (const frame of frames.filter(overflows)) frame.classList.add("stacked");
  fitFormulas(document);
  document.querySelectorAll(".tree:has(svg)").forEach(offerFullSize);
}

addEventListener("resize", fitPage);
fitPage();
