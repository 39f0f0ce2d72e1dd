// An annotator's work, and the lead's settling of disputes.
import { ballot } from "./ballot.js";
import { h, keyButton, region } from "./dom.js";
import { titleOf } from "./labels.js";
import { recentList } from "./recent.js";
import { markedWords } from "./sentence.js";
import { RECENT } from "./session.js";

export function labelling(app) {
  const { t, data, activity, session, pace, act } = app;
  const stage = h(".stage");
  const draw = region(stage);
  const paper = ballot(app, vote, undo);
  const recent = recentList(app, (entry) => act(() => activity.edit(entry)));
  let [card, lastGroup] = [null, null];

  function undo() {
    const [last] = session.recent;
    if (!last) return;
    act(() => {
      activity.putAway(last.card);
      // Undoing a change brings its sentence back too, with the restored response marked.
      const [restored] = last.replaced;
      if (restored) activity.edit({ ...restored, card: last.card, restored: true });
      session.send({ kind: "undo", item: last.card.item });
    });
  }

  function vote({ label, spans, note }) {
    const send = (seconds) => {
      activity.putAway(card);
      if (label) session.send({ kind: "vote", item: card.item, label, spans, note, seconds });
      else if (data.lead) session.postpone(card);
      else session.send({ kind: "skip", item: card.item, note });
    };
    pace.onceRead((seconds) => act(() => send(seconds)));
  }

  /** Shown to the lead only. Pressing a vote adopts it, with its mentions. */
  function response({ name, label, spans, note }) {
    return h(
      "button.response",
      { disabled: !label, onclick: () => vote({ label, spans }) },
      h("small", name),
      h("b", titleOf(app, card.group, label)),
      spans && h("span", markedWords(card.text, spans)),
      note && h("q", note),
    );
  }

  function flag() {
    const regrouped = lastGroup && lastGroup !== card.group;
    lastGroup = card.group;
    if (!activity.editing) return regrouped && h("span.flag", t("other_labels"));
    const { restored } = activity.editing;
    const leave = { onclick: () => act(() => activity.putAway(card)) };
    return [
      h("span.flag", t(restored ? "restored" : "editing")),
      keyButton(".link", "Escape", leave, t(restored ? "back" : "cancel")),
    ];
  }

  function finished() {
    const { skipped } = session.work;
    const revisit = { onclick: () => act(() => session.send({ kind: "revisit" })) };
    return h(
      ".sheet.ending",
      h("h2", t(data.lead ? "no_disputes" : "finished")),
      h("p", t(data.lead ? "no_disputes_hint" : "finished_hint")),
      skipped > 0 && keyButton(".primary", "Enter", revisit, t("revisit", { n: skipped })),
      session.recent.length > 0 && keyButton(".tool", "Z", { onclick: undo }, t("undo")),
    );
  }

  function update() {
    const { editing, held } = activity;
    card = editing?.card ?? held ?? session.hand[0];
    recent.update(session.recent.slice(0, RECENT));
    if (card) {
      draw("ballot", () => paper.element);
      const view = paper.show(card, {
        earlier: editing ?? session.returned[card.item],
        editing: Boolean(editing),
        flag,
        responses: () => card.responses?.map(response),
      });
      return { view, item: card.item };
    }
    if (session.unsaved || !session.work) draw("waiting", app.waiting);
    else draw(["finished", session.work.skipped, session.recent.length > 0], finished);
    return { view: "empty" };
  }

  return { element: h(".narrow", stage, recent.element), update, openNote: paper.openNote };
}
