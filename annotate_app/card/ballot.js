// The voting card: one sentence, its group's labels, and the tools.
import { fill, h, keyButton } from "./dom.js";
import { labelsOf, typesOf } from "./labels.js";
import { mender } from "./mender.js";
import { sentence } from "./sentence.js";

/**
 * `earlier` is the response being edited or undone. `vote` gets {label, offsets, note}, with no
 * label for a skip. Practice passes no `undo`, and so has only the tools that change an answer.
 */
export function ballot(app, { card, earlier, caption, aside, vote, undo }) {
  const { t, data } = app;
  const element = h(".ballot");
  const types = typesOf(app, card.group);
  const tags = types.map((type, role) => `${role + 1} ${type}`);
  const swappable = data.groups[card.group].head === data.groups[card.group].tail;
  let offsets = earlier?.offsets ?? card.offsets;

  const note = h("input.note", {
    value: earlier?.note,
    hidden: !earlier?.note,
    maxlength: data.noteLength,
    placeholder: t("note_hint"),
    "aria-label": t("note"),
    onkeydown: (event) => {
      // An input method's own Enter ends with key code 229 in Safari.
      const composing = event.isComposing || event.keyCode === 229;
      if (!composing && ["Enter", "Escape"].includes(event.key)) note.blur();
    },
  });

  const cast = (label) => () => vote({ label, offsets, note: note.value.toWellFormed().trim() });
  const tool = (key, word, onclick) => keyButton(".tool", key, { onclick, title: t(`${word}_hint`) }, t(word));

  function mark(next) {
    offsets = next;
    draw();
  }

  function writeNote() {
    note.removeAttribute("hidden");
    note.focus();
  }

  function choice({ name, key, title, explanation }) {
    const attributes = { onclick: cast(name), "data-label": name, "aria-current": name === earlier?.label };
    return keyButton(".label", key, attributes, h("b", title), h("span", explanation));
  }

  function draw() {
    const changed = `${offsets}` !== `${card.offsets}`;
    fill(
      element,
      h(
        ".sheet",
        h(".caption", h("span", types.join(" – ")), changed && h("span.flag", t("changed")), caption),
        h(".sentence", { "data-item": card.item }, sentence(card.text, offsets, tags)),
      ),
      aside,
      h(".labels", labelsOf(app, card.group).map(choice)),
      h(
        ".tools",
        tool("X", "reject", cast("reject")),
        undo && tool("S", "skip", cast(null)),
        swappable && tool("D", "swap", () => mark([...offsets.slice(2), ...offsets.slice(0, 2)])),
        tool("M", "mend", () => fill(element, mender(t, card.text, offsets, tags, mark))),
        undo && !data.lead && tool("N", "note", writeNote),
        undo && tool("Z", "undo", undo),
      ),
      note,
    );
  }

  draw();
  return element;
}
