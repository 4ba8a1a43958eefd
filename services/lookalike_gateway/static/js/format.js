// Numbers, times and descriptors in plain words.

const MODES = {
  semantic: "Content",
  classic: "Colour",
  haar: "Texture",
  "haar-color": "Colour and texture",
};
const SPANS = { day: 86_400, hour: 3_600, minute: 60 };

export const modeName = (descriptor) => MODES[descriptor] ?? descriptor;
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;
export const percent = (fraction) => `${Math.round(100 * fraction)}%`;
export const resolution = (image) => `${image.width} × ${image.height}`;
export const fileType = (image) =>
  image.media_type.replace("x-dcraw", "raw").split("/")[1].toUpperCase();
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
export const date = (seconds) =>
  new Date(1000 * seconds).toLocaleDateString(undefined, { dateStyle: "medium" });

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 4);
  const value = size / 1000 ** power;
  return `${value.toFixed(power && value < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function ago(seconds) {
  const passed = Date.now() / 1000 - seconds;
  const [unit, span] = Object.entries(SPANS).find(([, length]) => passed >= length) ?? [];
  return unit ? `${count(Math.floor(passed / span), unit)} ago` : "just now";
}
