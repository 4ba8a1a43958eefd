// Comparing, finding and typing tags.

import { api } from "./api.js";

/** As near as a browser comes to the service's caseless match. @param {string} tag */
export const tagKey = (tag) =>
  tag.trim().normalize("NFD").toUpperCase().toLowerCase().normalize("NFC");

/** @param {string} one @param {string} other */
export const sameTag = (one, other) => tagKey(one) === tagKey(other);

/** @param {string[]} tags @param {string} tag */
export const hasTag = (tags, tag) => tags.some((other) => sameTag(other, tag));

/** The entries whose tag holds `text`; those that start with it come first.
 * @template {{ tag: string }} T @param {T[]} entries @param {string} text */
export function matching(entries, text) {
  const wanted = tagKey(text);
  if (!wanted) return entries;
  const found = entries.filter(({ tag }) => tagKey(tag).includes(wanted));
  const later = (/** @type {T} */ { tag }) => Number(!tagKey(tag).startsWith(wanted));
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
