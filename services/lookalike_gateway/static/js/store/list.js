// Long lists. They load a page at a time, and all that is loaded is read again after a change.

import { asProblem } from "../api.js";
import { limits } from "../context.js";
import { redraw } from "./drawing.js";
import { current, isLeaving, store } from "./images.js";
import { Live } from "./live.js";

/**
 * What `load(offset, k)` gives. `last` ends a list that has more than can be asked for.
 * @template T @typedef {{ items: T[], total?: number | null, last?: boolean, [more: string]: any }} Slice
 */
/** @template T @typedef {{ items: T[], next: number, done: boolean, answer: Slice<T> }} Loaded */
/**
 * `now` gives an item as it is now, or nothing if it is gone.
 * @template T
 * @typedef {{ size?: number, every?: number, keyOf(item: T): string,
 *   now?(item: T): T | undefined }} ListOptions
 */

/** @template T */
export class List {
  #span;
  #live;
  /** @type {Promise<void> | null} */
  #growing = null;
  /** @type {{ from?: object, version?: number, items: T[] }} */
  #shown = { items: [] };

  /** @param {Page} page @param {(offset: number, k: number) => Promise<Slice<T>>} load
   * @param {ListOptions<T>} options */
  constructor(page, load, options) {
    this.load = load;
    this.options = { size: 100, now: (/** @type {T} */ item) => item, ...options };
    this.memory = page.memory;
    this.#span = page.memory.span ?? this.options.size;
    this.#live = new Live(page, () => this.#readAll(), options);
    /** Settles once the first items are there, or have failed. */
    this.ready = this.#live.ready;
  }

  /** The same array for as long as nothing has changed. */
  get items() {
    const [from, { version }] = [this.#live.value, store];
    if (from !== this.#shown.from || version !== this.#shown.version) {
      const { keyOf, now } = this.options;
      const staying = (from?.items ?? []).filter((item) => !isLeaving(keyOf(item)));
      this.#shown = { from, version, items: staying.flatMap((item) => now(item) ?? []) };
    }
    return this.#shown.items;
  }

  /** The first page's answer. Undefined until it is there. */
  get answer() {
    return this.#live.value?.answer;
  }

  /** Undefined for a search, which has no end that is worth counting. */
  get total() {
    const { value } = this.#live;
    if (typeof value?.answer.total !== "number") return undefined;
    return value.done
      ? this.items.length
      : value.answer.total - value.items.length + this.items.length;
  }

  get done() {
    return this.#live.value?.done ?? false;
  }

  get error() {
    return this.#live.error;
  }

  reload() {
    return this.#live.reload();
  }

  /** A change may have shifted the offsets meanwhile. The reading that follows it mends that. */
  more(k = this.options.size) {
    const grow = async () => {
      const before = this.#live.value;
      if (!before || before.done) return;
      this.memory.span = this.#span = before.items.length + k;
      try {
        const grown = await this.#extend(before, k);
        if (this.#live.value === before) this.#live.value = grown;
      } catch (error) {
        this.#live.error = asProblem(error);
      }
    };
    return (this.#growing ??= grow().finally(() => ((this.#growing = null), redraw())));
  }

  /** @param {Omit<Loaded<T>, "answer" | "done"> & Partial<Loaded<T>>} loaded @param {number} k
   * @returns {Promise<Loaded<T>>} */
  async #extend({ items, next, answer }, k) {
    const { keyOf } = this.options;
    const slice = await this.load(next, k);
    const known = new Set(items.map(keyOf));
    return {
      items: [...items, ...slice.items.filter((item) => !known.has(keyOf(item)))],
      next: next + slice.items.length,
      done: Boolean(slice.last) || slice.items.length < k,
      answer: answer ?? slice,
    };
  }

  /** @returns {Promise<Loaded<T>>} */
  async #readAll() {
    const missing = (/** @type {T[]} */ items) =>
      Math.min(Math.max(this.#span - items.length, this.options.size), limits.pageSize);
    let loaded = await this.#extend({ items: [], next: 0 }, missing([]));
    while (!loaded.done && loaded.items.length < this.#span)
      loaded = await this.#extend(loaded, missing(loaded.items));
    return loaded;
  }
}

/** A list of images, each as the store has it.
 * @param {Page} page @param {(offset: number, k: number) => Promise<Slice<Image>>} load
 * @param {Partial<ListOptions<Image>>} [options] @returns {List<Image>} */
export const imageList = (page, load, options) =>
  new List(page, load, { keyOf: ({ id }) => id, now: current, ...options });
