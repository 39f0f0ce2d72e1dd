// Moving a mention: tap its first and last character, or nudge its ends with the arrow keys.
import { fill, h, keyButton } from "./dom.js";
import { centre } from "./pane.js";
import { mention, rolesAt, rolesOf, sameSpan, tag } from "./sentence.js";

// A word of an alphabet is one target. Any other character is its own.
const TARGETS = /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\d]+|./gsu;
const [START, END] = [0, 1];

const isSpace = (text) => text?.trim() === "";

/** What the mender has done so far. `anchor` is the first of two taps. */
export const startMending = (spans) => ({ spans, role: rolesOf(spans)[0], anchor: null });

/** Changes `mending` as the person works. Calls `finish` with the new spans, or null on cancel. */
export function mender(t, text, mending, tags, finish) {
  const characters = Array.from(text);
  const [caption, pane] = [h(".caption"), h(".sentence")];
  const [roles, nudges, closing] = [h(".tools.pair"), h(".tools.pair"), h(".tools.pair")];

  function place(span) {
    if (0 <= span[START] && span[START] < span[END] && span[END] <= characters.length) {
      mending.spans = { ...mending.spans, [mending.role]: span };
    }
    draw();
  }

  function tap(start, end) {
    const [first, last] = mending.anchor ?? [start, end];
    mending.anchor = mending.anchor ? null : [start, end];
    place([Math.min(first, start), Math.max(last, end)]);
  }

  /** Moves one end by a character, and on over any spaces: no mention starts or ends with one. */
  function nudge(edge, step) {
    const span = [...mending.spans[mending.role]];
    const outermost = () => characters[edge === START ? span[START] : span[END] - 1];
    do span[edge] += step;
    while (isSpace(outermost()));
    place(span);
  }

  function targets() {
    let position = 0;
    return text.match(TARGETS).map((word) => {
      const start = position;
      const cells = Array.from(word, (character) => h(`span${rolesAt(mending.spans, position++)}`, character));
      const end = position;
      return isSpace(word) ? h("span.gap", cells) : h("span.target", { onclick: () => tap(start, end) }, cells);
    });
  }

  function roleButton(role, index) {
    const onclick = () => {
      Object.assign(mending, { role, anchor: null });
      draw();
      showMention();
    };
    const content = [tag(role, tags[role]), h("span.mention", mention(text, mending.spans[role]))];
    return keyButton(".tool", `${index + 1}`, { onclick, "aria-pressed": `${role === mending.role}` }, content);
  }

  function draw() {
    const { spans, anchor } = mending;
    fill(caption, t(anchor ? "tap_last" : "tap_first"));
    fill(pane, targets());
    fill(roles, rolesOf(spans).map(roleButton));
    const done = { onclick: () => finish(spans), disabled: !spans.trigger && sameSpan(spans.head, spans.tail) };
    const cancel = { onclick: () => finish(null) };
    fill(closing, keyButton(".tool", "Escape", cancel, t("cancel")), keyButton(".primary", "Enter", done, t("done")));
    fill(nudges, [
      nudgeButton("Shift+ArrowLeft", "start_left", START, -1),
      nudgeButton("Shift+ArrowRight", "start_right", START, 1),
      nudgeButton("ArrowLeft", "end_left", END, -1),
      nudgeButton("ArrowRight", "end_right", END, 1),
    ]);
  }

  const nudgeButton = (key, word, edge, step) => keyButton(".tool", key, { onclick: () => nudge(edge, step) }, t(word));
  const showMention = () => centre(pane, [...pane.querySelectorAll(`.${mending.role}`)]);

  draw();
  requestAnimationFrame(showMention);
  return h(".mender", h(".sheet", caption, pane), roles, nudges, closing);
}
