// A search by regions: its switch, and the part of the query that a result matched.

import { around, cover, h } from "../dom.js";
import { go, hrefWith } from "../router.js";
import { draw, redraw } from "../store/drawing.js";

/** Frames the region of the result that was last pointed at, or else of the first. Call it once the
 * query image is shown.
 * @param {Page} page @param {import("./query.js").Search} search @param {{ items: Image[] }} list */
export function showRegions(page, search, list) {
  const { parts } = page;
  parts.regions.checked = search.regions;
  parts.regions.disabled = !search.isOneImage;
  parts.regions.onchange = () => go(hrefWith({ regions: parts.regions.checked, looser: null }));
  if (!search.regions) return;

  const frame = h("span.region.matched");
  parts.subject.querySelector(".cropper")?.append(frame);
  /** @type {string | undefined} */
  let chosen;
  /** @param {Event} event */
  function choose(event) {
    chosen = around(event, ".tile")?.dataset.id ?? chosen;
    redraw();
  }
  for (const type of ["pointerover", "focusin"]) parts.results.addEventListener(type, choose, page);
  draw(page, () => {
    const region = (list.items.find(({ id }) => id === chosen) ?? list.items[0])?.region;
    frame.hidden = !region;
    if (region) cover(frame, region);
  });
}
