// The practice round: sentences with known answers, each explained. Nothing of it is sent.
import { ballot } from "./ballot.js";
import { h, keyButton, region } from "./dom.js";
import { tagsOf, titleOf } from "./labels.js";
import { showIn } from "./pane.js";
import { markedWords, sameSpans, sentence, swapped } from "./sentence.js";

const cardAt = (data, index) => ({ ...data.practice[index], item: `practice ${index}` });

const rightSpans = (card) => (card.swap ? swapped(card.spans) : card.spans);

export function startPractice({ activity }) {
  Object.assign(activity, { reading: false, practice: { index: 0, right: 0, answer: null } });
}

/** What is wrong with an answer: "label", "spans" or nothing. Votes are compared in the same way. */
function mistake(data, card, { label, spans }) {
  if (label !== card.label) return "label";
  if (label === "reject" || sameSpans(spans, rightSpans(card))) return null;
  const directed = data.groups[card.group].directed.includes(label);
  return !directed && sameSpans(swapped(spans), rightSpans(card)) ? null : "spans";
}

export function practice(app) {
  const { t, data, activity, pace, act } = app;
  const state = activity.practice;
  const element = h(".narrow");
  const draw = region(element);
  const paper = ballot(app, vote);
  const flag = () => h("span.flag", t("practice_of", { n: state.index + 1, of: data.practice.length }));

  function vote(answer) {
    const card = cardAt(data, state.index);
    const judge = () => {
      activity.forget(card);
      state.answer = answer;
      if (!mistake(data, card, answer)) state.right += 1;
    };
    pace.onceRead(() => act(judge));
  }

  function next() {
    act(() => Object.assign(state, { index: state.index + 1, answer: null }));
  }

  function verdict(card, wrong) {
    const title = titleOf(app, card.group, card.label);
    const expected = card.swap ? t("swap_then") + title : title;
    if (!wrong) return t("right", { expected });
    if (wrong === "label") return t("wrong", { expected, given: titleOf(app, card.group, state.answer.label) });
    const [right, given] = [rightSpans(card), state.answer.spans].map((spans) => markedWords(card.text, spans));
    return t("wrong_spans", { label: title, expected: right, given });
  }

  function explanation(card) {
    const wrong = mistake(data, card, state.answer);
    const last = state.index + 1 === data.practice.length;
    const marked = sentence(card.text, rightSpans(card), tagsOf(app, card.group));
    return [
      h(".sheet", h(".caption", flag()), showIn(h(".sentence"), marked, t)),
      h(wrong ? ".verdict.bad" : ".verdict.good", { role: "status" }, h("b", verdict(card, wrong)), h("p", t(card.why))),
      h(
        ".actions",
        last && h("span", t("practice_score", { n: state.right, of: data.practice.length })),
        keyButton(".primary", "Enter", { onclick: last ? app.begin : next }, t(last ? "start" : "next")),
      ),
    ];
  }

  function update() {
    const card = cardAt(data, state.index);
    if (state.answer) {
      draw([card.item], () => explanation(card));
      return { view: "verdict" };
    }
    draw("ballot", () => paper.element);
    return { view: paper.show(card, { flag }), item: card.item };
  }

  return { element, update };
}
