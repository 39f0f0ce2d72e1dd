// The frame around every screen: language, progress, and whether everything is saved.
import { fill, h, keyButton, listenForKeys, region } from "./dom.js";
import { guidelines, practice } from "./introduction.js";
import { labelling } from "./labelling.js";
import { Pace } from "./pace.js";
import { Session, withStorage } from "./session.js";
import { instructions, questioning } from "./study.js";

const SCREENS = {
  campaign: { guide: guidelines, practice, work: labelling },
  study: { guide: instructions, work: questioning },
};
// An annotator's work has no fixed end, so their bar fills once for each set.
const SET = 50;
const LANGUAGE = "tinyrel-language";

let running = null;

/** Streamlit calls this on mounting, and again whenever it reconnects or the data changes. */
export function mount({ data: bytes, parentElement }) {
  const data = JSON.parse(new TextDecoder().decode(bytes));
  if (!running || !parentElement.contains(running.root)) {
    running?.stop();
    running = start(data);
    parentElement.append(running.root);
  } else if (data.lead) {
    running.speak(data.language);
  }
  return running.stop;
}

/** When its connection drops, Streamlit freezes the page behind a dialog. The card carries on. */
function stayUsable(signal) {
  const close = () => document.querySelector('[role="dialog"] [aria-label="Close"]')?.click();
  const observer = new MutationObserver(close);
  observer.observe(document.body, { subtree: true, attributeFilter: ["inert"] });
  signal.addEventListener("abort", () => observer.disconnect());
}

function start(data) {
  const controller = new AbortController();
  const { signal } = controller;
  const [tools, count, saved] = [h(".menu"), h("span.count"), h("span.saved")];
  const [bar, alert, body] = [h("i"), h(".alerts", { role: "alert" }), h(".screen")];
  const toast = h(".toast", { role: "status" });
  const who = h(".who", h("b", data.title), h("span", data.name));
  const root = h(".tinyrel", h("header", who, count, saved, tools), h(".meter", bar), alert, body, toast);
  const [drawCount, drawAlert] = [region(count), region(alert)];
  const chosen = !data.lead && withStorage((storage) => storage.getItem(LANGUAGE));
  let language = chosen || data.language;
  let [place, screen] = [null, null];

  /** A phrase by its key, or a wording from the schema. */
  function t(phrase, values) {
    const wording = data.words[phrase] ?? phrase;
    const text = wording[language] || wording.zh || wording.en || "";
    return values ? text.replace(/\{(\w+)\}/g, (_, name) => values[name]) : text;
  }

  function tooFast() {
    fill(toast, t("too_fast")).animate({ opacity: [1, 1, 1, 0] }, 1600);
  }

  function update() {
    const { done, unsaved, problem, refused, work } = session;
    const total = work?.total;
    const progress = work && (total === undefined ? t("labelled", { n: done }) : `${done} / ${total}`);
    drawCount([progress], () => progress);
    const share = total === undefined ? done && (((done - 1) % SET) + 1) / SET : done / (total || 1);
    bar.style.width = `${100 * share}%`;
    fill(saved, unsaved ? t("unsaved", { n: unsaved }) : t("saved")).dataset.unsaved = unsaved;
    drawAlert([language, problem, refused], () => [
      problem && h(".banner.bad", t(problem)),
      refused.map((cause) => h(".banner.bad", t("not_counted", { cause }))),
    ]);
    screen.update?.();
  }

  function go(next) {
    place = next;
    root.lang = language === "zh" ? "zh-CN" : "en";
    screen = SCREENS[data.kind][place](app);
    root.dataset.screen = `${data.kind} ${place}`;
    fill(body, screen.element);
    if (data.lead) fill(who, h("span", t("settle_hint")));
    const guide = { onclick: () => go(place === "guide" ? "work" : "guide") };
    const other = language === "zh" ? "en" : "zh";
    fill(
      tools,
      !data.lead && [
        app.briefed && keyButton(".link", "H", guide, t("guide")),
        keyButton(".link", null, { onclick: () => speak(other) }, t("other_language")),
      ],
    );
    update();
    if (!data.lead) root.scrollIntoView();
  }

  function speak(next) {
    if (next === language) return;
    language = next;
    withStorage((storage) => storage.setItem(LANGUAGE, next));
    go(place);
  }

  function begin() {
    if (!app.briefed) session.send({ kind: "briefed" });
    app.briefed = true;
    pace.act(() => go("work"));
  }

  function stop() {
    controller.abort();
    root.remove();
  }

  const pace = new Pace(tooFast, signal);
  const session = new Session(data.outbox, update, signal);
  const waiting = () => h(".sheet.ending", h("p", t("loading")));
  const app = { data, t, session, pace, go, begin, waiting, briefed: data.briefed || data.lead };
  listenForKeys(root, signal);
  stayUsable(signal);
  go(app.briefed ? "work" : "guide");
  session.sync();
  return { root, speak, stop };
}
