// One picture in a gallery.

import { cover, h, iconButton } from "../dom.js";
import { go, href, hrefWith } from "../router.js";
import { thumbnail } from "../widgets.js";

/** Long strips are cut to a shape that fits a row, but never one with a region to show. */
export function shapeOf(image) {
  const ratio = image.width / image.height || 1;
  return image.match ? ratio : Math.min(Math.max(ratio, 0.5), 3);
}

export function similarButton(image) {
  return iconButton("similar", "More like this", () => go(href("/", { like: image.id })));
}

export function tile(image, { badge, actions, selectable }) {
  const picture = thumbnail(image, image.name);
  if (!picture.complete) {
    picture.className = "waiting";
    picture.onload = picture.onerror = () => picture.removeAttribute("class");
  }
  const region = image.match && cover(h("span.region"), image.match.region);
  const label = badge?.(image);
  const element = h(
    "li.tile",
    { "data-id": image.id },
    h("a", { href: hrefWith({ image: image.id }), draggable: "false" }, picture, region),
    selectable && h("button.round.pick", { "aria-label": "Select" }),
    label && h("span.badge", {}, label),
  );
  // Most tiles only scroll past, and their buttons would cost more than all the rest.
  const addActions = () =>
    element.querySelector(".actions") ?? element.append(h("span.actions", {}, actions(image)));
  for (const type of ["pointerenter", "focusin"]) element.addEventListener(type, addActions);
  return element;
}
