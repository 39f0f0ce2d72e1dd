// A participant's page: the examples of N numbered classes, and one sentence to place.
import { h, keyButton, region } from "./dom.js";
import { prose } from "./introduction.js";
import { sentence } from "./sentence.js";

// Letters, because digits name the classes here.
const marked = ({ text, offsets }) => sentence(text, offsets, offsets.length > 2 ? ["A", "B"] : []);

export function instructions(app) {
  const { t } = app;
  const element = h(
    ".narrow",
    h(".sheet.prose", h("h2", t("welcome")), prose(t("study_basics"))),
    h(".actions", keyButton(".primary", "Enter", { onclick: app.begin }, t(app.briefed ? "back" : "begin"))),
  );
  return { element };
}

export function questioning(app) {
  const { t, session, pace } = app;
  const [top, bottom] = [h(".question"), h(".classes")];
  const [drawTop, drawBottom] = [region(top), region(bottom)];
  let begun = null;

  function undo() {
    const { card } = session.recent[0];
    begun = card.episode;
    pace.act(() => session.send({ kind: "undo", item: card.item }));
  }

  const undoButton = () => session.recent.length > 0 && keyButton(".tool", "Z", { onclick: undo }, t("undo"));
  const round = (card) => t("round_of", { n: card.episode, of: session.work.episodes });

  function question(card, classes) {
    const choice = (_, index) => {
      const label = `${index + 1}`;
      const send = (seconds) => session.send({ kind: "vote", item: card.item, label, seconds });
      return h("button.choice", { "data-key": `${(index + 1) % 10}`, onclick: () => pace.vote(send) }, label);
    };
    return h(
      ".sheet",
      h(".caption", round(card), " · ", t("which_class")),
      h(".sentence", { "data-item": card.item }, marked(card)),
      h(".choices", classes.map(choice), undoButton()),
    );
  }

  /** The numbers mean other classes from here on, so a key from habit must not answer. */
  function opening(card) {
    const onclick = () => {
      begun = card.episode;
      pace.act(update);
    };
    return h(
      ".sheet",
      h(".caption", round(card)),
      h("p", t("new_round")),
      h(".choices", keyButton(".primary", "Enter", { onclick }, t("begin")), undoButton()),
    );
  }

  const examples = (shots, index) =>
    h("section.sheet", h("h3", t("class_n", { n: index + 1 })), shots.map((shot) => h("p", marked(shot))));

  function update() {
    const card = session.hand[0];
    const classes = session.work?.support[card?.episode];
    const asking = classes && begun === card.episode;
    pace.show(asking ? card.item : null);
    if (classes) drawTop([card.item, asking], () => (asking ? question(card, classes) : opening(card)));
    else if (session.unsaved || !session.work) drawTop("waiting", app.waiting);
    else drawTop("end", () => h(".sheet.ending", h("h2", t("thanks")), h("p", t("thanks_hint")), undoButton()));
    drawBottom([classes && card.episode], () => classes?.map(examples));
  }

  return { element: h(".study", top, bottom), update };
}
