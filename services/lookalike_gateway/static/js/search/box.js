// The box at the top: words, or an image that is chosen or pasted.

import { Problem } from "../api.js";
import { completeTags } from "../completion.js";
import { limits, wordsDescriptor } from "../context.js";
import { around, byId, onSubmit, partsOf } from "../dom.js";
import { bytes } from "../format.js";
import { go, href, router } from "../router.js";
import { app, draw } from "../store/drawing.js";
import { filterInAddress } from "./filter.js";
import { keepImage } from "./kept-images.js";
import { readSearch } from "./query.js";

/** @param {File} file */
export async function searchWithFile(file) {
  if (file.size > limits.fileBytes)
    throw new Problem(`${file.name} is larger than ${bytes(limits.fileBytes)}.`);
  await go(href("/", { file: await keepImage(file) }));
}

export function connectSearchBox() {
  const form = byId("search");
  const { words, choose, file } = partsOf(form);
  if (!wordsDescriptor) completeTags(words);
  if (words.clientWidth < 300) words.placeholder = wordsDescriptor ? "Search" : "Search by tag";
  onSubmit(form, () => {
    const kept = location.pathname === "/" && filterInAddress(new URLSearchParams(location.search));
    return go(href("/", { ...kept, [wordsDescriptor ? "q" : "tag"]: words.value.trim() }));
  });

  choose.onclick = () => file.click();
  file.onchange = () => {
    const chosen = file.files?.[0];
    file.value = "";
    return chosen && searchWithFile(chosen);
  };
  addEventListener("paste", (event) => {
    const { clipboardData } = event;
    // Office programs put a picture of copied text on the clipboard too.
    const asText = around(event, "input, textarea") && clipboardData?.types.includes("text/plain");
    if (clipboardData?.files.length && !asText) searchWithFile(clipboardData.files[0]);
  });

  let [shown, page] = ["", /** @type {Page | null} */ (null)];
  draw(app, () => {
    if (page === router.page) return;
    page = router.page;
    const search = readSearch(new URLSearchParams(location.search));
    const now = (!search.hasImage && search.words) || "";
    if (now !== shown || document.activeElement !== words) words.value = now;
    shown = now;
  });
}
