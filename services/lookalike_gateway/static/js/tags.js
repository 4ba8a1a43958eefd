// Comparing, finding and typing tags.

import { api } from "./api.js";

/** The names along a tag's path. @param {string} tag */
export function levelsOf(tag) {
  const names = tag
    .split("|")
    .map((name) => name.trim())
    .filter(Boolean);
  return names.length ? names : [tag.trim()];
}

/** As near as a browser comes to the service's caseless match. @param {string} tag */
export const tagKey = (tag) =>
  levelsOf(tag).join("|").normalize("NFD").toUpperCase().toLowerCase().normalize("NFC");

/** Empty for a tag at the top. @param {string} tag */
export const parentKey = (tag) => levelsOf(tagKey(tag)).slice(0, -1).join("|");

/** @param {string} one @param {string} other */
export const sameTag = (one, other) => tagKey(one) === tagKey(other);

/** @param {string[]} tags @param {string} tag */
export const hasTag = (tags, tag) => tags.some((other) => sameTag(other, tag));

/** The entries whose tag or synonyms hold `text`; those whose own name starts with it come first.
 * @template {{ tag: string, synonyms: string[] }} T @param {T[]} entries @param {string} text */
export function matching(entries, text) {
  if (!text.trim()) return entries;
  const wanted = tagKey(text);
  const found = entries.filter(({ tag, synonyms }) =>
    [tag, ...synonyms].some((name) => tagKey(name).includes(wanted)),
  );
  const later = (/** @type {T} */ { tag }) =>
    Number(!levelsOf(tagKey(tag)).at(-1)?.startsWith(wanted));
  return found.sort((one, other) => later(one) - later(other));
}

/**
 * Semicolons separate tags if there are any, and else commas. A tag that is known is never split,
 * and keeps the spelling that it has.
 * @param {string} text
 */
export async function typedTags(text) {
  if (!text.trim()) return [];
  const known = new Map((await api.get("/tags")).tags.map(({ tag }) => [tagKey(tag), tag]));
  const parts = known.has(tagKey(text)) ? [text] : text.split(text.includes(";") ? ";" : ",");
  return parts.map((part) => known.get(tagKey(part)) ?? part.trim()).filter(Boolean);
}
