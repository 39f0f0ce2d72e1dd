// What an annotator sees first: the guidelines, then a practice round with explained answers.
import { ballot } from "./ballot.js";
import { fill, h, keyButton } from "./dom.js";
import { labelsOf, tagsOf, titleOf, typesOf } from "./labels.js";
import { sentence, swapped } from "./sentence.js";

/** Plain text, where "# " starts a heading and "- " a list item. */
export function prose(text) {
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  const kinds = { "# ": "h3", "- ": "p.point" };
  return lines.map((line) => {
    const kind = kinds[line.slice(0, 2)];
    return kind ? h(kind, line.slice(2)) : h("p", line);
  });
}

export function guidelines(app) {
  const { t, data } = app;
  const practises = data.practice.length > 0;
  const group = (name) =>
    h(
      "details",
      h("summary", typesOf(app, name).join(" – ")),
      h("dl", labelsOf(app, name).map((label) => [h("dt", label.title), h("dd", label.explanation)])),
    );
  const practise = { onclick: () => app.go("practice") };
  const buttons =
    !app.briefed && practises
      ? keyButton(".primary", "Enter", practise, t("start_practice", { n: data.practice.length }))
      : [
          practises && keyButton(".tool", null, practise, t("practise_again")),
          keyButton(".primary", "Enter", { onclick: app.begin }, t(app.briefed ? "back" : "start")),
        ];
  const element = h(
    ".narrow",
    h(
      ".sheet.prose",
      h("h2", app.briefed ? t("guide") : t("welcome")),
      prose(t("basics")),
      prose(t(data.guidelines)),
      h("h3", t("all_labels")),
      Object.keys(data.groups).map(group),
    ),
    h(".actions", buttons),
  );
  return { element };
}

export function practice(app) {
  const { t, data, pace } = app;
  const element = h(".narrow");
  const place = (index) => h("span.flag", t("practice_of", { n: index + 1, of: data.practice.length }));
  let right = 0;

  function ask(index) {
    const card = data.practice[index];
    const vote = (answer) => pace.vote(() => explain(index, answer));
    fill(element, ballot(app, vote).show(card, { flag: place(index) }));
    pace.act(() => pace.show(`practice ${index}`));
  }

  function explain(index, answer) {
    const card = data.practice[index];
    const offsets = card.swap ? swapped(card.offsets) : card.offsets;
    const directed = data.groups[card.group].directed.includes(card.label);
    const correct = answer.label === card.label && (!directed || `${answer.offsets}` === `${offsets}`);
    right += correct;
    const expected = (card.swap ? t("swap_then") : "") + titleOf(app, card.group, card.label);
    const last = index + 1 === data.practice.length;
    const marked = sentence(card.text, offsets, tagsOf(app, card.group));
    fill(
      element,
      h(".sheet", h(".caption", place(index)), h(".sentence", marked)),
      h(
        `.verdict.${correct ? "good" : "bad"}`,
        { role: "status" },
        h("b", t(correct ? "right" : "wrong", { expected, given: titleOf(app, card.group, answer.label) })),
        h("p", t(card.why)),
      ),
      h(
        ".actions",
        last && h("span", t("practice_score", { n: right, of: data.practice.length })),
        keyButton(".primary", "Enter", { onclick: last ? app.begin : () => ask(index + 1) }, t(last ? "start" : "next")),
      ),
    );
  }

  ask(0);
  return { element };
}
