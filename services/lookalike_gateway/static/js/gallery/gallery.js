// A list of images as rows of pictures. Only those near the screen are in the document.

import { around, fill, h } from "../dom.js";
import { draw } from "../store/drawing.js";
import { isBusy } from "../store/images.js";
import { listEnd } from "../widgets.js";
import { onLongPress } from "./long-press.js";
import { firstBelow, justify, neighbour } from "./rows.js";
import { Selection } from "./selection.js";
import { shapeOf, similarButton, Tile } from "./tile.js";

const GAP = 4;

/**
 * @typedef {object} GalleryOptions
 * @property {() => Child} empty
 * @property {(image: Image) => Child} [badge]
 * @property {(image: Image) => Child} [actions]
 * @property {boolean} [picking] A plain click selects.
 * @property {boolean} [selectable]
 * @property {boolean} [openable]
 */

export class Gallery {
  #grid = h("ul.gallery", { "aria-label": "Images" });
  /** @type {Map<string, Tile>} */
  #tiles = new Map();
  /** What is laid out, and where. @type {Image[]} */
  #images = [];
  /** @type {import("./rows.js").Box[]} */
  #boxes = [];
  /** @type {Map<string | undefined, number>} */
  #places = new Map();
  #width = 0;
  /** The id of the one tile that Tab stops at. @type {string | undefined} */
  #cursor;

  /** @param {Page} page @param {HTMLElement} host
   * @param {import("../store/list.js").List<Image>} list @param {GalleryOptions} options */
  constructor(page, host, list, options) {
    this.list = list;
    this.options = { actions: similarButton, selectable: true, openable: true, ...options };
    this.selection = new Selection(list);
    page.gallery = this;
    const [ruler, end] = [h("div"), h("div")]; // the ruler is as wide as the grid, and never taller
    fill(host, ruler, this.#grid, end);

    const resized = new ResizeObserver(() => this.#show());
    resized.observe(ruler);
    page.signal.addEventListener("abort", () => resized.disconnect());
    for (const type of ["scroll", "resize"]) addEventListener(type, () => this.#drawTiles(), page);
    this.#grid.addEventListener("click", (event) => this.#click(event));
    this.#grid.addEventListener("keydown", (event) => this.#key(event));
    this.#grid.addEventListener("focusin", (event) => {
      this.#cursor = idAt(event);
      this.#drawTiles();
    });
    onLongPress(this.#grid, (event) => this.#toggle(idAt(event)));
    draw(page, () => this.#show());
    listEnd(page, list, end, options.empty);
  }

  /** The images from the first down to the bottom of the screen. */
  get seen() {
    return this.#images.slice(0, firstBelow(this.#boxes, innerHeight - this.#top + 60));
  }

  /** What a key acts on: the selection, or else the image that has the focus. */
  get chosen() {
    const { images } = this.selection;
    if (images.length || !this.#hasFocus) return images;
    return this.list.items.filter(({ id }) => id === this.#cursor);
  }

  /** Focuses an image's tile, or the last one that had the focus. */
  focus(id = this.#cursor) {
    if (this.#places.has(id)) this.#cursor = id;
    this.#drawTiles();
    this.#tiles.get(this.#cursor ?? "")?.focus();
  }

  get #top() {
    return this.#grid.getBoundingClientRect().top;
  }

  get #hasFocus() {
    return this.#grid.contains(document.activeElement);
  }

  #show() {
    const [{ items, answer }, width] = [this.list, this.#grid.clientWidth];
    const hadFocus = this.#hasFocus;
    if (answer) this.selection.prune();
    if (width && (items !== this.#images || width !== this.#width)) this.#layOut(items, width);
    this.#grid.classList.toggle("selecting", this.selection.images.length > 0);
    this.#drawTiles();
    if (hadFocus && !this.#hasFocus) this.focus();
  }

  /** @param {Image[]} images @param {number} width */
  #layOut(images, width) {
    const [before, boxesBefore, y] = [this.#images, this.#boxes, -this.#top];
    const cursorAt = this.#places.get(this.#cursor) ?? 0;
    const height = Math.min(80 + width / 11, 220) * (this.options.picking ? 0.75 : 1); // more at a glance
    const boxes = justify(images.map(shapeOf), width, height, GAP, this.list.done);
    const places = new Map(boxes.map((_, at) => [images[at].id, at]));
    [this.#images, this.#boxes, this.#places, this.#width] = [images, boxes, places, width];
    const last = boxes.at(-1);
    this.#grid.style.height = `${last ? last.top + last.height : 0}px`;

    const stays = (/** @type {Image} */ { id }) => places.has(id);
    this.#cursor = (before.slice(cursorAt).find(stays) ?? before.findLast(stays) ?? images[0])?.id;
    // What was at the top of the screen stays there, whatever came or went above it.
    const first = firstBelow(boxesBefore, y);
    const kept = boxes[places.get(before[first]?.id) ?? -1];
    if (y > 0 && kept && boxesBefore[first]) scrollBy(0, kept.top - boxesBefore[first].top);
  }

  #drawTiles() {
    if (!this.#grid.isConnected) return;
    const [boxes, y] = [this.#boxes, -this.#top];
    const [from, to] = [y - innerHeight / 2, y + 2 * innerHeight].map((it) =>
      firstBelow(boxes, it),
    );
    const near = Array.from({ length: to - from }, (_, at) => from + at);
    const places = [...new Set(near.concat(this.#places.get(this.#cursor) ?? []))];

    const spare = this.#tiles;
    this.#tiles = new Map();
    let next = null;
    for (const place of places.sort((one, other) => other - one)) {
      const image = this.#images[place];
      const tile = spare.get(image.id) ?? new Tile(image, this.options);
      spare.delete(image.id);
      this.#tiles.set(image.id, tile);
      tile.show(image, boxes[place], {
        selected: this.selection.has(image.id),
        busy: isBusy(image.id),
        current: image.id === this.#cursor,
      });
      const { element } = tile;
      const isInOrder = element.isConnected && (!next || precedes(element, next));
      if (!isInOrder) this.#grid.insertBefore(element, next);
      next = element;
    }
    for (const tile of spare.values()) tile.remove();
  }

  /** @param {string | undefined} id */
  #toggle(id, extend = false) {
    if (id && this.options.selectable) this.selection.toggle(id, extend);
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const { picking, selectable, openable } = this.options;
    const byPointer = event.detail > 0; // Enter on a picture always opens it
    const selecting = picking || event.shiftKey || this.selection.images.length;
    const onPicture = around(event, "a") && (!openable || (selectable && byPointer && selecting));
    if (!onPicture && !around(event, ".pick")) return;
    event.preventDefault();
    this.#toggle(idAt(event), event.shiftKey);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const [boxes, from] = [this.#boxes, this.#cursor];
    const at = this.#places.get(from);
    if (from === undefined || at === undefined) return;
    const to = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      ArrowUp: neighbour(boxes, at, -1),
      ArrowDown: neighbour(boxes, at, 1),
    }[event.key];
    if (to !== undefined && !event.altKey && !event.metaKey) {
      const { id } = this.#images[boxes[to] ? to : at];
      this.focus(id);
      if (event.shiftKey && this.options.selectable) this.selection.addRange(from, id);
    } else if (event.key === " " && around(event, "a")) this.#toggle(from, event.shiftKey);
    else return;
    event.preventDefault();
  }
}

/** @param {Event} event */
const idAt = (event) => around(event, ".tile")?.dataset.id;

/** @param {Node} one @param {Node} other */
const precedes = (one, other) =>
  one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING;
