// Which images of a list are selected, by id.

import { redraw } from "../store/drawing.js";

const MOST_REMEMBERED = 1000; // a tab's storage holds a few megabytes

export class Selection {
  /** @type {Set<string>} */
  #ids;
  /** @type {string | null} */
  #anchor = null;

  /** @param {import("../store/list.js").List<Image>} list */
  constructor(list) {
    this.list = list;
    this.#ids = new Set(list.memory.selected);
  }

  get images() {
    return this.#ids.size ? this.list.items.filter(({ id }) => this.#ids.has(id)) : [];
  }

  /** @param {string} id */
  has(id) {
    return this.#ids.has(id);
  }

  /** With `extend`, selects all from the image that was toggled last. @param {string} id */
  toggle(id, extend = false) {
    const anchor = this.#anchor;
    this.#anchor = id;
    if (extend && anchor && this.addRange(anchor, id)) return;
    if (!this.#ids.delete(id)) this.#ids.add(id);
    this.#changed();
  }

  /** Gives whether both are in the list. @param {string[]} ends */
  addRange(...ends) {
    const { items } = this.list;
    const places = ends.map((end) => items.findIndex(({ id }) => id === end));
    if (places.includes(-1)) return false;
    this.add(items.slice(Math.min(...places), Math.max(...places) + 1));
    return true;
  }

  /** @param {Image[]} images */
  add(images) {
    for (const { id } of images) this.#ids.add(id);
    this.#changed();
  }

  /** Forgets those that have left the list, so that none comes back selected unnoticed. */
  prune() {
    const { images } = this;
    if (images.length === this.#ids.size) return;
    this.#ids.clear();
    this.add(images);
  }

  clear() {
    this.#ids.clear();
    this.#anchor = null;
    this.#changed();
  }

  #changed() {
    this.list.memory.selected = this.#ids.size <= MOST_REMEMBERED ? [...this.#ids] : [];
    redraw();
  }
}
