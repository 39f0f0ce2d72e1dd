// An annotator's work, and the lead's settling of disputes.
import { ballot } from "./ballot.js";
import { h, keyButton, region } from "./dom.js";
import { titleOf } from "./labels.js";
import { recentList } from "./recent.js";
import { pair } from "./sentence.js";

export function labelling(app) {
  const { t, data, session, pace } = app;
  const stage = h(".stage");
  const draw = region(stage);
  const [paper, recent] = [ballot(app, vote, undo), recentList(app, edit)];
  let [card, editing, undone, group] = [null, null, null, null];

  function edit(entry) {
    editing = entry;
    pace.act(update);
  }

  function undo() {
    if (!session.recent.length) return;
    [undone, editing] = [session.recent[0], null];
    pace.act(() => session.send({ kind: "undo", item: undone.card.item }));
  }

  function vote({ label, ...details }) {
    pace.vote((seconds) => {
      editing = undone = null;
      if (label) session.send({ kind: "vote", item: card.item, label, seconds, ...details });
      else if (data.lead) session.postpone();
      else session.send({ kind: "skip", item: card.item, note: details.note });
    });
  }

  /** Shown to the lead only. Pressing a vote adopts it, with its mentions. */
  function response({ name, label, offsets, note }) {
    return h(
      "button.response",
      { disabled: !label, onclick: () => vote({ label, offsets }) },
      h("small", name),
      h("b", titleOf(app, card.group, label)),
      offsets && h("span", pair(card.text, offsets)),
      note && h("q", note),
    );
  }

  function current() {
    const cancel = () => keyButton(".link", "Escape", { onclick: () => edit(null) }, t("cancel"));
    const regrouped = group && group !== card.group && h("span.flag", t("other_labels"));
    group = card.group;
    return paper.show(card, {
      earlier: editing ?? (undone?.card.item === card.item ? undone : null),
      flag: editing ? [h("span.flag", t("editing")), cancel()] : regrouped,
      responses: card.responses?.map(response),
    });
  }

  function finished() {
    const { skipped } = session.work;
    const revisit = { onclick: () => session.send({ kind: "revisit" }) };
    return h(
      ".sheet.ending",
      h("h2", t(data.lead ? "no_disputes" : "finished")),
      h("p", t(data.lead ? "no_disputes_hint" : "finished_hint")),
      skipped > 0 && keyButton(".primary", "Enter", revisit, t("revisit", { n: skipped })),
      session.recent.length > 0 && keyButton(".tool", "Z", { onclick: undo }, t("undo")),
    );
  }

  function update() {
    card = editing?.card ?? session.hand[0];
    pace.show(card?.item);
    if (card) draw([card.item, Boolean(editing)], current);
    else if (session.unsaved || !session.work) draw("waiting", app.waiting);
    else draw(["finished", session.work.skipped, session.recent.length > 0], finished);
    recent.update(session.recent);
  }

  return { element: h(".narrow", stage, recent.element), update };
}
