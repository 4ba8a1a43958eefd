// Comparing and finding tags.

/** As near as a browser comes to the service's caseless match. */
export const tagKey = (tag) =>
  tag.trim().normalize("NFD").toUpperCase().toLowerCase().normalize("NFC");

export const hasTag = (tags, tag) => tags.some((other) => tagKey(other) === tagKey(tag));

/** The tags that a person gave, not those accepted by confidence. */
export const ownTags = (image) => image.tags.filter((tag) => !image.bulk_tags.includes(tag));

/** The entries whose tag holds `text`; those that start with it come first. */
export function matching(entries, text) {
  const wanted = tagKey(text);
  if (!wanted) return entries;
  const found = entries.filter(({ tag }) => tagKey(tag).includes(wanted));
  const later = ({ tag }) => Number(!tagKey(tag).startsWith(wanted));
  return found.sort((one, other) => later(one) - later(other));
}
