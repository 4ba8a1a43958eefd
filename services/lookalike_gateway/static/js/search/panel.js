// The query image, and the ways to search with it.

import { api } from "../api.js";
import { wordsDescriptor } from "../context.js";
import { fill, h, icon, onSubmit } from "../dom.js";
import { go, hrefWith } from "../router.js";
import { modeChoices, thumbnail } from "../widgets.js";
import { cropper } from "./cropper.js";

export async function showPanel({ parts, signal }, search, file) {
  parts.panel.hidden = false;
  fill(parts.modes, h("h2", {}, "Alike in"), modeChoices(search.descriptor, { q: null }));
  parts.copies.checked = search.copies;
  parts.copies.onchange = () => go(hrefWith({ copies: parts.copies.checked }));
  parts.addWords.hidden = !wordsDescriptor;
  parts.addWords.elements.words.value = search.words ?? "";
  onSubmit(parts.addWords, ({ words }) =>
    go(hrefWith({ q: words.value.trim(), by: wordsDescriptor })),
  );
  parts.uncrop.hidden = !search.crop;
  parts.cropHint.hidden = Boolean(search.crop);
  parts.uncrop.onclick = () => go(hrefWith({ crop: null }));

  const subject = await (file ? localPicture(file, signal) : storedPicture(search.like));
  if (subject) {
    fill(
      parts.subject,
      cropper(...subject, search.crop, (crop) => go(hrefWith({ crop: crop.join() }))),
    );
  } else {
    fill(parts.subject, h("div.unshown", {}, icon("image"), h("span.name", {}, file.name)));
    parts.cropHint.textContent =
      "This browser cannot show the file. Import it to search for a part.";
  }
}

async function storedPicture(id) {
  const image = await api.get(`/images/${encodeURIComponent(id)}`);
  return [thumbnail(image, image.name), image.width / image.height];
}

async function localPicture(file, signal) {
  const picture = h("img", { src: URL.createObjectURL(file), alt: file.name, draggable: "false" });
  signal.addEventListener("abort", () => URL.revokeObjectURL(picture.src));
  return picture.decode().then(
    () => [picture, picture.naturalWidth / picture.naturalHeight],
    () => null,
  );
}
