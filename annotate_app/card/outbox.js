// Takes every event to the server exactly once.
//
// An event is written to browser storage, then delivered until the server confirms it. The server
// ignores an id that it has seen, so any tab may deliver any event.
import { Clock } from "./clock.js";
import { deviceName, randomId, withStorage } from "./storage.js";

// Equal to `_PROTOCOL` in api.py.
const PROTOCOL = 2;
const BATCH = 50;
const TIMEOUT_MS = 15000;

export class Outbox {
  #events = new Map();
  #latest = 0;
  #clock = new Clock();
  #device = deviceName();
  #token = new URLSearchParams(location.search).get("key").trim();
  #prefix;

  constructor(name) {
    this.#prefix = `tinyrel:${name}:`;
    withStorage((storage) => Object.entries(storage).forEach((entry) => this.adopt(...entry)));
  }

  /** The events that the server has not confirmed, oldest first. */
  get waiting() {
    return [...this.#events.values()].sort((a, b) => a.at - b.at);
  }

  /** Stores a new event, and returns it. Its `at` only orders this browser's own events. */
  add(content) {
    const event = { ...content, id: randomId(), at: Math.max(Date.now(), this.#latest + 1) };
    this.#clock.stamp(event);
    withStorage((storage) => storage.setItem(this.#prefix + event.id, JSON.stringify(event)));
    return this.#keep(event);
  }

  /** Takes on an event that an earlier visit or another tab has stored, and returns it. */
  adopt(key, value) {
    return key?.startsWith(this.#prefix) && value ? this.#keep(JSON.parse(value)) : null;
  }

  /** Sends the oldest events. Gives the server's `work`, or a `problem`: "offline" or "revoked". */
  async deliver() {
    const events = this.waiting.slice(0, BATCH);
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS);
    try {
      const response = await this.#post(events, { signal: timeout.signal });
      // The server was upgraded while this tab was open. The events stay in storage.
      if (response.status === 409) location.reload();
      if (!response.ok) return { problem: response.status === 401 ? "revoked" : "offline" };
      const work = await response.json();
      this.#clock.set(work.now);
      for (const { id } of events) {
        this.#events.delete(id);
        withStorage((storage) => storage.removeItem(this.#prefix + id));
      }
      return { work };
    } catch {
      return { problem: "offline" };
    } finally {
      clearTimeout(timer);
    }
  }

  /** A last try, which goes on after the page has closed. */
  deliverOnLeaving() {
    const events = this.waiting.slice(0, BATCH);
    if (events.length) this.#post(events, { keepalive: true }).catch(() => {});
  }

  #keep(event) {
    this.#latest = Math.max(this.#latest, event.at);
    this.#events.set(event.id, event);
    return event;
  }

  #post(events, options) {
    const dated = events.map((event) => ({ ...event, device: this.#device, age: this.#clock.age(event) }));
    return fetch("/api/sync", {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Tinyrel-Key": this.#token, "X-Tinyrel-Protocol": PROTOCOL },
      body: JSON.stringify(dated),
      ...options,
    });
  }
}
