// Every change to images goes through here, so that all that show them can follow.

import { api, apiOf } from "./api.js";
import { completeTags } from "./completion.js";
import { collection, limits } from "./context.js";
import { ask, field } from "./dialog.js";
import { baseName, count } from "./format.js";
import { toast } from "./notices.js";
import { hasTag } from "./tags.js";

/** Fires `edited` with the new records, and `deleted` with ids. */
export const changes = new EventTarget();

let latest = Promise.resolve();

/** Runs `change` on each page of `items`, after all earlier changes. */
function inTurn(items, change) {
  const done = latest.then(async () => {
    for (let at = 0; at < items.length; at += limits.pageSize)
      await change(items.slice(at, at + limits.pageSize));
  });
  latest = done.catch(() => {});
  return done;
}

/** Reads a page at a moment when no change is shifting the offsets. */
export async function undisturbed(read) {
  for (;;) {
    const before = latest;
    await before;
    const answer = await read();
    if (latest === before) return answer;
  }
}

export function edit(edits) {
  return inTurn(edits, async (page) => {
    await api.patch("/images", { edits: page });
    const { images } = await api.read("/lookup", { ids: page.map(({ id }) => id) });
    changes.dispatchEvent(new CustomEvent("edited", { detail: images }));
  });
}

export const editAll = (images, change) => edit(images.map(({ id }) => ({ id, ...change })));

export function remove(images, from = collection.name) {
  return inTurn(images, async (page) => {
    const ids = page.map(({ id }) => id);
    await apiOf(from).post("/delete", { ids });
    if (from === collection.name)
      changes.dispatchEvent(new CustomEvent("deleted", { detail: ids }));
  });
}

export async function askToDelete(images) {
  const what = images.length === 1 ? baseName(images[0].name) : count(images.length, "image");
  const done = await ask({
    title: `Delete ${what}?`,
    text: "This removes the original and its tags from Lookalike, and cannot be undone.",
    action: "Delete",
    danger: true,
    act: () => remove(images),
  });
  if (done) toast(`Deleted ${what}`);
  return done;
}

export function askToTag(images) {
  const input = field("Tag", { name: "tag" });
  completeTags(input.lastChild, { submit: false });
  async function act(fields) {
    const tag = fields.tag.value.trim();
    const lacking = images.filter((image) => !hasTag(image.tags, tag));
    const undoing = lacking.map(({ id, rejected_tags }) => ({
      id,
      [hasTag(rejected_tags, tag) ? "reject_tags" : "remove_tags"]: [tag],
    }));
    await editAll(images, { add_tags: [tag] });
    toast(`Tagged ${count(images.length, "image")} “${tag}”`, { undo: () => edit(undoing) });
  }
  return ask({
    title: `Tag ${count(images.length, "image")}`,
    fields: input,
    action: "Add the tag",
    act,
  });
}
