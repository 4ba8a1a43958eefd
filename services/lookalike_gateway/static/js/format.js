// Numbers, times and descriptors in plain words.

/** @type {Record<string, string>} */
const MODES = {
  semantic: "Content",
  classic: "Colour",
  haar: "Texture",
  "haar-color": "Colour and texture",
};
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const SPANS = { day: 86_400, hour: 3_600, minute: 60 };

/** @param {string} descriptor */
export const modeName = (descriptor) => MODES[descriptor] ?? descriptor;
/** @param {number} value */
export const number = (value) => value.toLocaleString("en");
/** @param {number} value @param {string} noun */
export const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;
/** @param {number} fraction */
export const percent = (fraction) => `${Math.round(100 * fraction)}%`;
/** @param {Image} image */
export const resolution = (image) => `${image.width} × ${image.height}`;
/** @param {Image} image */
export const fileType = (image) =>
  image.media_type.replace("x-dcraw", "raw").split("/")[1].toUpperCase();
/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
/** @param {number} seconds Unix time */
export const date = (seconds) =>
  new Date(1000 * seconds).toLocaleDateString(undefined, { dateStyle: "medium" });

/** @param {string} text a date that starts with its year and month */
export const monthName = (text) => MONTHS[Number(text.slice(5, 7)) - 1] ?? "";

/** A wall clock's date has no time zone, so it never goes through a `Date`.
 * @param {string} text such as 2012, 2012-05 or 2012-05-17 */
export function partialDate(text) {
  const [, year, month, day] = text.match(/^(\d{4})(?:-(0[1-9]|1[0-2])(?:-(\d\d))?)?$/) ?? [];
  return year ? [Number(day), month && monthName(text), year].filter(Boolean).join(" ") : text;
}

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 4);
  const value = size / 1000 ** power;
  return `${value.toFixed(power && value < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** In its largest unit. Undefined under a minute. @param {number} seconds */
export function duration(seconds) {
  const found = Object.entries(SPANS).find(([, length]) => seconds >= length);
  return found && count(Math.floor(seconds / found[1]), found[0]);
}

/** @param {number} seconds Unix time */
export function ago(seconds) {
  const passed = duration(Date.now() / 1000 - seconds);
  return passed ? `${passed} ago` : "just now";
}
