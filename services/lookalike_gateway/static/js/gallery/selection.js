// Which images of a feed are selected.

/** Fires `change`. */
export class Selection extends EventTarget {
  #ids = new Set();
  #anchor = null;

  constructor(feed) {
    super();
    this.feed = feed;
  }

  get images() {
    return this.#ids.size ? this.feed.images.filter(({ id }) => this.#ids.has(id)) : [];
  }

  has(id) {
    return this.#ids.has(id);
  }

  /** With `extend`, selects all from the image that was toggled last. */
  toggle(index, extend) {
    const { id } = this.feed.images[index];
    const anchor = this.feed.images.findIndex((image) => image.id === this.#anchor);
    this.#anchor = id;
    if (extend && anchor >= 0) return this.addRange(anchor, index);
    if (!this.#ids.delete(id)) this.#ids.add(id);
    this.dispatchEvent(new Event("change"));
  }

  addRange(one, other) {
    this.add(this.feed.images.slice(Math.min(one, other), Math.max(one, other) + 1));
  }

  add(images) {
    for (const { id } of images) this.#ids.add(id);
    this.dispatchEvent(new Event("change"));
  }

  clear() {
    this.#ids.clear();
    this.#anchor = null;
    this.dispatchEvent(new Event("change"));
  }
}
