// Tells a vote on the sentence in view from a key that was meant for the one before.

// Nobody reads a sentence this fast, but a bounced key or a double tap is faster.
const AFTER_OWN_ACTION_MS = 200;
// A sentence that another tab or device replaced comes unannounced, and takes longer to notice.
const AFTER_SURPRISE_MS = 800;

export class Pace {
  #item = null;
  #shownAt = 0;
  #wait = 0;
  #acting = false;
  #pressedAt = 0;
  #key = null;

  constructor(onTooFast, signal) {
    this.onTooFast = onTooFast;
    // On a busy page, a key is handled well after it went down, so the click that it makes
    // while it is being dispatched keeps the key's own time.
    const note = (event) => {
      const fromKey = event.type === "click" && this.#key?.eventPhase;
      if (event.type === "keydown") this.#key = event;
      if (!fromKey) this.#pressedAt = event.timeStamp;
    };
    for (const type of ["keydown", "click"]) addEventListener(type, note, { capture: true, signal });
  }

  /** Call on every draw with what is in view. */
  show(item = null) {
    if (item === this.#item) return;
    this.#wait = this.#acting || this.#item === null ? AFTER_OWN_ACTION_MS : AFTER_SURPRISE_MS;
    [this.#item, this.#shownAt] = [item, performance.now()];
  }

  /** Runs something that the person asked for and that may change the sentence. */
  act(action) {
    this.#acting = true;
    action();
    this.#acting = false;
  }

  /** Runs `action` with the seconds spent on the sentence, unless it cannot have been read. */
  vote(action) {
    const elapsed = this.#pressedAt - this.#shownAt;
    if (elapsed < this.#wait) this.onTooFast();
    else this.act(() => action(Math.round(elapsed) / 1000));
  }
}
