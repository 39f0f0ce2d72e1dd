// A person's work: the server's last reply, plus the effect of the events still on their way.
import { Outbox } from "./outbox.js";

export const RECENT = 10;
const RETRY_MS = 1000;
const LOOK_FOR_WORK_MS = 5000;
export const NOTICE_SHOWN_MS = 20000;

const has = (cards, { item }) => cards.some((card) => card.item === item);

export class Session {
  /** The cards that wait for a response. */
  hand = [];
  /** The last responses, newest first: {card, label, spans, note, at, replaced}. */
  recent = [];
  /** By item, the response that was taken back from a card in the hand. */
  returned = {};
  done = 0;
  /** The server's last reply, or null before the first. */
  work = null;
  /** null, "offline" or "revoked". */
  problem = null;
  /** What the server did not count lately: {refused, overtaken}, or null. */
  notice = null;
  #outbox;
  #cards = new Map();
  #busy = false;
  #timer;

  constructor(name, onChange, signal) {
    this.#outbox = new Outbox(name);
    this.onChange = onChange;
    this.signal = signal;

    const on = (type, listener) => addEventListener(type, listener, { signal });
    on("storage", ({ key, newValue }) => {
      const event = this.#outbox.adopt(key, newValue);
      if (event) this.#showAndSync(event);
    });
    on("focus", () => this.sync());
    on("online", () => this.sync());
    on("pagehide", () => this.#outbox.deliverOnLeaving());
    on("beforeunload", (event) => {
      if (this.unsaved && this.problem) event.preventDefault();
    });
  }

  get unsaved() {
    return this.#outbox.waiting.length;
  }

  isSending(kind) {
    return this.#outbox.waiting.some((event) => event.kind === kind);
  }

  send(content) {
    this.#showAndSync(this.#outbox.add(content));
  }

  /** Moves a card to the back of the hand, without telling the server. */
  postpone(card) {
    if (has(this.hand, card)) this.hand = [...this.hand.filter(({ item }) => item !== card.item), card];
  }

  async sync() {
    if (this.#busy || this.signal.aborted) return;
    this.#busy = true;
    clearTimeout(this.#timer);
    const { work, problem = null } = await this.#outbox.deliver();
    this.#busy = false;
    if (this.signal.aborted) return;
    this.problem = problem;
    if (work) this.#receive(work);
    const later = (delay) => (this.#timer = setTimeout(() => this.sync(), delay));
    if (problem === "offline") later(RETRY_MS);
    else if (work && this.unsaved) this.sync();
    else if (work && !this.hand.length) later(LOOK_FOR_WORK_MS);
    this.onChange();
  }

  #showAndSync(event) {
    this.#show(event);
    this.sync();
    this.onChange();
  }

  /** Does to the local lists what the server will do to its own. */
  #show({ kind, item, label = null, spans, note, acted }) {
    const card = this.#cards.get(item);
    if (!card) return;
    const current = this.recent.find((entry) => entry.card.item === item);
    if (kind !== "undo") {
      const replaced = current ? [current, ...current.replaced] : [];
      this.#replace(card, current, { label, spans, note: note ?? current?.note, at: acted, replaced }, 0);
    } else if (current?.replaced.length) {
      const [restored, ...replaced] = current.replaced;
      const newer = this.recent.filter((entry) => entry !== current && entry.at > restored.at);
      this.#replace(card, current, { ...restored, replaced }, newer.length);
    } else if (current) {
      this.#remove(card, current);
      this.hand.unshift(card);
      this.returned[item] = current;
    }
  }

  #remove(card, current) {
    if (current?.label) this.done -= 1;
    this.recent = this.recent.filter((entry) => entry !== current);
    this.hand = this.hand.filter(({ item }) => item !== card.item);
    delete this.returned[card.item];
  }

  #replace(card, current, response, position) {
    this.#remove(card, current);
    if (response.label) this.done += 1;
    this.recent.splice(position, 0, { ...response, card });
  }

  #receive(work) {
    const before = { hand: this.hand, done: this.done, order: this.work?.order };
    const { hand, recent, done, returned = {} } = work;
    Object.assign(this, { work, hand, recent, done, returned });
    for (const card of [...hand, ...recent.map((entry) => entry.card)]) this.#cards.set(card.item, card);
    for (const event of this.#outbox.waiting) this.#show(event);

    // The order stays as it was, and so does the card on screen even if others have decided it
    // meanwhile. It goes only when this person has been voting on another device.
    // When the lead has put items first, the other cards take the server's order.
    const answered = this.recent.map((entry) => entry.card);
    const [first] = before.hand;
    const stays = first && this.done === before.done && !has(answered, first) ? first : null;
    const sameOrder = work.order === before.order;
    const kept = before.hand.filter((card) => card === stays || (sameOrder && has(this.hand, card)));
    const added = this.hand.filter((card) => !has(kept, card));
    this.hand = [...kept, ...added].map(({ item }) => this.#cards.get(item));

    if (work.refused.length || work.overtaken) this.#showNotice(work);
  }

  #showNotice({ refused, overtaken }) {
    const notice = { refused: [...new Set(refused)], overtaken };
    this.notice = notice;
    setTimeout(() => {
      if (this.notice === notice) this.notice = null;
      this.onChange();
    }, NOTICE_SHOWN_MS);
  }
}
