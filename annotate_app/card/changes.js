// Labels that the lead adds or rewords while the campaign runs.
import { NOTICE_SHOWN_MS } from "./session.js";
import { withStorage } from "./storage.js";

export class LabelChanges {
  /** The changes that this person is being told of: {group, kind, label, directed}. */
  news = [];
  /** How many changes `data.groups` holds. */
  applied;
  #told;

  /** A browser that has been here before is also told of what changed while it was closed. */
  constructor(data, onChange) {
    this.data = data;
    this.onChange = onChange;
    this.key = `tinyrel-labels:${data.outbox}`;
    this.applied = data.changedLabels?.length ?? 0;
    this.#markTold(Number(withStorage((storage) => storage.getItem(this.key)) ?? this.applied));
  }

  /** Takes the server's list of all changes so far. */
  follow(changes = []) {
    for (const change of changes.slice(this.applied)) this.#apply(change);
    this.applied = Math.max(this.applied, changes.length);
    if (changes.length <= this.#told) return;
    const news = (this.news = changes.slice(this.#told));
    this.#markTold(changes.length);
    setTimeout(() => {
      if (this.news === news) this.news = [];
      this.onChange();
    }, NOTICE_SHOWN_MS);
  }

  #apply({ group, label, directed }) {
    const { labels } = this.data.groups[group];
    const index = labels.findIndex(({ name }) => name === label.name);
    labels[index < 0 ? labels.length : index] = label;
    if (index < 0 && directed) this.data.groups[group].directed.push(label.name);
  }

  #markTold(count) {
    this.#told = count;
    withStorage((storage) => storage.setItem(this.key, count));
  }
}
