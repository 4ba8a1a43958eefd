// All images that pass the filter, by date taken unless another order is chosen.

import { h, patch, say } from "../dom.js";
import { firstSteps } from "../first-steps.js";
import { count, partialDate } from "../format.js";
import { Gallery } from "../gallery/gallery.js";
import { selectionBar } from "../gallery/selection-bar.js";
import { empty } from "../notices.js";
import { go, hrefWith } from "../router.js";
import { draw } from "../store/drawing.js";
import { imageList } from "../store/list.js";
import { factCounts, filterOf, partsOfFilter, unknownInWords } from "./filter.js";
import { Newcomers } from "./newcomers.js";
import { imagesBefore, showScrubber, UNDATED } from "./scrubber.js";

/** @param {Page} page */
export function showLibrary(page) {
  const { parts, params } = page;
  const [filter, sort] = [filterOf(params), params.get("sort") ?? "-taken"];
  const at = sort.endsWith("taken") && params.get("at");
  const isFiltered = filter.untagged || partsOfFilter(params).length > 0;
  const newcomers = new Newcomers();
  let skipped = 0;

  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const listed = { ...filter, ...newcomers.filter };
    if (at) skipped = imagesBefore((await factCounts(listed, "month")).month, at, sort);
    const query = { ...filter, sort, offset: skipped + offset, k, annotate: false };
    const answer = await newcomers.list(query, offset === 0);
    return { ...answer, items: answer.results, total: Math.max((answer.total ?? 0) - skipped, 0) };
  }
  const list = imageList(page, load);
  const nothing = () =>
    filter.untagged && !partsOfFilter(params).length
      ? empty("review", "Nothing is untagged", "Every image has at least one tag.")
      : isFiltered && empty("search", "No image passes the filters", "Remove one to see more.");
  selectionBar(page, new Gallery(page, parts.results, list, { empty: nothing }));
  const guided = !isFiltered && !at && firstSteps(page, parts.firstSteps, () => list.total);

  parts.sort.hidden = false;
  parts.sort.value = sort;
  parts.sort.onchange = () => go(hrefWith({ sort: parts.sort.value, at: null }));
  draw(page, () => {
    const total = (list.total ?? 0) + skipped + newcomers.count;
    const showNewer = () => (newcomers.admit(), list.reload().then(() => scrollTo(0, 0)));
    patch(
      parts.count,
      total && count(total, "image"),
      newcomers.count &&
        h("button.link", { onclick: showNewer }, `Show ${count(newcomers.count, "new image")}`),
    );
    parts.tools.hidden = parts.filterBar.hidden = !total && !isFiltered;
    say(
      parts.notice,
      unknownInWords(/** @type {any} */ (list.answer ?? {})),
      at &&
        skipped && [
          at === UNDATED ? "These have no date. " : `This starts at ${partialDate(at)}. `,
          h("a.button.link", { href: hrefWith({ at: null }) }, "Back to the start"),
        ],
    );
  });
  return Promise.all([
    list.ready,
    guided,
    sort.endsWith("taken") && showScrubber(page, list, sort),
  ]);
}
