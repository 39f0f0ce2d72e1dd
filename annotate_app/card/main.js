// The frame around every screen: language, progress, and whether everything is saved.
//
// A screen is a function of `app` that gives {element, update}. `update` draws it from
// `app.activity` and `app.session`, and returns {view, item}: what is now in view.
import { Activity } from "./activity.js";
import { LabelChanges } from "./changes.js";
import { fill, h, keyButton, region } from "./dom.js";
import { guidelines } from "./guide.js";
import { listenForKeys } from "./keys.js";
import { labelling } from "./labelling.js";
import { hasManyLabels } from "./labels.js";
import { Pace } from "./pace.js";
import { practice } from "./practice.js";
import { Session } from "./session.js";
import { withStorage } from "./storage.js";
import { instructions, questioning } from "./study.js";

const SCREENS = {
  campaign: { guide: guidelines, practice, work: labelling, stopped },
  study: { guide: instructions, work: questioning, stopped },
};
// An annotator's work has no fixed end, so their bar fills once for each set.
const SET = 50;
const LANGUAGE = "tinyrel-language";

let running = null;
/** It outlives `running`, because Streamlit may take the card down and mount it again. */
let activity = null;

/** Streamlit calls this on mounting, and again whenever it reconnects or the data changes. */
export function mount({ data: bytes, parentElement }) {
  const data = JSON.parse(new TextDecoder().decode(bytes));
  if (!running || !parentElement.contains(running.root)) {
    running?.stop();
    running = start(data, parentElement);
  } else if (data.lead) {
    running.speak(data.language);
  }
  return running.stop;
}

/** When its connection drops, Streamlit freezes the page behind a dialog. The card carries on. */
function stayUsable(afterwards, signal) {
  const observer = new MutationObserver(() => {
    document.querySelector('[role="dialog"] [aria-label="Close"]')?.click();
    afterwards();
  });
  observer.observe(document.body, { subtree: true, attributeFilter: ["inert"] });
  signal.addEventListener("abort", () => observer.disconnect());
}

function stopped({ t }) {
  const element = h(".narrow", h(".sheet.ending", { role: "alert" }, h("p", t("revoked"))));
  return { element, update: () => ({ view: "stopped" }) };
}

/** How full the bar is, from 0 to 1. */
function progress(done, total) {
  if (total !== undefined) return done / Math.max(total, 1);
  return done > 0 && done % SET === 0 ? 1 : (done % SET) / SET;
}

function start(data, parent) {
  const controller = new AbortController();
  const { signal } = controller;
  const [who, count, saved, menu] = [h(".who"), h("span.count"), h("span.saved"), h(".menu")];
  const [bar, alerts, body] = [h("i"), h(".alerts", { role: "alert" }), h(".screen")];
  const toast = h(".toast", { role: "status" });
  const header = h("header", who, count, saved, menu);
  const root = h(".tinyrel", { tabindex: -1 }, header, h(".meter", bar), alerts, body, toast);
  const [drawCount, drawMenu, drawAlerts] = [region(count), region(menu), region(alerts)];
  const chosen = !data.lead && withStorage((storage) => storage.getItem(LANGUAGE));
  let language = chosen || data.language;
  let [drawn, screen] = [{}, null];

  /** A phrase by its key, or a wording from the schema. Some phrases have a form for events. */
  function t(phrase, values) {
    const wording = (data.events && data.words[`${phrase}_event`]) || data.words[phrase] || phrase;
    const text = wording[language] || wording.zh || wording.en || "";
    return values ? text.replace(/\{(\w+)\}/g, (_, name) => values[name]) : text;
  }

  /** Makes a change that the person asked for, and shows it. */
  function act(change) {
    pace.act(() => {
      change();
      update();
    });
  }

  function update() {
    const place = session.problem === "revoked" ? "stopped" : activity.place;
    changes.follow(session.work?.changedLabels);
    if (place !== drawn.place || language !== drawn.language || changes.applied !== drawn.labels) openScreen(place);
    drawFrame(place);
    const { view, item } = screen.update();
    pace.show(`${place} ${view} ${changes.applied}`, item);
  }

  function openScreen(place) {
    const moved = place !== drawn.place;
    drawn = { place, language, labels: changes.applied };
    root.classList.toggle("wide", Object.values(data.groups ?? {}).some(hasManyLabels));
    root.lang = language === "zh" ? "zh-CN" : "en";
    root.dataset.screen = `${data.kind} ${place}`;
    fill(who, data.lead ? h("span", t("settle_hint")) : [h("b", data.title), h("span", data.name)]);
    screen = SCREENS[data.kind][place](app);
    fill(body, screen.element);
    if (data.lead) return;
    takeFocus();
    if (moved) toTop();
  }

  function drawFrame(place) {
    const { done, unsaved, problem, notice, work } = session;
    const total = work?.total;
    const tally = work && (total === undefined ? t("labelled", { n: done }) : `${done} / ${total}`);
    drawCount([tally], () => tally);
    bar.style.width = `${100 * progress(done, total)}%`;
    fill(saved, unsaved ? t("unsaved", { n: unsaved }) : t("saved")).dataset.unsaved = unsaved;
    drawAlerts([language, problem, notice, changes.news], () => {
      const messages = [
        problem === "offline" && t("offline"),
        notice?.overtaken && t("overtaken", { n: notice.overtaken }),
        ...(notice?.refused ?? []).map((cause) => t("not_counted", { cause })),
      ];
      return [
        messages.filter(Boolean).map((message) => h(".banner.bad", message)),
        changes.news.map(({ kind, label }) => h(".banner.good", t(`label_${kind}`, { label: t(label.title) || label.name }))),
      ].flat();
    });
    if (!data.lead) drawMenu([language, place], () => menuButtons(place));
  }

  function menuButtons(place) {
    const hasGuide = place !== "stopped" && (app.briefed || activity.practice);
    const toggleGuide = () => act(() => (activity.reading = !activity.reading));
    const other = language === "zh" ? "en" : "zh";
    return [
      hasGuide && keyButton(".link", "H", { onclick: toggleGuide }, t("guide")),
      keyButton(".link", null, { onclick: () => speak(other) }, t("other_language")),
    ];
  }

  function speak(next) {
    if (next === language) return;
    withStorage((storage) => storage.setItem(LANGUAGE, next));
    act(() => (language = next));
  }

  /** Leaves the guide and the practice for the work. */
  function begin() {
    act(() => {
      Object.assign(activity, { reading: false, practice: null });
      const first = !app.briefed;
      app.briefed = true;
      if (first) session.send({ kind: "briefed" });
    });
  }

  /** With the focus on the card, keys scroll it, and no button is left to take a stray Enter. */
  function takeFocus() {
    root.focus({ preventScroll: true });
  }

  function toTop() {
    root.scrollIntoView();
  }

  function tooFast() {
    fill(toast, t("too_fast")).animate({ opacity: [1, 1, 1, 0] }, 1600);
  }

  function stop() {
    controller.abort();
    root.remove();
  }

  const briefed = data.briefed || data.lead;
  activity ??= new Activity(!briefed);
  const pace = new Pace(root, tooFast, signal);
  const changes = new LabelChanges(data, update);
  const session = new Session(data.outbox, update, signal);
  const waiting = () => h(".sheet.ending", h("p", t("loading")));
  const app = { data, t, activity, session, pace, briefed, act, begin, waiting, takeFocus, toTop };
  const openNote = () => screen.openNote?.();
  listenForKeys(root, openNote, signal);
  stayUsable(() => openNote()?.field.focus(), signal);
  parent.append(root);
  update();
  session.sync();
  return { root, speak, stop };
}
