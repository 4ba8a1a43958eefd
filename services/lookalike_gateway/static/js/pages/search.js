// All images, newest first, or the results of a search.

import { api } from "../api.js";
import { completeTags } from "../completion.js";
import { fill, h, icon, iconButton, onSubmit, say } from "../dom.js";
import { count, percent, resolution } from "../format.js";
import { feedFor, watch } from "../gallery/feed.js";
import { Gallery } from "../gallery/gallery.js";
import { selectionBar } from "../gallery/selection-bar.js";
import { similarButton } from "../gallery/tile.js";
import { importer } from "../importing/importer.js";
import { empty } from "../notices.js";
import { go, href, hrefWith, refresh } from "../router.js";
import { keptImage } from "../search/kept-images.js";
import { showPanel } from "../search/panel.js";
import { checkedMarks, describeMatch, readSearch, runSearch } from "../search/query.js";
import { hasTag } from "../tags.js";
import { chip, noImages, thumbnail } from "../widgets.js";

const except = (values, unwanted) => values.filter((value) => value !== unwanted);

export default async function (page) {
  const search = readSearch(page.params);
  showFilters(page.parts, search);
  const show = search.isSearch ? showResults : search.teaching ? showTeaching : showAll;
  await show(page, search);
}

function showFilters(parts, { isSearch, tags, without, untagged, teaching }) {
  const filter = (name, values, prefix) => (tag) =>
    chip(h("span.clip", {}, prefix + tag), `Remove the filter ${tag}`, () =>
      go(hrefWith({ [name]: except(values, tag) })),
    );
  fill(
    parts.filters,
    tags.map(filter("tag", tags, "")),
    without.map(filter("without", without, "not ")),
  );

  // A search takes any number of tags; the plain list takes one.
  const adding = (values, { tag }) => [...new Set([...(isSearch ? values : []), tag.value.trim()])];
  onSubmit(parts.withTag, (fields) =>
    go(hrefWith({ tag: adding(tags, fields), untagged: null, teaching: null })),
  );
  onSubmit(parts.withoutTag, (fields) => go(hrefWith({ without: adding(without, fields) })));
  for (const form of [parts.withTag, parts.withoutTag]) completeTags(form.elements.tag);
  parts.withoutTag.hidden = !isSearch;
  for (const [name, chosen] of Object.entries({ untagged, teaching })) {
    parts[name].hidden = isSearch;
    parts[name].ariaPressed = chosen;
    parts[name].onclick = () => go(href("/", { [name]: !chosen }));
  }
}

function showTeaching(page) {
  const load = async () => ({
    images: (await api.get("/suggestions/review", { k: 40 })).images,
    last: true,
  });
  feedFor(page, load);
  say(page.parts.notice, "Tagging these pictures teaches Lookalike most. Reload for the next ones.");
  const gallery = new Gallery(page, page.parts.results, {
    empty: () => empty("review", "Nothing is left to teach", "Every image has been looked at."),
  });
  selectionBar(page);
  return gallery.ready;
}

function showAll(page, { tags: [tag], untagged }) {
  const { parts, signal } = page;
  const filtered = Boolean(tag || untagged);
  const feed = feedFor(
    page,
    (offset, k) => api.get("/images", { tag, untagged, offset, k }),
    (image) => (tag ? hasTag(image.tags, tag) : !(untagged && image.tags.length)),
  );
  const nothing = () => {
    if (untagged)
      return empty("review", "Nothing is untagged", "Every image has at least one tag.");
    return tag
      ? empty("tag", `No image is tagged “${tag}”`, "Try another tag, or remove the filter.")
      : noImages();
  };
  const gallery = new Gallery(page, parts.results, { empty: nothing });
  selectionBar(page);
  watch(page, () => {
    parts.count.textContent = feed.total ? count(feed.total, "image") : "";
    parts.tools.hidden = !feed.total && !filtered;
  });

  // New images would push the rows down, so they are offered, not inserted.
  const before = importer.run.added;
  function offerNew() {
    if (importer.run.added === before || filtered || !parts.notice.hidden) return;
    if (feed.total === 0) refresh();
    else
      parts.count.replaceWith(
        (parts.count = h("button.link", { onclick: refresh }, "Show new images")),
      );
    importer.removeEventListener("change", offerNew);
  }
  importer.addEventListener("change", offerNew, { signal });
  return gallery.ready;
}

async function showResults(page, search) {
  const { parts } = page;
  parts.title.textContent = search.copies
    ? "Copies"
    : search.hasImage || !search.words
      ? "Similar images"
      : `“${search.words}”`;
  const file = search.file && (await keptImage(search.file));
  if (search.file && !file) {
    const text =
      "Lookalike never stores a query image. Drop or paste it again, or import it to get a link that works anywhere.";
    return fill(parts.results, empty("similar", "The query image is not in this browser", text));
  }
  showMarks(parts, search);
  parts.suggestedStrip.hidden = search.copies;

  const feed = feedFor(page, (offset, k) => runSearch(search, file, offset, k));
  const gallery = new Gallery(page, parts.results, {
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
  selectionBar(page);
  watch(page, () => showAnswer(parts, search, feed.answer));
  await Promise.all([gallery.ready, search.hasImage && showPanel(page, search, file)]);
}

function markButtons({ more, less }, { id }) {
  const mark =
    (...marks) =>
    async () =>
      go(hrefWith(checkedMarks(...marks)));
  return [
    iconButton("plus", "Refine: more like this", mark([...more, id], less)),
    iconButton("minus", "Refine: less like this", mark(more, [...less, id])),
  ];
}

function showMarks(parts, search) {
  const mark = (kind, symbol) => (id) => {
    const label = `Remove this “${kind} like this” mark`;
    const onclick = () => go(hrefWith({ [kind]: except(search[kind], id) }));
    return h(
      `li.${kind}`,
      {},
      h("button", { "aria-label": label, title: label, onclick }, thumbnail({ id }), icon(symbol)),
    );
  };
  const marks = [
    ...search.more.map(mark("more", "plus")),
    ...search.less.map(mark("less", "minus")),
  ];
  fill(parts.marks, marks);
  parts.marksStrip.hidden = !marks.length;
}

function showAnswer(parts, search, { annotations, unindexed }) {
  const suggestion = ({ tag, confidence }) => {
    const link = {
      href: hrefWith({ tag: [...new Set([...search.tags, tag])] }),
      title: "Show only results with this tag",
    };
    return h(
      "li",
      {},
      h(
        "a.chip.tentative",
        link,
        h("span.clip", {}, tag),
        h("span.muted", {}, percent(confidence)),
      ),
    );
  };
  fill(
    parts.suggested,
    annotations.length ? annotations.map(suggestion) : h("li.muted", {}, "None"),
  );
  say(
    parts.notice,
    unindexed > 0 &&
      `Not searched, as they are still being described: ${count(unindexed, "image")}.`,
  );
}
