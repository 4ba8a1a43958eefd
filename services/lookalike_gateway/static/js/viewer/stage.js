// The viewer's picture: the thumbnail at once, the preview over it, and the original once zoomed.

import { imageUrl } from "../api.js";
import { cover, fill, h } from "../dom.js";
import { toast } from "../notices.js";
import { thumbnail } from "../widgets.js";

/** A preview costs a decode, so one that is skipped past is not fetched. */
export const DWELL_MILLISECONDS = 120;
const SHOWN_BY_BROWSERS = /^image\/(jpeg|png|webp|avif)$/;

/** @param {Scope} scope @param {Parts} parts @param {Image} image */
export function showPicture({ signal }, { frame }, image) {
  const layer = () =>
    h("img.waiting", {
      alt: "",
      draggable: "false",
      onload: ({ currentTarget }) => currentTarget.removeAttribute("class"),
    });
  const [preview, original] = [layer(), layer()];
  preview.onerror = () =>
    signal.aborted || toast("The large preview could not be loaded.", { bad: true });
  setTimeout(
    () => signal.aborted || (preview.src = imageUrl(image, "preview")),
    DWELL_MILLISECONDS,
  );
  const sharpen = () =>
    SHOWN_BY_BROWSERS.test(image.media_type) && (original.src = imageUrl(image, "original"));
  frame.addEventListener("zoomed", sharpen, { signal, once: true });

  const ratio = image.width / image.height || 1;
  frame.style.setProperty("--ratio", String(ratio));
  frame.style.setProperty("--widest", `${Math.max(2 * image.width, 640 * Math.min(ratio, 1))}px`);
  const region = image.match && cover(h("span.region"), image.match.region);
  fill(frame, thumbnail(image, image.name), preview, original, region);
}
