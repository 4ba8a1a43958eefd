// The library, or the results of a search.

import { api } from "../api.js";
import { fill, h, icon, iconButton, patch, say } from "../dom.js";
import { idsOf } from "../edits.js";
import { firstSteps } from "../first-steps.js";
import { count, percent, resolution } from "../format.js";
import { Gallery } from "../gallery/gallery.js";
import { selectionBar } from "../gallery/selection-bar.js";
import { similarButton } from "../gallery/tile.js";
import { empty } from "../notices.js";
import { go, hrefWith } from "../router.js";
import { showFilters } from "../search/facets.js";
import { unknownInWords } from "../search/filter.js";
import { keptImage } from "../search/kept-images.js";
import { showLibrary } from "../search/library.js";
import { showPanel } from "../search/panel.js";
import { checkedMarks, describeMatch, isLoose, readSearch, runSearch } from "../search/query.js";
import { showRegions } from "../search/regions.js";
import { draw } from "../store/drawing.js";
import { imageList } from "../store/list.js";
import { thumbnail } from "../widgets.js";

/** @import { Search } from "../search/query.js" */

/** @param {string[]} values @param {string} unwanted */
const except = (values, unwanted) => values.filter((value) => value !== unwanted);

/** @param {Page} page */
export default async function (page) {
  const search = readSearch(page.params);
  const show = search.isSearch ? showResults : search.teaching ? showTeaching : showLibrary;
  page.parts.teaching.hidden = search.isSearch;
  await Promise.all([showFilters(page), show(page, search)]);
}

/** The pictures are chosen once for each visit, or each tag given would reshuffle them.
 * @param {Page} page */
function showTeaching(page) {
  const list = imageList(page, async () => {
    page.memory.ids ??= idsOf((await api.get("/suggestions/review", { k: 40 })).images);
    return { items: (await api.read("/lookup", { ids: page.memory.ids })).images, last: true };
  });
  const next = h("a.button.link", { href: hrefWith({}) }, "Show the next ones");
  say(page.parts.notice, "Tagging these pictures teaches Lookalike most. ", next);
  const gallery = new Gallery(page, page.parts.results, list, {
    empty: () => empty("review", "Nothing is left to teach", "Every image has been looked at."),
  });
  selectionBar(page, gallery);
  return Promise.all([
    list.ready,
    firstSteps(page, page.parts.firstSteps, () => list.items.length || undefined),
  ]);
}

/** @param {Page} page @param {Search} search */
async function showResults(page, search) {
  const { parts } = page;
  parts.title.textContent = search.copies
    ? "Copies"
    : search.hasImage || !search.words
      ? "Similar images"
      : `“${search.words}”`;
  const file = search.file ? await keptImage(search.file) : undefined;
  if (search.file && !file) {
    const text =
      "Lookalike never stores a query image. Drop or paste it again, or import it to get a link that works anywhere.";
    return fill(parts.results, empty("similar", "The query image is not in this browser", text));
  }
  parts.suggestedStrip.hidden = search.copies;

  let hasLooser = false;
  const list = imageList(page, async (offset, k) => {
    const slice = await runSearch(search, file, offset, k);
    hasLooser = slice.hasLooser;
    return slice;
  });
  /** They are added below the matches, so the page stays where it is. */
  function showLooser() {
    history.replaceState(history.state, "", hrefWith({ looser: true }));
    search.looser = true;
    return list.reload();
  }
  const offer = () => h("button", { onclick: showLooser }, "Show looser matches");
  function nothing() {
    if (search.copies)
      return empty(
        "copies",
        "No copies",
        "No other image shows the same picture, whole or in part.",
      );
    if (hasLooser) return empty("search", "No matches", "Nothing here seems to be that.", offer());
    const text = "No image passes the filters, or there is none to compare with.";
    return empty("search", "No results", text);
  }
  const gallery = new Gallery(page, parts.results, list, {
    badge: (image) =>
      image.match
        ? [...describeMatch(image.match), resolution(image)].join(", ")
        : isLoose(image) && "Looser match",
    actions: (image) => [!search.copies && markButtons(search, image), similarButton(image)],
    empty: nothing,
  });
  selectionBar(page, gallery);
  draw(page, () => {
    if (!list.answer) return;
    const matches = list.done && !search.looser && list.items.length;
    patch(parts.count, matches && count(matches, "match", "matches"));
    say(parts.looser, hasLooser && matches && [h("p.muted", {}, "The matches end here."), offer()]);
    showMarks(parts, list.answer.marks);
    showAnswer(parts, search, /** @type {any} */ (list.answer));
  });
  const panel = search.hasImage && showPanel(page, search, file);
  await Promise.all([list.ready, panel && panel.then(() => showRegions(page, search, list))]);
}

/** @param {Search} search @param {Image} image */
function markButtons({ more, less }, { id }) {
  /** @param {string[]} more @param {string[]} less */
  const mark = (more, less) => async () => go(hrefWith(checkedMarks(more, less)));
  return [
    iconButton("plus", "Refine: more like this", mark([...more, id], less)),
    iconButton("minus", "Refine: less like this", mark(more, [...less, id])),
  ];
}

/** @param {Parts} parts @param {Pick<Search, "more" | "less">} search */
function showMarks(parts, search) {
  /** @param {"more" | "less"} kind @param {string} symbol */
  const marks = (kind, symbol) =>
    search[kind].map((id) => {
      const label = `Remove this “${kind} like this” mark`;
      const onclick = () => go(hrefWith({ [kind]: except(search[kind], id) }));
      return h(
        `li.${kind}`,
        { key: id },
        h(
          "button",
          { "aria-label": label, title: label, onclick },
          thumbnail({ id }),
          icon(symbol),
        ),
      );
    });
  parts.marksStrip.hidden = !patch(parts.marks, marks("more", "plus"), marks("less", "minus"))
    .firstChild;
}

/** @param {Parts} parts @param {Search} search @param {Api["Results"]} answer */
function showAnswer(parts, search, answer) {
  const { annotations, unindexed } = answer;
  /** @param {Api["Annotation"]} annotation */
  const suggestion = ({ tag, confidence }) => {
    const link = {
      href: hrefWith({ tag: [...new Set([...search.tags, tag])] }),
      title: "Show only results with this tag",
    };
    return h(
      "li",
      { key: tag },
      h(
        "a.chip.tentative",
        link,
        h("span.clip", {}, tag),
        h("span.muted", {}, percent(confidence)),
      ),
    );
  };
  patch(
    parts.suggested,
    annotations.length ? annotations.map(suggestion) : h("li.muted", {}, "None"),
  );
  say(
    parts.notice,
    unknownInWords(answer),
    unindexed > 0 &&
      `Not searched, as they are still being described: ${count(unindexed, "image")}.`,
  );
}
