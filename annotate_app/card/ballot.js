// The voting card: one sentence, its group's labels, and the tools.
import { fill, h, keyButton, region } from "./dom.js";
import { labelsOf, tagsOf, typesOf } from "./labels.js";
import { mender } from "./mender.js";
import { sentence, swapped } from "./sentence.js";

/**
 * `vote` gets {label, offsets, note}, with no label for a skip. Practice passes no `undo`, and so
 * has only the tools that change an answer.
 *
 * One ballot shows card after card, and redraws its buttons only when the group changes.
 */
export function ballot(app, vote, undo) {
  const { t, data } = app;
  const [caption, text, aside, buttons] = [h(".caption"), h(".sentence"), h(".responses"), h(".buttons")];
  const drawButtons = region(buttons);
  const note = h("input.note", {
    maxlength: data.noteLength,
    placeholder: t("note_hint"),
    "aria-label": t("note"),
    onkeydown: (event) => {
      // An input method's own Enter ends with key code 229 in Safari.
      const composing = event.isComposing || event.keyCode === 229;
      if (!composing && ["Enter", "Escape"].includes(event.key)) note.blur();
    },
  });
  const parts = [h(".sheet", caption, text), aside, buttons, note];
  const element = h(".ballot", parts);
  let [card, remark, offsets] = [null, null, null];

  const tags = () => tagsOf(app, card.group);
  const cast = (label) => () => vote({ label, offsets, note: note.value.toWellFormed().trim() });

  function tool(key, word, onclick) {
    return keyButton(".tool", key, { onclick, title: t(`${word}_hint`) }, t(word));
  }

  function choice({ name, key, title, explanation }, chosen) {
    const attributes = { onclick: cast(name), "data-label": name, "aria-current": name === chosen };
    return keyButton(".label", key, attributes, h("b", title), h("span", explanation));
  }

  function writeNote() {
    note.hidden = false;
    note.focus();
  }

  function tools() {
    const { head, tail } = data.groups[card.group];
    return h(
      ".tools",
      tool("X", "reject", cast("reject")),
      undo && tool("S", "skip", cast(null)),
      head === tail && tool("D", "swap", () => mark(swapped(offsets))),
      tool("M", "mend", () => fill(element, mender(t, card.text, offsets, tags(), mark))),
      undo && !data.lead && tool("N", "note", writeNote),
      undo && tool("Z", "undo", undo),
    );
  }

  function mark(next) {
    offsets = next;
    const changed = `${offsets}` !== `${card.offsets}` && h("span.flag", t("changed"));
    fill(caption, h("span", typesOf(app, card.group).join(" – ")), changed, remark);
    fill(text, sentence(card.text, offsets, tags()));
    if (!element.contains(text)) fill(element, parts);
  }

  /** `earlier` is the response that is being edited or was undone. */
  function show(next, { earlier, flag, responses } = {}) {
    [card, remark] = [next, flag];
    if (card.item) text.dataset.item = card.item;
    // A button that kept the focus after a click would vote again on a stray Enter or Space.
    if (element.contains(document.activeElement)) document.activeElement.blur();
    note.value = earlier?.note ?? "";
    note.hidden = !note.value;
    fill(aside, responses);
    const choices = () => labelsOf(app, card.group).map((label) => choice(label, earlier?.label));
    drawButtons([card.group, earlier?.label], () => [h(".labels", choices()), tools()]);
    mark(earlier?.offsets ?? card.offsets);
    // After a long sentence on a phone, the next one would start above the screen.
    requestAnimationFrame(() => caption.scrollIntoView({ block: "nearest" }));
    return element;
  }

  return { show };
}
