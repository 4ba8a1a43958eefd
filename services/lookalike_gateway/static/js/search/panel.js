// The query image, and the ways to search with it.

import { api } from "../api.js";
import { wordsDescriptor } from "../context.js";
import { fill, h, icon, onSubmit } from "../dom.js";
import { go, hrefWith } from "../router.js";
import { modeChoices, thumbnail } from "../widgets.js";
import { cropper } from "./cropper.js";

/** @param {Page} page @param {import("./query.js").Search} search @param {File} [file] */
export async function showPanel({ parts, signal }, search, file) {
  parts.panel.hidden = false;
  const keepWords = (/** @type {string} */ by) => (by === wordsDescriptor ? {} : { q: null });
  fill(parts.modes, h("h2", {}, "Alike in"), modeChoices(search.descriptor, keepWords));
  parts.copies.checked = search.copies;
  parts.copies.onchange = () => go(hrefWith({ copies: parts.copies.checked }));
  parts.addWords.hidden = !wordsDescriptor;
  parts.addWords.elements.words.value = search.words ?? "";
  onSubmit(parts.addWords, ({ words }) =>
    go(hrefWith({ q: words.value.trim(), by: wordsDescriptor, looser: null })),
  );
  parts.uncrop.hidden = !search.crop;
  parts.cropHint.hidden = Boolean(search.crop);
  parts.uncrop.onclick = () => go(hrefWith({ crop: null }));

  const subject = await (file ? localPicture(file, signal) : storedPicture(search.like ?? ""));
  if (subject) {
    fill(
      parts.subject,
      cropper(subject.picture, subject.ratio, search.crop, (crop) =>
        go(hrefWith({ crop: crop.join() })),
      ),
    );
  } else {
    fill(parts.subject, h("div.unshown", {}, icon("image"), h("span.name", {}, file?.name)));
    parts.cropHint.textContent =
      "This browser cannot show the file. Import it to search for a part.";
  }
}

/** @param {string} id */
async function storedPicture(id) {
  const image = await api.get(`/images/${encodeURIComponent(id)}`);
  return { picture: thumbnail(image, image.name), ratio: image.width / image.height };
}

/** @param {File} file @param {AbortSignal} signal */
async function localPicture(file, signal) {
  const picture = h("img", { src: URL.createObjectURL(file), alt: file.name, draggable: "false" });
  signal.addEventListener("abort", () => URL.revokeObjectURL(picture.src));
  return picture.decode().then(
    () => ({ picture, ratio: picture.naturalWidth / picture.naturalHeight }),
    () => null,
  );
}
