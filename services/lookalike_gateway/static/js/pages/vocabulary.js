// Every tag: add, rename, merge and delete. Also the bulk steps that can be undone.

import { act } from "../actions.js";
import { api } from "../api.js";
import { completeTags } from "../completion.js";
import { wordsDescriptor } from "../context.js";
import { ask, field } from "../dialog.js";
import { h, iconButton, patch } from "../dom.js";
import { ago, count, number } from "../format.js";
import { empty } from "../notices.js";
import { href } from "../router.js";
import { draw, redraw } from "../store/drawing.js";
import { live } from "../store/live.js";
import { matching, sameTag } from "../tags.js";
import { row } from "../widgets.js";

const PAGE = 100;

/** @param {Page} page */
export default async function (page) {
  const { parts, memory } = page;
  memory.shown ??= PAGE;
  parts.find.oninput = redraw;
  parts.declare.onclick = declare;
  const [vocabulary, bulk] = await Promise.all([
    live(page, () => api.get("/tags")),
    live(page, () => api.get("/suggestions/steps")),
  ]);

  draw(page, () => {
    const [{ tags }, { steps }] = [vocabulary.value, bulk.value];
    const found = matching(tags, parts.find.value);
    const showMore = () => ((memory.shown += PAGE), redraw());
    patch(parts.count, tags.length && count(tags.length, "tag"));
    parts.stepsSection.hidden = !steps.length;
    patch(parts.steps, steps.map(stepRow));
    patch(
      parts.tags,
      found.slice(0, memory.shown).map((entry) => tagRow(entry, tags)),
    );
    parts.table.hidden = !found.length;
    patch(
      parts.end,
      found.length > memory.shown &&
        h("p.centred", {}, h("button", { onclick: showMore }, "Show more")),
      !tags.length &&
        empty("tag", "No tags yet", "Tag some images, or add the tags that you mean to use."),
      tags.length > 0 &&
        !found.length &&
        empty("search", "No such tag", "Check the spelling, or add it."),
    );
  });
}

/** @param {Api["TagCount"]} entry @param {Api["TagCount"][]} vocabulary */
function tagRow(entry, vocabulary) {
  const { tag, images, suggested } = entry;
  const toReview = {
    href: href("/review", { tag }),
    "aria-label": `Review ${count(suggested, "suggestion")} of ${tag}`,
  };
  return h(
    "tr",
    { key: tag },
    h("td.name", {}, h("a", { href: href("/", { tag }) }, tag)),
    h("td.number", {}, number(images)),
    h("td.number", {}, suggested ? h("a", toReview, number(suggested)) : h("span.muted", {}, "–")),
    h(
      "td.number.write",
      {},
      iconButton("pencil", `Rename or merge ${tag}`, () => rename(tag, vocabulary)),
      iconButton("trash", `Delete ${tag}`, () => remove(entry)),
    ),
  );
}

/** @param {Api["BulkStep"]} accepted */
function stepRow({ step, created, images }) {
  const onclick = () =>
    act({
      what: "undo that step",
      run: () => api.delete(`/suggestions/steps/${step}`),
      done: (undone) => `Took the tags off ${count(undone.images, "image")}`,
    });
  return row(step, count(images, "image"), [ago(created)], h("button.write", { onclick }, "Undo"));
}

function declare() {
  return ask({
    title: "Add tags",
    text: wordsDescriptor
      ? "They are offered as you type, and can be suggested from their names before any image has them."
      : "They are offered as you type, and can be suggested once some images have them.",
    fields: field("Tags, one a line", { name: "tags", rows: 6 }, "textarea"),
    agree: "Add",
    run: ({ tags }) =>
      api.post("/tags", { tags: tags.value.split("\n").filter((line) => line.trim()) }),
  });
}

/** @param {string} tag @param {Api["TagCount"][]} vocabulary */
async function rename(tag, vocabulary) {
  const fields = field("New name", { name: "to", value: tag });
  completeTags(fields.control, { submit: false });
  const to = () => fields.control.value.trim();
  const isMerge = () => !sameTag(to(), tag) && vocabulary.some((it) => sameTag(it.tag, to()));
  const run = () => api.post("/tags/rename", { tags: [tag], to: to() });
  const agreed = await ask({
    title: `Rename “${tag}”`,
    text: "A name that is already in use merges the two tags.",
    fields,
    agree: "Rename",
    run: async () => !isMerge() && run(),
    done: (renamed) => (renamed ? `Renamed “${tag}” to “${to()}”` : ""),
  });
  if (!agreed || !isMerge()) return;
  await ask({
    title: `Merge “${tag}” into “${to()}”?`,
    agree: "Merge",
    run,
    done: `Merged “${tag}” into “${to()}”`,
  });
}

/** @param {Api["TagCount"]} entry */
function remove({ tag, images }) {
  return ask({
    title: `Delete the tag “${tag}”?`,
    text: `It comes off ${count(images, "image")}. The images stay, and you can undo this for 30 days.`,
    agree: "Delete",
    danger: true,
    run: () => api.post("/tags/delete", { tags: [tag] }),
    done: `Deleted the tag “${tag}”`,
  });
}
