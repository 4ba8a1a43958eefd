// A list of images that loads a page at a time, and follows edits and deletions.

import { changes, undisturbed } from "../edits.js";

const PAGE = 100;
const KEPT = 12; // lists that going back returns to, as they were left

const feeds = new Map();

/** Fires `change`. */
class Feed extends EventTarget {
  images = [];
  done = false;
  /** The first page's answer. */
  answer = null;
  #known = new Map();
  #gone = new Set();
  #fetched = 0;
  #loading = null;

  /** `load(offset, k)` gives { images, total?, last? }. An edited image stays if it `belongs`. */
  constructor(load, belongs) {
    super();
    Object.assign(this, { load, belongs });
  }

  /** Undefined for a search, which has no end that is worth counting. */
  get total() {
    return this.answer?.total === undefined ? undefined : this.answer.total - this.#gone.size;
  }

  more(k = PAGE) {
    return (this.#loading ??= this.#fetch(k).finally(() => (this.#loading = null)));
  }

  async #fetch(k) {
    const answer = await undisturbed(() => this.load(this.#fetched - this.#gone.size, k));
    this.answer ??= answer;
    this.#fetched += answer.images.length;
    this.done = answer.last || answer.images.length < k;
    for (const image of answer.images)
      if (!this.#known.has(image.id)) this.#known.set(image.id, image);
    this.#changed();
  }

  edited(records) {
    for (const record of records.filter(({ id }) => this.#known.has(id))) {
      Object.assign(this.#known.get(record.id), record);
      this.#gone[this.belongs(record) ? "delete" : "add"](record.id);
    }
    this.#changed();
  }

  deleted(ids) {
    for (const id of ids) if (this.#known.has(id)) this.#gone.add(id);
    this.#changed();
  }

  #changed() {
    this.images = [...this.#known.values()].filter(({ id }) => !this.#gone.has(id));
    this.dispatchEvent(new Event("change"));
  }
}

/** The feed of this visit to a page. The viewer steps through `page.feed`. */
export function feedFor(page, load, belongs = () => true) {
  page.feed = feeds.get(page.visit) ?? new Feed(load, belongs);
  feeds.delete(page.visit);
  feeds.set(page.visit, page.feed);
  if (feeds.size > KEPT) feeds.delete(feeds.keys().next().value);
  return page.feed;
}

/** Calls `show` whenever the feed has something new to show. */
export function watch(page, show) {
  page.feed.addEventListener("change", show, { signal: page.signal });
  if (page.feed.answer) show();
}

for (const type of ["edited", "deleted"]) {
  changes.addEventListener(type, ({ detail }) => feeds.forEach((feed) => feed[type](detail)));
}
