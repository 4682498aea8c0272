// A page that is served over plain HTTP gets no clipboard, but may still copy a selection.
function copySelection(text) {
  const field = document.createElement("textarea");
  field.value = text;
  field.style = "position: fixed; top: 0; opacity: 0";
  document.body.appendChild(field).select();
  const isCopied = document.execCommand("copy");
  field.remove();
  return isCopied;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copySelection(text);
  }
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  target.dataset.label ??= target.textContent;
  target.style.minWidth = `${target.offsetWidth}px`;
  target.textContent = (await copy(target.dataset.copy)) ? "Copied" : "Not copied";
  setTimeout(() => (target.textContent = target.dataset.label), 1500);
});
