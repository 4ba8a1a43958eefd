// One image, large, over whatever page is open. The address names it in `image`.

import { api, imageUrl } from "../api.js";
import { isTyping, partsOf } from "../dom.js";
import { askToDelete, changes } from "../edits.js";
import { toast } from "../notices.js";
import { closeImage, href, openImage, router } from "../router.js";
import { connectDetails, showDetails } from "./details.js";
import { connectStage, showPicture } from "./stage.js";

const dialog = document.getElementById("viewer");
const parts = partsOf(dialog);
let image = null;
let place = -1; // in the page's feed; it outlasts the image's leaving the feed

const wantedId = () => new URLSearchParams(location.search).get("image");
const listed = () => router.page.feed?.images ?? [];

export function connectViewer() {
  router.addEventListener("navigated", follow);
  changes.addEventListener("edited", ({ detail }) => {
    const record = image && detail.find(({ id }) => id === image.id);
    if (record) showDetails(parts, (image = { ...image, ...record }));
  });
  connectDetails(parts, () => image);
  connectStage(parts, step);
  parts.close.onclick = closeImage;
  parts.previous.onclick = () => step(-1);
  parts.next.onclick = () => step(1);
  parts.remove.onclick = remove;
  dialog.oncancel = (event) => event.preventDefault();
  dialog.onclose = () => image && !dialog.open && closeImage(); // a browser may close it regardless
  addEventListener("keydown", (event) => {
    if (!image || event.defaultPrevented || document.querySelector("dialog.question")) return;
    if (event.key === "Escape") closeImage();
    else if (isTyping(event) || event.altKey || event.metaKey) return;
    else if (event.key === "ArrowLeft") step(-1);
    else if (event.key === "ArrowRight") step(1);
    else return;
    event.preventDefault();
  });
}

async function follow() {
  const id = wantedId();
  if (!id) return hide();
  if (id === image?.id) return;
  try {
    const found =
      listed().find((it) => it.id === id) ?? (await api.get(`/images/${encodeURIComponent(id)}`));
    if (id === wantedId()) show(found);
  } catch (error) {
    hide();
    closeImage();
    toast(error.message, { bad: true });
  }
}

function show(found) {
  image = found;
  place = listed().findIndex(({ id }) => id === image.id);
  showPicture(parts, image);
  showDetails(parts, image);
  parts.similar.href = href("/", { like: image.id });
  parts.copies.href = href("/", { like: image.id, copies: true });
  parts.download.href = imageUrl(image, "original");
  const showSteps = () => {
    parts.previous.hidden = !beside(-1);
    parts.next.hidden = !beside(1);
  };
  showSteps();
  if (!dialog.open) {
    dialog.showModal();
    dialog.focus();
  }
  const { feed } = router.page;
  if (place >= 0 && place > listed().length - 5 && !feed.done)
    feed.more().then(() => image && showSteps());
}

function hide() {
  if (!image) return;
  const index = listed().findIndex(({ id }) => id === image.id);
  image = null;
  dialog.close();
  if (index >= 0) router.page.gallery?.focus(index);
}

function beside(direction) {
  if (place < 0) return undefined;
  const hasLeft = listed()[place]?.id !== image.id;
  return listed()[place + (hasLeft && direction > 0 ? 0 : direction)];
}

function step(direction) {
  const next = beside(direction);
  if (next) openImage(next.id);
}

async function remove() {
  if (!(await askToDelete([image]))) return;
  const next = beside(1) ?? beside(-1);
  if (next) openImage(next.id);
  else closeImage();
}
