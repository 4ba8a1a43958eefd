// A page's feed as rows of pictures. Only those near the screen are in the document.

import { fill, h } from "../dom.js";
import { failure, loading } from "../notices.js";
import { watch } from "./feed.js";
import { onLongPress } from "./long-press.js";
import { firstBelow, justify, neighbour } from "./rows.js";
import { Selection } from "./selection.js";
import { shapeOf, similarButton, tile } from "./tile.js";

const GAP = 4;

export class Gallery {
  #list = h("ul.gallery", { "aria-label": "Images" });
  #end = h("div");
  #tiles = new Map();
  #boxes = [];
  #cursor = 0; // the one tile that Tab stops at
  #failed = false;

  /** `options`: empty(), badge(image), actions(image), and `picking` if a plain click selects. */
  constructor(page, host, options) {
    const { feed, signal } = page;
    this.feed = feed;
    this.options = { actions: similarButton, selectable: true, ...options };
    this.selection = new Selection(feed);
    page.gallery = this;
    fill(host, this.#list, this.#end);

    const resized = new ResizeObserver(() => this.#layOut());
    resized.observe(host.insertBefore(h("div"), this.#list)); // as wide as the list, never taller
    signal.addEventListener("abort", () => resized.disconnect());
    page.root.addEventListener("shown", () => this.#layOut());
    for (const type of ["scroll", "resize"]) addEventListener(type, () => this.#draw(), { signal });
    this.selection.addEventListener("change", () => this.#mark());
    this.#list.addEventListener("click", (event) => this.#click(event));
    onLongPress(this.#list, (target) => target.closest(".tile")?.querySelector(".pick")?.click());
    this.#list.addEventListener("keydown", (event) => this.#key(event));
    this.#list.addEventListener("focusin", (event) => {
      this.#cursor = this.#indexOf(event.target);
      this.#mark();
    });
    watch(page, () => this.#layOut());
    /** Settles once the first page is there, or has failed. */
    this.ready = feed.answer ? Promise.resolve() : this.#more();
  }

  /** The images from the first down to the bottom of the screen. */
  get seen() {
    return this.feed.images.slice(0, firstBelow(this.#boxes, innerHeight - this.#top + 60));
  }

  /** The image whose tile has the focus. */
  get focused() {
    return this.#list.contains(document.activeElement) ? this.feed.images[this.#cursor] : undefined;
  }

  focus(index) {
    if (!this.#boxes.length) return;
    this.#cursor = Math.min(Math.max(index, 0), this.#boxes.length - 1);
    this.#draw();
    const element = this.#tiles.get(this.feed.images[this.#cursor].id);
    element.firstChild.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
  }

  get #top() {
    return this.#list.getBoundingClientRect().top;
  }

  async #more() {
    this.#failed = false;
    if (!this.#end.querySelector(".loading")) fill(this.#end, loading());
    try {
      await this.feed.more();
      requestAnimationFrame(() => this.#draw()); // which asks for more if the screen is not full
    } catch (error) {
      this.#failed = true;
      fill(
        this.#end,
        failure(error, () => this.#more()),
      );
    }
  }

  #layOut() {
    const { images, done } = this.feed;
    const width = this.#list.clientWidth;
    if (!width) return;
    const hadFocus = this.#list.contains(document.activeElement);
    const height = Math.min(80 + width / 11, 220) * (this.options.picking ? 0.75 : 1); // more at a glance
    this.#boxes = justify(images.map(shapeOf), width, height, GAP, done);
    const last = this.#boxes.at(-1);
    this.#list.style.height = `${last ? last.top + last.height : 0}px`;
    if (last && !this.#failed) fill(this.#end); // so that no spinner is pushed down the screen
    if (done) fill(this.#end, !images.length && this.options.empty());
    this.#cursor = Math.max(Math.min(this.#cursor, this.#boxes.length - 1), 0);
    this.#draw(true);
    if (hadFocus && !this.#list.contains(document.activeElement)) this.focus(this.#cursor);
  }

  #draw(moved = false) {
    if (!this.#list.isConnected) return;
    const [boxes, y] = [this.#boxes, -this.#top];
    const [from, to] = [
      firstBelow(boxes, y - innerHeight / 2),
      firstBelow(boxes, y + 2 * innerHeight),
    ];
    const indexes = Array.from({ length: to - from }, (_, at) => from + at);
    if (this.#cursor < from) indexes.unshift(this.#cursor);
    else if (this.#cursor >= to && boxes[this.#cursor]) indexes.push(this.#cursor);

    const wanted = new Set(indexes.map((index) => this.feed.images[index].id));
    for (const [id, element] of this.#tiles) {
      if (wanted.has(id)) continue;
      element.querySelector("img").removeAttribute("src"); // ends its download
      element.remove();
      this.#tiles.delete(id);
    }
    let previous = null;
    for (const index of indexes) previous = this.#place(index, previous, moved);

    const nearEnd = firstBelow(boxes, y + 2.5 * innerHeight) === boxes.length;
    if (nearEnd && this.feed.answer && !this.feed.done && !this.#failed) this.#more();
  }

  #place(index, previous, moved) {
    const image = this.feed.images[index];
    let element = this.#tiles.get(image.id);
    if (element && !moved) return element;
    if (!element) {
      this.#tiles.set(image.id, (element = tile(image, this.options)));
      this.#list.insertBefore(element, previous ? previous.nextSibling : this.#list.firstChild);
    }
    for (const [side, value] of Object.entries(this.#boxes[index]))
      element.style[side] = `${value}px`;
    element.dataset.index = index;
    this.#markTile(element);
    return element;
  }

  #mark() {
    this.#list.classList.toggle("selecting", this.selection.images.length > 0);
    this.#tiles.forEach((element) => this.#markTile(element));
  }

  #markTile(element) {
    const [selected, current] = [
      this.selection.has(element.dataset.id),
      this.#indexOf(element) === this.#cursor,
    ];
    element.classList.toggle("selected", selected);
    element.querySelector(".pick")?.setAttribute("aria-pressed", selected);
    for (const control of element.querySelectorAll("a, button"))
      control.tabIndex = current ? 0 : -1;
  }

  #indexOf(element) {
    return Number(element.closest(".tile").dataset.index);
  }

  #click(event) {
    const byPointer = event.detail > 0; // Enter on a picture always opens it
    const selecting = this.options.picking || event.shiftKey || this.selection.images.length;
    const onPicture = byPointer && selecting && event.target.closest("a");
    if (!this.options.selectable || !(onPicture || event.target.closest(".pick"))) return;
    event.preventDefault();
    this.selection.toggle(this.#indexOf(event.target), event.shiftKey);
  }

  #key(event) {
    const [boxes, at] = [this.#boxes, this.#cursor];
    const to = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      ArrowUp: neighbour(boxes, at, -1),
      ArrowDown: neighbour(boxes, at, 1),
    }[event.key];
    const { selectable } = this.options;
    if (to !== undefined && !event.altKey && !event.metaKey) {
      this.focus(to);
      if (event.shiftKey && selectable) this.selection.addRange(at, this.#cursor);
    } else if (event.key === " " && event.target.matches("a") && selectable) {
      this.selection.toggle(at, event.shiftKey);
    } else return;
    event.preventDefault();
  }
}
