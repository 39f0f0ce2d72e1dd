// A sentence with its mentions marked. Offsets count code points, as Array.from does.
import { h } from "./dom.js";

const ROLES = ["head", "tail"];

export function mention(text, offsets, role) {
  return Array.from(text).slice(...offsets.slice(2 * role, 2 * role + 2)).join("");
}

export const pair = (text, offsets) => [0, 1].map((role) => mention(text, offsets, role)).join(" → ");

export const swapped = (offsets) => [...offsets.slice(2), ...offsets.slice(0, 2)];

/** The classes of the mentions that cover a position, such as ".head.tail". */
export function rolesAt(offsets, position) {
  const covers = (_, role) => offsets[2 * role] <= position && position < offsets[2 * role + 1];
  return ROLES.filter(covers).map((name) => `.${name}`).join("");
}

/** A mention's tag. CSS draws its text, which keeps it out of what is selected and copied. */
export function tag(role, text) {
  return h(`span.tag.${ROLES[role]}`, { "data-tag": text });
}

/** `tags` names each mention, and is shown where it starts. */
export function sentence(text, offsets, tags = []) {
  const characters = Array.from(text);
  const cuts = [...new Set([0, ...offsets, characters.length])].sort((a, b) => a - b);
  const pieces = cuts.slice(0, -1).map((start, index) => {
    const piece = characters.slice(start, cuts[index + 1]).join("");
    const roles = rolesAt(offsets, start);
    const starting = tags.map((name, role) => offsets[2 * role] === start && tag(role, name));
    return roles ? h(`mark${roles}`, starting, piece) : piece;
  });
  return h("span.text", /\p{Script=Han}/u.test(text) ? { lang: "zh-CN" } : {}, pieces);
}
