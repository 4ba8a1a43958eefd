// Two pictures at full size, scrolled together, with their differences marked.

import { apiOf, asProblem, imageUrl } from "../api.js";
import { checkbox } from "../dialog.js";
import { cover, h, iconButton } from "../dom.js";
import { bytes, count, resolution } from "../format.js";

const SHOWN_BY_BROWSERS = /^image\/(jpeg|png|webp|gif|avif|bmp)$/;
const WHOLE = [0, 0, 1, 1];

/** @param {Api["Member"]} first @param {Api["Member"]} second */
export async function compare(first, second) {
  const sides = [first, second].map(side);
  const status = h("span.muted", { role: "status" }, "Looking for differences…");
  const next = h("button", { hidden: true, onclick: showNext }, "Next difference");
  const fullSize = checkbox("Full size", { onchange: zoom });
  const close = () => void dialog.close();
  const dialog = h(
    "dialog.comparison",
    { "aria-labelledby": "comparison" },
    h(
      "div.heading",
      {},
      h("h2", { id: "comparison" }, "Compare"),
      status,
      h("div.tools", {}, next, fullSize, iconButton("close", "Close", close)),
    ),
    sides.map((it) => it.figure),
  );
  document.body.appendChild(dialog).showModal();
  addEventListener("popstate", close);
  dialog.onclose = () => (removeEventListener("popstate", close), dialog.remove());

  /** Each is a region in the first picture and one in the second. @type {number[][][]} */
  let places = [];
  let [shared, shownAt] = [[WHOLE, WHOLE], -1];

  /** Both at the scale of the one with more pixels. */
  function zoom() {
    const areas = sides.map(({ image }, at) => image.width * image.height * area(shared[at]));
    sides.forEach(({ image, sheet }, at) => {
      const width = image.width * Math.sqrt(Math.max(...areas) / areas[at]);
      sheet.style.width = fullSize.control.checked ? `${width}px` : "";
    });
  }

  function showNext() {
    shownAt = (shownAt + 1) % places.length;
    fullSize.control.checked = true;
    zoom();
    sides.forEach((it, at) => it.centreOn(middle(places[shownAt][at])));
    status.textContent = `Difference ${shownAt + 1} of ${places.length}`;
  }

  sides.forEach((own, at) => {
    own.pane.onscroll = () => {
      if (!own.pane.matches(":hover, :focus, :active")) return; // the other one is being led
      const [from, to] = [shared[at], shared[1 - at]];
      const share = own
        .centre()
        .map((it, axis) => (it - from[axis]) / (from[axis + 2] - from[axis]));
      sides[1 - at].centreOn(share.map((it, axis) => to[axis] + it * (to[axis + 2] - to[axis])));
    };
  });

  try {
    const against = second.collection === first.collection ? null : second.collection;
    const pair = { first: first.id, second: second.id, against };
    const found = await apiOf(first.collection).get("/duplicates/differences", pair);
    places = found.places.map((it) => [it.first, it.second]);
    if (found.shared) shared = [found.shared.first, found.shared.second];
    sides.forEach(({ sheet }, at) => {
      if (area(shared[at]) < 0.97) sheet.append(cover(h("span.shared"), shared[at]));
      sheet.append(...places.map((place) => cover(h("span.difference"), place[at])));
    });
    zoom();
    next.hidden = !places.length;
    status.textContent = !found.shared
      ? "These cannot be laid on each other."
      : places.length
        ? `They differ in ${count(places.length, "place")}.`
        : "What both show differs in no one place.";
  } catch (error) {
    status.textContent = asProblem(error).message;
  }
}

/** @param {Api["Member"]} image */
function side(image) {
  const kind = SHOWN_BY_BROWSERS.test(image.media_type) ? "original" : "preview";
  const sheet = h("div.sheet", {}, h("img", { src: imageUrl(image, kind), alt: "" }));
  sheet.style.setProperty("--shape", `${image.width / image.height}`);
  const pane = h("div.pane", { tabindex: 0, role: "img", "aria-label": image.name }, sheet);
  const facts = [resolution(image), bytes(image.size), image.note].filter(Boolean).join(" · ");
  const caption = h(
    "figcaption.clip",
    {},
    h("strong", {}, image.name),
    h("span.muted", {}, ` ${facts}`),
  );
  return {
    image,
    sheet,
    pane,
    figure: h("figure", {}, caption, pane),
    /** The point in the middle of the pane, as fractions of the picture. */
    centre: () => [
      (pane.scrollLeft + pane.clientWidth / 2 - sheet.offsetLeft) / sheet.offsetWidth,
      (pane.scrollTop + pane.clientHeight / 2 - sheet.offsetTop) / sheet.offsetHeight,
    ],
    /** @param {number[]} point */
    centreOn: ([x, y]) =>
      pane.scrollTo(
        sheet.offsetLeft + x * sheet.offsetWidth - pane.clientWidth / 2,
        sheet.offsetTop + y * sheet.offsetHeight - pane.clientHeight / 2,
      ),
  };
}

/** @param {number[]} region */
const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);
/** @param {number[]} region */
const middle = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
