// Tells a press that is meant for the screen in view from one that was meant for the one before.

// Nobody reads a sentence this fast, but a bounced key or a quick double tap is faster.
const AFTER_OWN_ACTION_MS = 200;
// A sentence that another tab or device replaced comes unannounced, and takes longer to notice.
const AFTER_SURPRISE_MS = 800;
// The slowest double tap. It matters when the first tap puts other buttons under the finger.
const DOUBLE_TAP_MS = 500;
const SAME_SPOT_PX = 24;

export class Pace {
  #view = null;
  #item = null;
  #changedAt = 0;
  #wait = 0;
  /** The last sentence that was in view, and since when. A look at the guide does not restart it. */
  #reading = { item: null, since: 0 };
  #acting = false;
  #key = null;
  #pressedAt = 0;
  /** The last tap: {x, y, until}. Another at that spot is ignored before `until`. */
  #tap = null;

  constructor(root, onTooFast, signal) {
    this.onTooFast = onTooFast;
    const options = { capture: true, signal };
    addEventListener("keydown", (event) => this.#noteKey(event), options);
    root.addEventListener("click", (event) => this.#noteClick(event), options);
  }

  /** Call on every draw with the kind of screen, and the sentence on it if there is one. */
  show(view, item = null) {
    if (view === this.#view && item === this.#item) return;
    const now = performance.now();
    const expected = this.#acting || this.#item === null;
    this.#wait = expected ? AFTER_OWN_ACTION_MS : AFTER_SURPRISE_MS;
    if (this.#tap && this.#acting) {
      const pause = view === this.#view ? AFTER_OWN_ACTION_MS : DOUBLE_TAP_MS;
      this.#tap.until = Math.max(this.#tap.until, now + pause);
    }
    if (item !== null && item !== this.#reading.item) this.#reading = { item, since: now };
    [this.#view, this.#item, this.#changedAt] = [view, item, now];
  }

  /** Runs something that the person asked for and that may change the screen. */
  act(action) {
    this.#acting = true;
    try {
      action();
    } finally {
      this.#acting = false;
    }
  }

  /** Runs `action` with the seconds spent on the sentence, unless the screen cannot have been read. */
  onceRead(action) {
    if (this.#pressedAt - this.#changedAt < this.#wait) this.onTooFast();
    else action(Math.round(this.#pressedAt - this.#reading.since) / 1000);
  }

  #noteKey(event) {
    this.#key = event;
    this.#pressedAt = event.timeStamp;
    this.#tap = null;
  }

  #noteClick(event) {
    // On a busy page a key is handled well after it went down, so the click that it makes while
    // it is being dispatched keeps the key's own time.
    if (this.#key?.eventPhase) return;
    this.#pressedAt = event.timeStamp;
    const [x, y, last] = [event.clientX, event.clientY, this.#tap];
    if (last && event.timeStamp < last.until && Math.hypot(x - last.x, y - last.y) < SAME_SPOT_PX) {
      event.preventDefault();
      event.stopPropagation();
      this.onTooFast();
    } else {
      this.#tap = { x, y, until: 0 };
    }
  }
}
