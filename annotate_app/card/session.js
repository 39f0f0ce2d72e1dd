// The sentences in hand, and the outbox that takes every vote to the server exactly once.
//
// An event is written to browser storage and shown at once, then delivered until the server
// confirms it. The server ignores an id that it has seen, so any tab may deliver any event.

const BATCH = 50;
const RECENT = 10;
const RETRY_MS = 1000;
const TIMEOUT_MS = 15000;
const LOOK_FOR_WORK_MS = 5000;
const REFUSAL_SHOWN_MS = 20000;

/** Browsers can refuse storage. Votes then wait in memory only. */
export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export class Session {
  hand = [];
  recent = [];
  done = 0;
  /** The server's last reply, or null before the first. */
  work = null;
  /** null, "offline" or "revoked". */
  problem = null;
  refused = [];
  #outbox = new Map();
  #cards = new Map();
  #busy = false;
  #latest = 0;
  #timer;

  constructor(name, onChange, signal) {
    this.prefix = `tinyrel:${name}:`;
    this.token = new URLSearchParams(location.search).get("key").trim();
    this.onChange = onChange;
    this.signal = signal;
    withStorage((storage) => Object.entries(storage).forEach((entry) => this.#adopt(...entry)));

    const on = (type, listener) => addEventListener(type, listener, { signal });
    on("storage", ({ key, newValue }) => {
      if (!this.#adopt(key, newValue)) return;
      this.onChange();
      this.sync();
    });
    on("focus", () => this.sync());
    on("online", () => this.sync());
    on("pagehide", () => this.unsaved && this.#post(this.#waiting(), true).catch(() => {}));
    on("beforeunload", (event) => this.unsaved && this.problem && event.preventDefault());
  }

  get unsaved() {
    return this.#outbox.size;
  }

  send(content) {
    const event = {
      ...content,
      id: crypto.getRandomValues(new Uint32Array(4)).join("-"),
      at: Math.max(Date.now(), this.#latest + 1),
    };
    withStorage((storage) => storage.setItem(this.prefix + event.id, JSON.stringify(event)));
    this.#add(event);
    this.onChange();
    this.sync();
  }

  /** Moves the first card to the back, without telling the server. */
  postpone() {
    this.hand.push(this.hand.shift());
    this.onChange();
  }

  async sync() {
    if (this.#busy || this.signal.aborted) return;
    this.#busy = true;
    clearTimeout(this.#timer);
    const events = this.#waiting();
    try {
      const response = await this.#post(events, false);
      if (response.ok) this.#receive(await response.json(), events);
      this.problem = response.ok ? null : response.status === 401 ? "revoked" : "offline";
    } catch {
      this.problem = "offline";
    }
    this.#busy = false;
    this.onChange();
    const later = (delay) => (this.#timer = setTimeout(() => this.sync(), delay));
    if (this.problem === "offline") later(RETRY_MS);
    else if (!this.problem && this.unsaved) this.sync();
    else if (!this.problem && !this.hand.length) later(LOOK_FOR_WORK_MS);
  }

  #waiting(count = BATCH) {
    return [...this.#outbox.values()].sort((a, b) => a.at - b.at).slice(0, count);
  }

  #post(events, keepalive) {
    return fetch("/api/sync", {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Tinyrel-Key": this.token },
      body: JSON.stringify(events),
      keepalive,
      signal: keepalive ? null : AbortSignal.timeout(TIMEOUT_MS),
    });
  }

  /** Takes on an event that an earlier visit or another tab has stored. */
  #adopt(key, value) {
    if (!key?.startsWith(this.prefix) || !value) return false;
    this.#add(JSON.parse(value));
    return true;
  }

  #add(event) {
    this.#latest = Math.max(this.#latest, event.at);
    this.#outbox.set(event.id, event);
    this.#show(event);
  }

  /** Does to the local lists what the server will do to its own. */
  #show({ kind, item, label = null, offsets, note }) {
    const card = this.#cards.get(item);
    if (!card) return;
    const earlier = this.recent.find((entry) => entry.card.item === item);
    this.done += (kind === "vote") - Boolean(earlier?.label);
    this.hand = this.hand.filter((other) => other.item !== item);
    this.recent = this.recent.filter((entry) => entry !== earlier);
    if (kind === "undo") this.hand.unshift(card);
    else this.recent = [{ card, label, offsets, note }, ...this.recent].slice(0, RECENT);
  }

  #receive(work, delivered) {
    for (const { id } of delivered) {
      this.#outbox.delete(id);
      withStorage((storage) => storage.removeItem(this.prefix + id));
    }
    const before = { hand: this.hand, done: this.done };
    Object.assign(this, { work, hand: work.hand, recent: work.recent, done: work.done });
    if (work.refused.length) {
      this.refused = work.refused;
      setTimeout(() => {
        if (this.refused === work.refused) this.refused = [];
        this.onChange();
      }, REFUSAL_SHOWN_MS);
    }
    const answered = work.recent.map((entry) => entry.card);
    for (const card of [...work.hand, ...answered]) this.#cards.set(card.item, card);
    for (const event of this.#waiting(Infinity)) this.#show(event);

    // The order stays as it was, and so does the card on screen even if others have decided it
    // meanwhile. It goes only when this person has been voting on another device.
    const has = (cards, { item }) => cards.some((card) => card.item === item);
    const shown = this.done === before.done ? before.hand[0] : null;
    const kept = before.hand.filter((card) => card === shown || has(this.hand, card));
    this.hand = [...kept, ...this.hand.filter((card) => !has(kept, card))];
  }
}
