// A participant's page: the examples of N numbered classes, and one sentence to place.
import { h, keyButton, region } from "./dom.js";
import { prose } from "./guide.js";
import { showIn } from "./pane.js";
import { sentence } from "./sentence.js";

// Letters, because digits name the classes here. An event's one mark needs no tag.
const marked = ({ text, spans }) => sentence(text, spans, { head: "A", tail: "B" });

export function instructions(app) {
  const { t, data } = app;
  const alike = data.marked.map((kind) => t(`alike_${kind}`)).join(" ");
  const element = h(
    ".narrow",
    h(".sheet.prose", h("h2", t("welcome")), prose(t("study_basics", { alike }))),
    h(".actions", keyButton(".primary", "Enter", { onclick: app.begin }, t(app.briefed ? "back" : "begin"))),
  );
  return { element, update: () => ({ view: "instructions" }) };
}

export function questioning(app) {
  const { t, activity, session, pace, act } = app;
  const [top, bottom] = [h(".question"), h(".classes")];
  const [drawTop, drawBottom] = [region(top), region(bottom)];

  /** A button's action that a press meant for the screen before must not set off. */
  const onceRead = (change) => () => pace.onceRead((seconds) => act(() => change(seconds)));
  const round = () => t("round_of", { n: session.work.episode, of: session.work.episodes });
  const keyOf = (index) => `${(index + 1) % 10}`;
  const keyHint = (index) => index === 9 && h("kbd", keyOf(index));

  function undo() {
    act(() => {
      activity.begun = session.work.episode;
      session.send({ kind: "undo", item: session.recent[0].card.item });
    });
  }

  const undoButton = () => session.recent.length > 0 && keyButton(".tool", "Z", { onclick: undo }, t("undo"));

  function question() {
    const [card] = session.hand;
    const { support } = session.work;
    const choice = (_, index) => {
      const label = `${index + 1}`;
      const onclick = onceRead((seconds) => session.send({ kind: "vote", item: card.item, label, seconds }));
      return h("button.choice", { "data-key": keyOf(index), "aria-keyshortcuts": keyOf(index), onclick }, label, keyHint(index));
    };
    return h(
      ".sheet",
      h(".caption", `${round()} · ${t("which_class")}`, support.length === 10 && h("span.flag.keys", t("tenth_key"))),
      showIn(h(".sentence", { "data-item": card.item }), marked(card), t),
      h(".choices", support.map(choice), undoButton()),
    );
  }

  function pause(message, button, change) {
    const proceed = keyButton(".primary", "Enter", { onclick: onceRead(change) }, t(button));
    return h(".sheet", h(".caption", round()), h("p", t(message)), h(".choices", proceed, undoButton()));
  }

  const views = {
    waiting: app.waiting,
    // The numbers mean other classes from here on, so a key from habit must not answer.
    opening: () => pause("new_round", "begin", () => (activity.begun = session.work.episode)),
    question,
    // The server keeps the next round back until this one's answers are final.
    closing: () =>
      pause("round_done", "next_round", () => session.send({ kind: "open_episode", episode: session.work.episode + 1 })),
    end: () => h(".sheet.ending", h("h2", t("thanks")), h("p", t("thanks_hint")), undoButton()),
  };

  function currentView() {
    const { work, hand } = session;
    if (!work || session.isSending("open_episode")) return "waiting";
    if (hand.length) return activity.begun === work.episode ? "question" : "opening";
    if (work.episode < work.episodes) return "closing";
    return session.unsaved ? "waiting" : "end";
  }

  function examples() {
    requestAnimationFrame(app.toTop);
    return session.work.support.map((shots, index) =>
      h("section.sheet", h("h3", t("class_n", { n: index + 1 }), keyHint(index)), shots.map((shot) => h("p", marked(shot)))),
    );
  }

  function update() {
    const view = currentView();
    const episode = session.work?.episode;
    const item = view === "question" ? session.hand[0].item : null;
    const inRound = view !== "waiting" && view !== "end";
    drawTop([view, episode, item, session.recent.length > 0], views[view]);
    drawBottom([inRound && episode], () => inRound && examples());
    return { view, item };
  }

  return { element: h(".study", top, bottom), update };
}
