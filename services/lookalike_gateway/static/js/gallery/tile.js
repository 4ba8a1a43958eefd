// One picture in a gallery.

import { imageUrl } from "../api.js";
import { cover, h, iconButton, say } from "../dom.js";
import { go, href, hrefWith } from "../router.js";
import { thumbnail } from "../widgets.js";

/** Long strips are cut to a shape that fits a row, but never one with a region to show.
 * @param {Image} image */
export function shapeOf(image) {
  const ratio = image.width / image.height || 1;
  return image.match ? ratio : Math.min(Math.max(ratio, 0.5), 3);
}

/** @param {Image} image */
export function similarButton(image) {
  return iconButton("similar", "More like this", () => go(href("/", { like: image.id })));
}

export class Tile {
  #picture;
  #link;
  #pick;
  #badge = h("span.badge");
  #actions = h("span.actions");
  /** What it was last shown with. @type {unknown[]} */
  #shown = [];

  /** @param {Image} image @param {import("./gallery.js").GalleryOptions} options */
  constructor(image, options) {
    this.options = options;
    this.image = image;
    const picture = (this.#picture = thumbnail(image, image.name));
    if (!picture.complete) {
      picture.className = "waiting";
      picture.onload = picture.onerror = () => picture.removeAttribute("class");
    }
    const region = image.match && cover(h("span.region"), image.match.region);
    this.#link = h(
      "a",
      { href: hrefWith({ image: image.id }), draggable: "false" },
      picture,
      region,
    );
    this.#pick = h("button.round.pick", { "aria-label": "Select", hidden: !options.selectable });
    this.element = h(
      "li.tile",
      { "data-id": image.id },
      this.#link,
      this.#pick,
      this.#badge,
      this.#actions,
    );
    for (const type of ["pointerenter", "focusin"])
      this.element.addEventListener(type, () => this.#addActions());
  }

  /** @param {Image} image @param {import("./rows.js").Box} box
   * @param {{ selected: boolean, busy: boolean, current: boolean }} state */
  show(image, box, { selected, busy, current }) {
    const shown = [image, box, selected, busy, current];
    if (shown.every((value, at) => value === this.#shown[at])) return;
    if (image.version !== this.image.version) this.#picture.src = imageUrl(image);
    [this.image, this.#shown] = [image, shown];
    for (const [side, value] of Object.entries(box))
      this.element.style.setProperty(side, `${value}px`);
    this.#picture.alt = image.name;
    say(this.#badge, this.options.badge?.(image));
    this.#link.title = this.#badge.textContent ?? "";
    this.element.classList.toggle("selected", selected);
    this.element.classList.toggle("pending", busy);
    this.#pick.ariaPressed = String(selected);
    if (selected) this.#addActions();
    this.#setTabStop(current);
  }

  focus() {
    this.#link.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  remove() {
    this.#picture.removeAttribute("src"); // ends its download
    this.element.remove();
  }

  /** Most tiles only scroll past, and their buttons would cost more than all the rest. */
  #addActions() {
    if (this.#actions.hasChildNodes()) return;
    say(this.#actions, this.options.actions?.(this.image));
    this.#setTabStop(this.#link.tabIndex === 0);
  }

  /** @param {boolean} stops */
  #setTabStop(stops) {
    for (const control of [this.#link, ...this.element.querySelectorAll("button")])
      control.tabIndex = stops ? 0 : -1;
  }
}
