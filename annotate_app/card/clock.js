// Dates an event by the server's clock, so that acts on two devices can be put in order.
//
// A device has two clocks, and neither is enough. Its date may be wrong and may be reset at any
// moment. Its stopwatch is steady, but may stand still while the device sleeps. So the time since
// the server's last reply is the longer of their two measures. If a reset made that too long, the
// event's age on the stopwatch lets the server correct it.

export class Clock {
  #lastReply = null;
  /** The stopwatch's reading at each of this visit's events. */
  #madeAt = new WeakMap();

  /** Call with the server's time in each reply. */
  set(serverSeconds) {
    this.#lastReply = { serverSeconds, date: Date.now(), stopwatch: performance.now() };
  }

  /** Gives a new event the server's time as `acted`, if that is known yet. */
  stamp(event) {
    this.#madeAt.set(event, performance.now());
    if (!this.#lastReply) return;
    const { serverSeconds, date, stopwatch } = this.#lastReply;
    event.acted = serverSeconds + Math.max(Date.now() - date, performance.now() - stopwatch) / 1000;
  }

  /** How many seconds have passed since an event, as far as this device can tell. */
  age(event) {
    if (this.#madeAt.has(event)) return (performance.now() - this.#madeAt.get(event)) / 1000;
    if (event.acted) return 0;
    // An event that was stored in format 1 has only the device's date.
    return Math.max(0, Date.now() - event.at) / 1000;
  }
}
