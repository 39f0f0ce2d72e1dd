// A sentence with its mentions marked.
//
// `spans` maps each role (head and tail, or trigger) to [start, end]. They count code points, as
// Array.from does.
import { h } from "./dom.js";

const ROLES = ["head", "tail", "trigger"];
// When the middle of a sentence is folded away, this many characters stay next to each mention.
const BESIDE_A_FOLD = 16;

export const mention = (text, span) => Array.from(text).slice(...span).join("");

export const rolesOf = (spans) => ROLES.filter((role) => role in spans);

/** The marked words, such as "gout → beer". */
export const markedWords = (text, spans) => rolesOf(spans).map((role) => mention(text, spans[role])).join(" → ");

/** A trigger stays as it is. */
export const swapped = (spans) => (spans.trigger ? spans : { head: spans.tail, tail: spans.head });

export const sameSpan = (a, b) => a[0] === b[0] && a[1] === b[1];

export const sameSpans = (a, b) => rolesOf(a).every((role) => sameSpan(a[role], b[role]));

/** The classes of the mentions that cover a position, such as ".head.tail". */
export function rolesAt(spans, position) {
  const covering = Object.entries(spans).filter(([, [start, end]]) => start <= position && position < end);
  return covering.map(([role]) => `.${role}`).join("");
}

/** A mention's tag. CSS draws its text, which keeps it out of what is selected and copied. */
export function tag(role, text) {
  return h(`span.tag.${role}`, { "data-tag": text });
}

/** `tags` names the roles, and each is shown where its mention starts. */
export function sentence(text, spans, tags = {}) {
  const characters = Array.from(text);
  const cuts = [...new Set([0, ...Object.values(spans).flat(), characters.length])].sort((a, b) => a - b);
  const pieces = cuts.slice(0, -1).map((start, index) => {
    const end = cuts[index + 1];
    const piece = characters.slice(start, end);
    const roles = rolesAt(spans, start);
    if (!roles) return start > 0 && end < characters.length ? foldable(piece) : piece.join("");
    const starting = Object.keys(tags).filter((role) => spans[role]?.[0] === start);
    return h(`mark${roles}`, starting.map((role) => tag(role, tags[role])), piece.join(""));
  });
  return h("span.text", /\p{Script=Han}/u.test(text) ? { lang: "zh-CN" } : {}, pieces);
}

/** The text between two mentions. A long one has a middle that pane.js can fold away. */
function foldable(characters) {
  if (characters.length < 3 * BESIDE_A_FOLD) return characters.join("");
  const part = (start, end) => characters.slice(start, end).join("");
  return [part(0, BESIDE_A_FOLD), h("span.middle", part(BESIDE_A_FOLD, -BESIDE_A_FOLD)), part(-BESIDE_A_FOLD)];
}
