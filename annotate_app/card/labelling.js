// An annotator's work, and the lead's settling of disputes: the ballot and the last ten responses.
import { ballot } from "./ballot.js";
import { h, keyButton, region } from "./dom.js";
import { titleOf } from "./labels.js";
import { mention } from "./sentence.js";

const pair = (text, offsets) => [0, 1].map((role) => mention(text, offsets, role)).join(" → ");

export function labelling(app) {
  const { t, data, session, pace } = app;
  const [top, bottom] = [h(".stage"), h(".recent")];
  const [drawTop, drawBottom] = [region(top), region(bottom)];
  let editing = null;
  let undone = null;
  let group = null;

  function edit(entry) {
    editing = entry;
    pace.act(update);
    top.scrollIntoView({ block: "nearest" });
  }

  function undo() {
    if (!session.recent.length) return;
    [undone, editing] = [session.recent[0], null];
    pace.act(() => session.send({ kind: "undo", item: undone.card.item }));
  }

  function vote(card, { label, ...details }) {
    pace.vote((seconds) => {
      editing = undone = null;
      if (label) session.send({ kind: "vote", item: card.item, label, seconds, ...details });
      else if (data.lead) session.postpone();
      else session.send({ kind: "skip", item: card.item, note: details.note });
    });
  }

  /** Shown to the lead only. Pressing a vote adopts it, with its mentions. */
  function response(card, { name, label, offsets, note }) {
    return h(
      "button.response",
      { disabled: !label, onclick: () => vote(card, { label, offsets }) },
      h("small", name),
      h("b", titleOf(app, card.group, label)),
      offsets && h("span", pair(card.text, offsets)),
      note && h("q", note),
    );
  }

  function current(card) {
    const cancel = keyButton(".link", "Escape", { onclick: () => edit(null) }, t("cancel"));
    const regrouped = group && group !== card.group && h("span.flag", t("other_labels"));
    group = card.group;
    return ballot(app, {
      card,
      earlier: editing ?? (undone?.card.item === card.item ? undone : null),
      caption: editing ? [h("span.flag", t("editing")), cancel] : regrouped,
      aside: card.responses && h(".responses", card.responses.map((r) => response(card, r))),
      vote: (answer) => vote(card, answer),
      undo,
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

  function past(entry) {
    const { card, label, offsets, note } = entry;
    return h(
      "button.past",
      { onclick: () => edit(entry) },
      h("b", titleOf(app, card.group, label)),
      h("span.pair", pair(card.text, offsets ?? card.offsets)),
      h("span.text", card.text),
      note && h("q", note),
    );
  }

  function update() {
    const card = editing?.card ?? session.hand[0];
    pace.show(card?.item);
    if (card) drawTop([card.item, Boolean(editing)], () => current(card));
    else if (session.unsaved || !session.work) drawTop("waiting", app.waiting);
    else drawTop([session.work.skipped, session.recent.length > 0], finished);
    // The server echoes an entry in other words, and a redraw would swallow a tap in progress.
    const state = session.recent.map((e) => [e.card.item, e.label, `${e.offsets ?? e.card.offsets}`, e.note || ""]);
    drawBottom(state, () => state.length > 0 && [h("h3", t("recent")), session.recent.map(past)]);
  }

  return { element: h(".narrow", top, bottom), update };
}
