// All images, newest first, or the results of a search.

import { api } from "../api.js";
import { completeTags } from "../completion.js";
import { fill, h, icon, iconButton, onSubmit, patch, say } from "../dom.js";
import { idsOf } from "../edits.js";
import { firstSteps } from "../first-steps.js";
import { count, percent, resolution } from "../format.js";
import { Gallery } from "../gallery/gallery.js";
import { selectionBar } from "../gallery/selection-bar.js";
import { similarButton } from "../gallery/tile.js";
import { empty } from "../notices.js";
import { go, href, hrefWith } from "../router.js";
import { keptImage } from "../search/kept-images.js";
import { showPanel } from "../search/panel.js";
import { checkedMarks, describeMatch, readSearch, runSearch } from "../search/query.js";
import { draw } from "../store/drawing.js";
import { imageList } from "../store/list.js";
import { chip, thumbnail } from "../widgets.js";

/** @import { Search } from "../search/query.js" */

/** @param {string[]} values @param {string} unwanted */
const except = (values, unwanted) => values.filter((value) => value !== unwanted);

/** @param {Page} page */
export default async function (page) {
  const search = readSearch(page.params);
  showFilters(page.parts, search);
  const show = search.isSearch ? showResults : search.teaching ? showTeaching : showAll;
  await show(page, search);
}

/** @param {Parts} parts @param {Search} search */
function showFilters(parts, { isSearch, tags, without, untagged, teaching }) {
  /** @param {string} name @param {string[]} values @param {string} prefix */
  const filters = (name, values, prefix) =>
    values.map((tag) =>
      chip(h("span.clip", {}, prefix + tag), `Remove the filter ${tag}`, () =>
        go(hrefWith({ [name]: except(values, tag) })),
      ),
    );
  fill(parts.filters, filters("tag", tags, ""), filters("without", without, "not "));

  /** A search takes any number of tags; the plain list takes one.
   * @param {string[]} values @param {Parts} fields */
  const adding = (values, { tag }) => [...new Set([...(isSearch ? values : []), tag.value.trim()])];
  onSubmit(parts.withTag, (fields) =>
    go(hrefWith({ tag: adding(tags, fields), untagged: null, teaching: null })),
  );
  onSubmit(parts.withoutTag, (fields) => go(hrefWith({ without: adding(without, fields) })));
  for (const form of [parts.withTag, parts.withoutTag]) completeTags(form.elements.tag);
  parts.withoutTag.hidden = !isSearch;
  for (const [name, chosen] of Object.entries({ untagged, teaching })) {
    parts[name].hidden = isSearch;
    parts[name].ariaPressed = String(chosen);
    parts[name].onclick = () => go(href("/", { [name]: !chosen }));
  }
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
function showAll(page, { tags: [tag], untagged }) {
  const { parts } = page;
  const filtered = Boolean(tag || untagged);
  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const { images, total } = await api.get("/images", { tag, untagged, offset, k });
    return { items: images, total };
  }
  const list = imageList(page, load, { newestFirst: true });
  const nothing = () =>
    untagged
      ? empty("review", "Nothing is untagged", "Every image has at least one tag.")
      : tag &&
        empty("tag", `No image is tagged “${tag}”`, "Try another tag, or remove the filter.");
  selectionBar(page, new Gallery(page, parts.results, list, { empty: nothing }));
  const guided = !filtered && firstSteps(page, parts.firstSteps, () => list.total);
  draw(page, () => {
    const showNewer = () => list.showNewer().then(() => scrollTo(0, 0));
    patch(
      parts.count,
      list.total && count(list.total, "image"),
      list.newer &&
        h("button.link", { onclick: showNewer }, `Show ${count(list.newer, "new image")}`),
    );
    parts.tools.hidden = !list.total && !filtered;
  });
  return Promise.all([list.ready, guided]);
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

  const list = imageList(page, (offset, k) => runSearch(search, file, offset, k));
  const gallery = new Gallery(page, parts.results, list, {
    badge: (image) => image.match && [...describeMatch(image.match), resolution(image)].join(", "),
    actions: (image) => [!search.copies && markButtons(search, image), similarButton(image)],
    empty: () =>
      search.copies
        ? empty("copies", "No copies", "No other image shows the same picture, whole or in part.")
        : empty(
            "search",
            "No results",
            "No image passes the filters, or there is none to compare with.",
          ),
  });
  selectionBar(page, gallery);
  draw(page, () => {
    if (!list.answer) return;
    showMarks(parts, list.answer.marks);
    showAnswer(parts, search, /** @type {any} */ (list.answer));
  });
  await Promise.all([list.ready, search.hasImage && showPanel(page, search, file)]);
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
function showAnswer(parts, search, { annotations, unindexed }) {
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
    unindexed > 0 &&
      `Not searched, as they are still being described: ${count(unindexed, "image")}.`,
  );
}
