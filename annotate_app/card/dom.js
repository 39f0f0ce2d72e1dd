// Building the page. Strings always become text nodes, so users' text is never read as markup.

/** h("button.tool", {onclick}, "text", child, [more], null) */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...content);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const KEY_CAPS = { Enter: "↵", Escape: "Esc", ArrowLeft: "←", ArrowRight: "→" };

/** A button that `key` presses too. */
export function keyButton(selector, key, attributes, ...content) {
  const cap = key?.replace(/\w+$/, (name) => KEY_CAPS[name] ?? name).replace("Shift+", "⇧");
  const common = { type: "button", "data-key": key, "aria-keyshortcuts": key };
  return h(`button${selector}`, { ...common, ...attributes }, key && h("kbd", cap), content);
}

/** Returns a function that redraws `element` only when its first argument has changed. */
export function region(element) {
  let drawn;
  return (state, draw) => {
    const next = JSON.stringify(state);
    if (next === drawn) return;
    drawn = next;
    const content = draw();
    if (content !== element.firstChild) fill(element, content);
  };
}
