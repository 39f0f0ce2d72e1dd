// The keyboard: a key presses the button on screen that names it, unless a note is open.

/** `openNote` gives the field of the note that is being written, if there is one. */
export function listenForKeys(root, openNote, signal) {
  const press = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const note = openNote();
    if (note) typeInto(note, event);
    else if (!event.target.matches("input, textarea")) pressButton(root, event);
  };
  addEventListener("keydown", press, { capture: true, signal });
}

/** A key goes to the note whatever had the focus. */
function typeInto({ field, close }, event) {
  // An input method's own Enter ends with key code 229 in Safari.
  const composing = event.isComposing || event.keyCode === 229;
  if (!composing && ["Enter", "Escape"].includes(event.key)) {
    event.preventDefault();
    close();
  } else if (event.key !== "Tab") {
    field.focus();
  }
  event.stopPropagation();
}

function pressButton(root, event) {
  const key = keyName(event);
  const activates = key === "Enter" && event.target.matches("button, summary");
  if (activates && !event.repeat) return;
  const button = root.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!button && !activates) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat || key.includes("Arrow")) button.click();
}

function keyName({ key, code, shiftKey }) {
  if (/^[a-z0-9]$/i.test(key)) return key.toUpperCase();
  // With an input method on, `key` is "Process" and only the physical key is known.
  const physical = key === "Process" ? /^(?:Digit|Key|Numpad)(\w+)$/ : /^(?:Digit|Key)(\w)$/;
  const name = physical.exec(code)?.[1] ?? (key === "Process" ? code : key);
  return shiftKey && name.startsWith("Arrow") ? `Shift+${name}` : name;
}
