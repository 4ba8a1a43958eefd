// Every tag: add, rename, merge and delete. Also the bulk steps that can be undone.

import { api } from "../api.js";
import { completeTags } from "../completion.js";
import { wordsDescriptor } from "../context.js";
import { ask, field } from "../dialog.js";
import { fill, h, iconButton } from "../dom.js";
import { ago, count, number } from "../format.js";
import { empty, loading, toast } from "../notices.js";
import { href } from "../router.js";
import { matching, tagKey } from "../tags.js";

const PAGE = 100;

export default async function ({ parts }) {
  let [tags, shown] = [[], PAGE];

  async function load() {
    const [listed, { steps }] = await Promise.all([
      api.get("/tags"),
      api.get("/suggestions/steps"),
    ]);
    tags = listed.tags;
    parts.count.textContent = tags.length ? count(tags.length, "tag") : "";
    parts.stepsSection.hidden = !steps.length;
    fill(parts.steps, steps.map(stepRow));
    show();
  }
  function show() {
    const found = matching(tags, parts.find.value);
    const showMore = () => ((shown += PAGE), show());
    fill(parts.tags, found.slice(0, shown).map(tagRow));
    parts.table.hidden = !found.length;
    fill(
      parts.end,
      found.length > shown && h("p.centred", {}, h("button", { onclick: showMore }, "Show more")),
      !tags.length &&
        empty("tag", "No tags yet", "Tag some images, or add the tags that you mean to use."),
      tags.length > 0 &&
        !found.length &&
        empty("search", "No such tag", "Check the spelling, or add it."),
    );
  }
  const thenLoad = (change) => async () => (await change()) && load();

  function tagRow(entry) {
    const { tag, images, suggested } = entry;
    const toReview = {
      href: href("/review", { tag }),
      "aria-label": `Review ${count(suggested, "suggestion")} of ${tag}`,
    };
    return h(
      "tr",
      {},
      h("td.name", {}, h("a", { href: href("/", { tag }) }, tag)),
      h("td.number", {}, number(images)),
      h(
        "td.number",
        {},
        suggested ? h("a", toReview, number(suggested)) : h("span.muted", {}, "–"),
      ),
      h(
        "td.number.write",
        {},
        iconButton(
          "pencil",
          `Rename or merge ${tag}`,
          thenLoad(() => rename(tag, tags)),
        ),
        iconButton(
          "trash",
          `Delete ${tag}`,
          thenLoad(() => remove(entry)),
        ),
      ),
    );
  }
  function stepRow({ step, created, images }) {
    const undo = thenLoad(() => api.delete(`/suggestions/steps/${step}`));
    const text = h(
      "span.grow",
      {},
      count(images, "image"),
      h("span.muted", {}, ` · ${ago(created)}`),
    );
    return h("li", {}, text, h("button.write", { onclick: undo }, "Undo"));
  }

  parts.find.oninput = show;
  parts.declare.onclick = thenLoad(declare);
  fill(parts.end, loading());
  await load();
}

function declare() {
  async function act({ tags }) {
    await api.post("/tags", { tags: tags.value.split("\n").filter((line) => line.trim()) });
  }
  const text = wordsDescriptor
    ? "They are offered as you type, and can be suggested from their names before any image has them."
    : "They are offered as you type, and can be suggested once some images have them.";
  const fields = field("Tags, one a line", { name: "tags", rows: 6 }, "textarea");
  return ask({ title: "Add tags", text, fields, action: "Add", act });
}

async function rename(tag, vocabulary) {
  const fields = field("New name", { name: "to", value: tag });
  completeTags(fields.control, { submit: false });
  let to;
  const act = () => api.post("/tags/rename", { tags: [tag], to });
  const isMerge = () =>
    tagKey(to) !== tagKey(tag) && vocabulary.some((it) => tagKey(it.tag) === tagKey(to));
  async function renameUnlessMerge() {
    to = fields.control.value.trim();
    if (!isMerge()) await act();
  }
  const text = "A name that is already in use merges the two tags.";
  if (
    !(await ask({
      title: `Rename “${tag}”`,
      text,
      fields,
      action: "Rename",
      act: renameUnlessMerge,
    }))
  )
    return false;
  const merging = {
    title: `Merge “${tag}” into “${to}”?`,
    text: "They cannot be told apart again.",
    action: "Merge",
    act,
  };
  return !isMerge() || ask(merging);
}

function remove({ tag, images }) {
  async function act() {
    await api.post("/tags/delete", { tags: [tag] });
    toast(`Deleted the tag “${tag}”`);
  }
  const text = `It comes off ${count(images, "image")}, which cannot be undone. The images stay.`;
  return ask({ title: `Delete the tag “${tag}”?`, text, action: "Delete", danger: true, act });
}
