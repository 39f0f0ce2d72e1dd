// What the person is in the middle of. Screens are drawn from this and keep nothing of their own,
// so the guide, a change of language or a lost connection leaves the work as it was.

/** What has been done to one card before its vote. */
class Draft {
  /** The tool that is open: null, "note" or "mender". An open tool takes the keys. */
  tool = null;
  /** While the mender is open: {spans, role, anchor}. */
  mending = null;

  /** `earlier` is the response that is being changed, or was taken back. */
  constructor(card, earlier) {
    this.spans = earlier?.spans ?? card.spans;
    this.note = this.earlierNote = earlier?.note ?? "";
  }
}

export class Activity {
  /** Whether the guide is open. It covers the practice or the work. */
  reading;
  /** null, or {index, right, answer}. `answer` is set while its verdict is shown. */
  practice = null;
  /** null, or the earlier response that is being changed. */
  editing = null;
  /** The card that has a draft. It stays on screen whatever other devices do. */
  held = null;
  /** In a study, the episode whose questions have been begun. */
  begun = null;
  #drafts = new Map();

  constructor(reading) {
    this.reading = reading;
  }

  get place() {
    if (this.reading) return "guide";
    return this.practice ? "practice" : "work";
  }

  draftOf(card, earlier) {
    return this.#drafts.get(card.item) ?? new Draft(card, earlier);
  }

  /** Keeps a changed draft until its card is voted on or put away. */
  keep(card, draft) {
    this.#drafts.set(card.item, draft);
    if (!this.practice) this.held = card;
  }

  /** Goes to an earlier response, or with null back to the hand. Other cards keep their drafts. */
  edit(entry) {
    this.editing = entry;
    this.held = null;
  }

  forget(card) {
    this.#drafts.delete(card.item);
  }

  /** Forgets a card's draft, and goes back to the hand. */
  putAway(card) {
    this.forget(card);
    this.edit(null);
  }
}
