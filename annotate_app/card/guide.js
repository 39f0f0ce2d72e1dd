// What an annotator sees first, and again on pressing H: the guidelines and all the labels.
import { h, keyButton } from "./dom.js";
import { headingOf, labelsOf } from "./labels.js";
import { startPractice } from "./practice.js";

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
  const entry = ({ key, title, explanation }) => [h("dt", key && h("kbd", key), title), h("dd", explanation)];
  const group = (name) =>
    h("details", { open: data.events }, h("summary", headingOf(app, name)), h("dl", labelsOf(app, name).map(entry)));
  const needsLetters = Object.values(data.groups).some(({ labels }) => labels.length > 9);
  const element = h(
    ".narrow",
    h(
      ".sheet.prose",
      h("h2", app.briefed ? t("guide") : t("welcome")),
      prose(t("basics")),
      needsLetters && h("p.point", t("more_keys")),
      prose(t(data.guidelines)),
      h("h3", t("all_labels")),
      Object.keys(data.groups).map(group),
    ),
    h(".actions", buttons(app)),
  );
  return { element, update: () => ({ view: "guide" }) };
}

function buttons(app) {
  const { t, data, activity, act } = app;
  const primary = (onclick, title) => keyButton(".primary", "Enter", { onclick }, title);
  const other = (onclick, title) => keyButton(".tool", null, { onclick }, title);
  const carryOn = primary(() => act(() => (activity.reading = false)), t("back"));
  const practise = () => act(() => startPractice(app));
  const count = data.practice.length;
  if (activity.practice) return [app.briefed && other(app.begin, t("start")), carryOn];
  if (app.briefed) return [count > 0 && other(practise, t("practise_again")), carryOn];
  return count > 0 ? primary(practise, t("start_practice", { n: count })) : primary(app.begin, t("start"));
}
