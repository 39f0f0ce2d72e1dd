// Moving a mention: tap its first and last character, or nudge its ends with the arrow keys.
import { fill, h, keyButton } from "./dom.js";
import { mention, rolesAt, tag } from "./sentence.js";

// A word of an alphabet is one target. Any other character is its own.
const TARGETS = /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\d]+|./gsu;

/** Calls `finish` with the new offsets, or with the old ones on cancel. */
export function mender(t, text, original, tags, finish) {
  const element = h(".mender");
  const characters = Array.from(text);
  const offsets = [...original];
  let role = 0;
  let anchor = null;

  function place(start, end) {
    if (0 <= start && start < end && end <= characters.length) {
      offsets.splice(2 * role, 2, start, end);
    }
    draw();
  }

  function tap(start, end) {
    const [first, last] = anchor ?? [start, end];
    anchor = anchor ? null : [start, end];
    place(Math.min(first, start), Math.max(last, end));
  }

  function targets() {
    let position = 0;
    return text.match(TARGETS).map((word) => {
      const start = position;
      const cells = Array.from(word, (c) => h(`span${rolesAt(offsets, position++)}`, c));
      const end = position;
      return h("span.target", { onclick: () => tap(start, end) }, cells);
    });
  }

  function choose(index) {
    const onclick = () => {
      [role, anchor] = [index, null];
      draw();
    };
    const content = [tag(index, tags[index]), mention(text, offsets, index)];
    return keyButton(".tool", `${index + 1}`, { onclick, "aria-pressed": `${role === index}` }, content);
  }

  function nudge(key, word, startBy, endBy) {
    const onclick = () => place(offsets[2 * role] + startBy, offsets[2 * role + 1] + endBy);
    return keyButton(".tool", key, { onclick }, t(word));
  }

  function draw() {
    const identical = offsets[0] === offsets[2] && offsets[1] === offsets[3];
    fill(
      element,
      h(".sheet", h(".caption", t(anchor ? "tap_last" : "tap_first")), h(".sentence", targets())),
      h(".tools.pair", choose(0), choose(1)),
      h(
        ".tools.pair",
        nudge("Shift+ArrowLeft", "start_left", -1, 0),
        nudge("Shift+ArrowRight", "start_right", 1, 0),
        nudge("ArrowLeft", "end_left", 0, -1),
        nudge("ArrowRight", "end_right", 0, 1),
      ),
      h(
        ".tools.pair",
        keyButton(".tool", "Escape", { onclick: () => finish(original) }, t("cancel")),
        keyButton(".primary", "Enter", { onclick: () => finish(offsets), disabled: identical }, t("done")),
      ),
    );
  }

  draw();
  return element;
}
