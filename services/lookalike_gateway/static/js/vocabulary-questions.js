// The dialogs that change the tree of tags.

import { act } from "./actions.js";
import { api, Problem } from "./api.js";
import { completeTags } from "./completion.js";
import { collection, wordsDescriptor } from "./context.js";
import { ask, field } from "./dialog.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { levelsOf, parentKey, sameTag, tagKey } from "./tags.js";

/** @param {string} text */
const linesOf = (text) => text.split("\n").filter((line) => line.trim());

export function toDeclare() {
  const use = wordsDescriptor
    ? "can be suggested from their names before any image has them"
    : "can be suggested once some images have them";
  return ask({
    title: "Add tags",
    text: `They are offered as you type, and ${use}. Write a path as Places|Denmark|Odense.`,
    fields: field("Tags, one a line", { name: "tags", rows: 6 }, "textarea"),
    agree: "Add",
    run: ({ tags }) => api.post("/tags", { tags: linesOf(tags.value) }),
  });
}

export function toImport() {
  return ask({
    title: "Import a keyword list",
    text: "A text file as Lightroom or darktable exports it. Its tags and synonyms join yours.",
    fields: field("Keyword list", { name: "list", type: "file", accept: ".txt,text/plain" }),
    agree: "Import",
    run: async ({ list }) => api.post("/tags/list", { text: await textOf(list.files?.[0]) }),
    done: ({ tags }) => `Declared ${count(tags, "tag")}`,
  });
}

/** @param {File | undefined} file */
async function textOf(file) {
  const bytes = new Uint8Array((await file?.arrayBuffer()) ?? []);
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Problem(`${file?.name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function saveKeywordList() {
  return act({
    what: "export the keyword list",
    async run() {
      const url = URL.createObjectURL(new Blob([(await api.get("/tags/list")).text]));
      h("a", { href: url, download: `${collection.name}-keywords.txt` }).click();
      URL.revokeObjectURL(url);
    },
  });
}

/** @param {string} tag @param {Api["TagCount"][]} vocabulary */
export async function toRename(tag, vocabulary) {
  const fields = field("New name", { name: "to", value: tag });
  completeTags(fields.control, { submit: false });
  const to = () => fields.control.value.trim();
  const isMerge = () => !sameTag(to(), tag) && vocabulary.some((it) => sameTag(it.tag, to()));
  const run = () => api.post("/tags/rename", { tags: [tag], to: to() });
  const agreed = await ask({
    title: `Rename “${tag}”`,
    text: "A name that is already in use merges the two tags. The tags below it follow.",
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

/** @param {string} tag */
export function toMove(tag) {
  const value = levelsOf(tag).slice(0, -1).join("|");
  const fields = field("Below", { name: "under", value, required: false });
  completeTags(fields.control, { submit: false });
  const under = () => fields.control.value.trim() || null;
  return ask({
    title: `Move “${tag}”`,
    text: "Name its new parent, which need not exist yet. Leave it empty for the top.",
    fields,
    agree: "Move",
    run: () => api.post("/tags/move", { tags: [tag], under: under() }),
    done: () => `Moved “${tag}” ${under() ? `below “${under()}”` : "to the top"}`,
  });
}

/** @param {Api["TagCount"]} entry */
export function forSynonyms({ tag, synonyms }) {
  const attributes = { name: "synonyms", rows: 4, required: false };
  return ask({
    title: `Synonyms of “${tag}”`,
    text: "A filter finds the tag by these too.",
    fields: field("Synonyms, one a line", attributes, "textarea", synonyms.join("\n")),
    agree: "Save",
    run: (typed) => api.post("/tags/synonyms", { tag, synonyms: linesOf(typed.synonyms.value) }),
    done: `Saved the synonyms of “${tag}”`,
  });
}

/** @param {Api["TagCount"]} entry @param {Api["TagCount"][]} vocabulary */
export function toDelete({ tag, images }, vocabulary) {
  const isBranch = vocabulary.some((it) => parentKey(it.tag) === tagKey(tag));
  const subject = isBranch ? "It and all the tags below it come" : "It comes";
  return ask({
    title: `Delete the tag “${tag}”?`,
    text: `${subject} off ${count(images, "image")}. The images stay, and you can undo this for 30 days.`,
    agree: "Delete",
    danger: true,
    run: () => api.post("/tags/delete", { tags: [tag] }),
    done: `Deleted the tag “${tag}”`,
  });
}
