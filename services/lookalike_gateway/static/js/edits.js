// The actions on images.

import { act } from "./actions.js";
import { api } from "./api.js";
import { completeTags } from "./completion.js";
import { limits } from "./context.js";
import { ask, field } from "./dialog.js";
import { baseName, count } from "./format.js";
import { typedTags } from "./tags.js";

/** @param {{ id: string }[]} images */
export const idsOf = (images) => images.map(({ id }) => id);

/** One image by its name, several by their number. @param {Image[]} images */
export const nameOf = (images) =>
  images.length === 1 ? baseName(images[0].name) : count(images.length, "image");

/** Some may have needed no change, or have been deleted elsewhere.
 * @param {Image[]} images @param {{ images: number }} answer */
const nameOfChanged = (images, answer) =>
  answer.images === images.length ? nameOf(images) : count(answer.images, "image");

/** Sends as many requests as the ids need, and adds their answers up.
 * @param {string[]} ids @param {(some: string[]) => Promise<{ images: number, step?: string | null }>} send */
export async function inPages(ids, send) {
  const sum = { images: 0, steps: /** @type {string[]} */ ([]) };
  for (let at = 0; at < ids.length; at += limits.pageSize) {
    const { images, step } = await send(ids.slice(at, at + limits.pageSize));
    sum.images += images;
    if (step) sum.steps.push(step);
  }
  return sum;
}

/** The request of an action that makes the same edit to each image.
 * @param {string[]} ids @param {Partial<Api["Edit"]>} change */
export const sendEdit = (ids, change) =>
  inPages(ids, (some) =>
    api.patch("/images", { edits: some.map((id) => ({ id, ...change })), undoable: true }),
  );

/** @param {Image[]} images @param {Partial<Api["Edit"]>} change
 * @param {{ what: string, done?: (changed: string) => string, leaving?: string[] }} telling */
export function edit(images, change, telling) {
  const ids = idsOf(images);
  return act({
    ...telling,
    busy: ids,
    run: () => sendEdit(ids, change),
    done: (answer) => telling.done?.(nameOfChanged(images, answer)) ?? "",
  });
}

/** @param {Image[]} images */
export function askToDelete(images) {
  const [ids, name] = [idsOf(images), nameOf(images)];
  return ask({
    title: `Delete ${name}?`,
    text: "You can restore it from the trash for 30 days. No file in a watched folder is touched.",
    agree: "Delete",
    danger: true,
    leaving: ids,
    run: () => inPages(ids, (some) => api.post("/delete", { ids: some })),
    done: (answer) => `Deleted ${nameOfChanged(images, answer)}`,
  });
}

/** @param {Image[]} images */
export function askToTag(images) {
  const [ids, name] = [idsOf(images), nameOf(images)];
  const input = field("Tags, separated by commas", { name: "tags" });
  completeTags(input.control, { submit: false });
  return ask({
    title: `Tag ${name}`,
    fields: input,
    agree: "Add",
    busy: ids,
    run: async ({ tags }) => sendEdit(ids, { add_tags: await typedTags(tags.value) }),
    done: (answer) => `Tagged ${nameOfChanged(images, answer)} “${input.control.value.trim()}”`,
  });
}
