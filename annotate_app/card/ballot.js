// The voting card: one sentence, its group's labels, and the tools.
import { fill, h, keyButton, region } from "./dom.js";
import { hasManyLabels, headingOf, labelsOf, tagsOf } from "./labels.js";
import { mender, startMending } from "./mender.js";
import { showIn } from "./pane.js";
import { sameSpans, sentence, swapped } from "./sentence.js";

/** Half of a surrogate pair, as a cut-off emoji leaves, is not text that the server can read. */
const withoutHalfCharacters = (text) => text.replace(/\p{Surrogate}/gu, "");

/**
 * `vote` gets {label, spans, note}, with no label for a skip, and no note if that is unchanged.
 * Practice passes no `undo`, and so has only the tools that change an answer.
 *
 * One ballot shows card after card, and redraws its buttons only when the group changes.
 */
export function ballot(app, vote, undo) {
  const { t, data, activity } = app;
  const [caption, pane, aside, buttons] = [h(".caption"), h(".sentence"), h(".responses"), h(".buttons")];
  const field = h("input.note", {
    maxlength: data.noteLength,
    placeholder: t("note_hint"),
    "aria-label": t("note"),
    enterkeyhint: "done",
    onfocus: () => draft.tool !== "note" && change({ tool: "note" }),
    oninput: () => (draft.note = field.value),
  });
  const help = h("p.note-help", t("note_help"));
  const sheet = h(".sheet", caption, pane);
  const element = h(".ballot");
  const [drawBody, drawButtons, drawCard] = [region(element), region(buttons), region(caption)];
  let [card, draft] = [null, null];

  const tags = () => tagsOf(app, card.group);

  function change(changes) {
    app.act(() => activity.keep(card, Object.assign(draft, changes)));
  }

  function cast(label) {
    const note = withoutHalfCharacters(draft.note).trim();
    vote({ label, spans: draft.spans, note: note === draft.earlierNote ? undefined : note });
  }

  function choice({ name, key, title, explanation }, chosen) {
    const attributes = {
      onclick: () => cast(name),
      title: explanation || null,
      "data-label": name,
      "aria-current": name === chosen,
    };
    return keyButton(".label", key, attributes, h("b", title), h("span", explanation));
  }

  function choices(chosen) {
    const labels = labelsOf(app, card.group);
    return h(hasManyLabels(data.groups[card.group]) ? ".labels.many" : ".labels", labels.map((label) => choice(label, chosen)));
  }

  function tools() {
    const { head, tail } = data.groups[card.group];
    const tool = (key, word, onclick) => keyButton(".tool", key, { onclick, title: t(`${word}_hint`) }, t(word));
    return h(
      ".tools",
      tool("X", "reject", () => cast("reject")),
      undo && tool("S", "skip", () => cast(null)),
      !data.events && head === tail && tool("D", "swap", () => change({ spans: swapped(draft.spans) })),
      tool("M", "mend", () => change({ tool: "mender", mending: startMending(draft.spans) })),
      undo && !data.lead && tool("N", "note", writeNote),
      undo && tool("Z", "undo", undo),
    );
  }

  function writeNote() {
    change({ tool: "note" });
    field.focus();
  }

  function openMender() {
    requestAnimationFrame(app.toTop);
    const finish = (spans) => change({ tool: null, mending: null, spans: spans ?? draft.spans });
    return mender(t, card.text, draft.mending, tags(), finish);
  }

  function drawSentence(flag, responses) {
    if (Number.isInteger(card.item)) pane.dataset.item = card.item;
    showIn(pane, sentence(card.text, draft.spans, tags()), t);
    fill(aside, responses?.());
    // A button that kept the focus after a click would vote again on a stray Enter or Space.
    if (element.contains(document.activeElement)) app.takeFocus();
    requestAnimationFrame(() => sheet.scrollIntoView({ block: "nearest" }));
    const changed = !sameSpans(draft.spans, card.spans) && h("span.flag", t("changed"));
    return [h("span", headingOf(app, card.group)), changed, flag()];
  }

  function drawNote() {
    const open = draft.tool === "note";
    const wasOpen = element.classList.contains("writing");
    element.classList.toggle("writing", open);
    if (field.value !== draft.note) field.value = draft.note;
    field.hidden = !open && !draft.note;
    if (open && !wasOpen) field.focus();
    if (!open && document.activeElement === field) app.takeFocus();
  }

  /**
   * Draws a card with its draft, and returns the kind of screen that this is. `earlier` is the
   * response that is being changed or was taken back. `flag` and `responses` give further content.
   */
  function show(next, { earlier, editing = false, flag, responses }) {
    [card, draft] = [next, activity.draftOf(next, earlier)];
    const mending = draft.tool === "mender";
    drawBody([mending && card.item], () => (mending ? openMender() : [sheet, aside, buttons, field, help]));
    drawButtons([card.group, earlier?.label], () => [choices(earlier?.label), tools()]);
    drawCard([card.item, card.group, draft.spans, editing, mending], () => drawSentence(flag, responses));
    drawNote();
    if (mending) return "mender";
    return editing ? "editing" : "ballot";
  }

  function openNote() {
    const open = element.isConnected && draft?.tool === "note";
    return open ? { field, close: () => change({ tool: null }) } : null;
  }

  return { element, show, openNote };
}
