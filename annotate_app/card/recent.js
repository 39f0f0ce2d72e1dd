// The last ten responses. Pressing one opens it for editing.
import { h } from "./dom.js";
import { titleOf } from "./labels.js";
import { markedWords } from "./sentence.js";

export function recentList(app, edit) {
  const list = h("div");
  const element = h(".recent", h("h3", app.t("recent")), list);
  let rows = new Map();

  function row(entry) {
    const { card, label, spans, note } = entry;
    return h(
      "button.past",
      { onclick: () => edit(entry) },
      h("b", titleOf(app, card.group, label)),
      h("span.pair", markedWords(card.text, spans ?? card.spans)),
      h("span.text", card.text),
      note && h("q", note),
    );
  }

  /** Rows that stay are left alone, which is quicker and never swallows a tap in progress. */
  function update(entries) {
    const before = rows;
    rows = new Map();
    for (const entry of entries) {
      const { card, label, spans, note } = entry;
      const key = JSON.stringify([card.item, label, spans ?? card.spans, note || ""]);
      rows.set(key, before.get(key) ?? row(entry));
    }
    for (const [key, old] of before) if (!rows.has(key)) old.remove();
    [...rows.values()].forEach((current, index) => {
      if (list.children[index] !== current) list.insertBefore(current, list.children[index] ?? null);
    });
    element.hidden = !entries.length;
  }

  return { element, update };
}
