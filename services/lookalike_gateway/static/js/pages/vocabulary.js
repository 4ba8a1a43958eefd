// The tree of tags, and the bulk steps that can be undone.

import { act } from "../actions.js";
import { api } from "../api.js";
import { h, iconButton, patch } from "../dom.js";
import { ago, count, number, percent } from "../format.js";
import { empty } from "../notices.js";
import { href, hrefWith } from "../router.js";
import { draw, redraw } from "../store/drawing.js";
import { live } from "../store/live.js";
import { levelsOf, matching, parentKey, tagKey } from "../tags.js";
import * as ask from "../vocabulary-questions.js";
import { row, thumbnail } from "../widgets.js";

const PAGE = 100;
const NAMED_IN_A_STEP = 3;

/** @typedef {{ entry: Api["TagCount"], depth?: number, isOpen?: boolean }} Line
 * `isOpen` is undefined for a tag with nothing below it, and `depth` outside the tree. */

/** @param {Page} page */
export default async function (page) {
  const { parts, memory } = page;
  memory.shown ??= PAGE;
  memory.opened ??= {};
  parts.find.oninput = redraw;
  parts.declare.onclick = ask.toDeclare;
  parts.import.onclick = ask.toImport;
  parts.export.onclick = ask.saveKeywordList;
  const [vocabulary, bulk] = await Promise.all([
    live(page, () => api.get("/tags")),
    live(page, () => api.get("/suggestions/steps")),
  ]);

  draw(page, () => {
    const [{ tags }, { steps }] = [vocabulary.value, bulk.value];
    const lines = parts.find.value.trim()
      ? matching(tags, parts.find.value).map((entry) => ({ entry }))
      : treeOf(tags, memory.opened);
    const showMore = () => ((memory.shown += PAGE), redraw());
    patch(parts.count, tags.length && count(tags.length, "tag"));
    parts.export.hidden = !tags.length;
    parts.stepsSection.hidden = !steps.length;
    patch(parts.steps, steps.map(stepRow));
    patch(
      parts.tags,
      lines.slice(0, memory.shown).map((line) => tagRow(line, tags, memory.opened)),
    );
    parts.table.hidden = !lines.length;
    patch(
      parts.end,
      lines.length > memory.shown &&
        h("p.centred", {}, h("button", { onclick: showMore }, "Show more")),
      !tags.length &&
        empty("tag", "No tags yet", "Tag some images, or add the tags that you mean to use."),
      tags.length > 0 &&
        !lines.length &&
        empty("search", "No such tag", "Check the spelling, or add it."),
    );
  });
}

/** The lines that are in view. A tree that fits one page starts with every branch open.
 * @param {Api["TagCount"][]} tags @param {Record<string, boolean>} opened */
function treeOf(tags, opened) {
  const children = Map.groupBy(tags, ({ tag }) => parentKey(tag));
  /** @param {string} parent @param {number} depth @returns {Line[]} */
  const below = (parent, depth) =>
    (children.get(parent) ?? []).flatMap((entry) => {
      const key = tagKey(entry.tag);
      const isOpen = children.has(key) ? (opened[`|${key}`] ?? tags.length <= PAGE) : undefined;
      return [{ entry, depth, isOpen }, ...(isOpen ? below(key, depth + 1) : [])];
    });
  return below("", 0);
}

/** @param {Line} line @param {Api["TagCount"][]} vocabulary @param {Record<string, boolean>} opened */
function tagRow({ entry, depth, isOpen }, vocabulary, opened) {
  const { tag, images, synonyms, suggested_itself: suggested } = entry;
  const toReview = {
    href: href("/review", { tag }),
    "aria-label": `Review ${count(suggested, "suggestion")} of ${tag}`,
  };
  const toggle = () => ((opened[`|${tagKey(tag)}`] = !isOpen), redraw());
  const fold =
    isOpen === undefined ? h("span") : iconButton("right", `Tags below ${tag}`, toggle, ".fold");
  if (isOpen !== undefined) fold.setAttribute("aria-expanded", String(isOpen));
  const name = h(
    "div",
    {},
    h("a", { href: href("/", { tag }) }, depth ? levelsOf(tag).at(-1) : tag),
    synonyms.length > 0 && h("span.muted.note", {}, synonyms.join(", ")),
  );
  const indent = Array.from({ length: depth ?? 0 }, () => h("i"));
  return h(
    "tr",
    { key: tag },
    h("td.name", {}, h("div.branch", {}, indent, fold, name)),
    h("td.number", {}, number(images)),
    h("td.number", {}, suggested ? h("a", toReview, number(suggested)) : h("span.muted", {}, "–")),
    h(
      "td.number.write",
      {},
      iconButton("pencil", `Rename or merge ${tag}`, () => ask.toRename(tag, vocabulary)),
      iconButton("folder", `Move ${tag}`, () => ask.toMove(tag)),
      iconButton("tag", `Synonyms of ${tag}`, () => ask.forSynonyms(entry)),
      iconButton("trash", `Delete ${tag}`, () => ask.toDelete(entry, vocabulary)),
    ),
  );
}

/** @param {Api["BulkStep"]} accepted */
function stepRow({ step, created, images, tags, min_confidence: least, pictures }) {
  const onclick = () =>
    act({
      what: "undo that step",
      run: () => api.delete(`/suggestions/steps/${step}`),
      done: (undone) => `Took the tags off ${count(undone.images, "image")}`,
    });
  const others = tags.length - NAMED_IN_A_STEP;
  const title =
    tags.slice(0, NAMED_IN_A_STEP).join(", ") + (others > 0 ? ` and ${others} more` : "");
  const shown = pictures.map((image) =>
    h("a", { key: image.id, href: hrefWith({ image: image.id }) }, thumbnail(image, image.name)),
  );
  return row(
    step,
    title,
    [count(images, "image"), least !== null && `from ${percent(least)}`, ago(created)],
    h("span.step-pictures", {}, shown),
    h("button.write", { onclick, "aria-label": `Undo ${title}` }, "Undo"),
  );
}
