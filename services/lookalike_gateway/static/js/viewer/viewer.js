// One image, large, over whatever page is open. The address names it in `image`.

import { api, imageUrl } from "../api.js";
import { byId, isTyping, partsOf, say } from "../dom.js";
import { askToDelete } from "../edits.js";
import { toast } from "../notices.js";
import { closeImage, href, openId, openImage, router } from "../router.js";
import { app, draw } from "../store/drawing.js";
import { current } from "../store/images.js";
import { Live } from "../store/live.js";
import { showDetails } from "./details.js";
import { showPicture } from "./stage.js";
import { connectZoom } from "./zoom.js";

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("viewer"));
const parts = partsOf(dialog);
/** @type {string | null} */
let shownId = null;
let leave = new AbortController();
/** The page's list when it last held the image, which may have left it since. @type {Image[]} */
let order = [];

const listed = () => router.page?.gallery?.list.items ?? [];

export function connectViewer() {
  const zoom = connectZoom(parts, step);
  draw(app, () => {
    const [id, last] = [openId(), shownId];
    if (id === last) return;
    leave.abort();
    [shownId, leave, order] = [id, new AbortController(), []];
    zoom.reset();
    if (id) show(id, leave);
    else hide(last ?? undefined);
  });
  parts.close.onclick = closeImage;
  parts.previous.onclick = () => step(-1);
  parts.next.onclick = () => step(1);
  dialog.oncancel = (event) => event.preventDefault();
  dialog.onclose = () => shownId && !dialog.open && closeImage(); // a browser may close it regardless
  /** @type {Record<string, () => unknown>} */
  const keys = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), ...zoom.keys };
  addEventListener("keydown", (event) => {
    if (!dialog.open || event.defaultPrevented || document.querySelector("dialog.question")) return;
    const isPlain = !(isTyping(event) || event.altKey || event.metaKey || event.ctrlKey);
    if (event.key === "Escape") closeImage();
    else if (isPlain && event.key in keys) keys[event.key]();
    else return;
    event.preventDefault();
  });
}

/** @param {string} id @param {Scope} scope */
function show(id, scope) {
  const stored = new Live(scope, () => api.get(`/images/${encodeURIComponent(id)}`));
  /** As it was last known. @type {Image | undefined} */
  let image;
  /** @type {((image: Image) => void) | undefined} */
  let showRecord;

  draw(scope, () => {
    const inList = listed().find((it) => it.id === id);
    if (inList) order = listed();
    const known =
      inList || stored.value ? /** @type {Image} */ ({ ...inList, ...stored.value }) : image;
    if (!known) return stored.error && (toast(stored.error.message, { bad: true }), closeImage());
    const now = current(known);
    if (image?.version !== (now ?? known).version) showPicture(scope, parts, now ?? known);
    image = now ?? known;
    if (!showRecord) {
      showRecord = showDetails(scope, parts, id);
      open();
    }
    // One that was deleted elsewhere stays, or what is being typed would go to the next.
    const isGone = !now || stored.error?.status === 404;
    dialog.classList.toggle("read-only", isGone);
    say(parts.gone, isGone && "This image has been deleted, or its file is missing.");
    showRecord(image);
    showSteps();
  });
  parts.similar.href = href("/", { like: id });
  parts.copies.href = href("/", { like: id, copies: true });
  parts.download.href = imageUrl({ id }, "original");
  parts.remove.onclick = async () => {
    if (!image || !(await askToDelete([image])) || scope.signal.aborted) return;
    if (!step(1) && !step(-1)) closeImage();
  };
}

function showSteps() {
  parts.previous.hidden = !beside(-1);
  parts.next.hidden = !beside(1);
  const list = router.page?.gallery?.list;
  const isNearEnd = list?.items.slice(-5).some(({ id }) => id === shownId);
  if (list && isNearEnd && !list.done && !list.error) list.more();
}

function open() {
  if (dialog.open) return;
  dialog.append(byId("stale"), byId("toasts")); // all that is outside a modal dialog is out of reach
  dialog.showModal();
  dialog.focus();
}

/** @param {string} [lastId] */
function hide(lastId) {
  if (!dialog.open) return;
  document.body.append(byId("stale"), byId("toasts"));
  dialog.close();
  router.page?.gallery?.focus(lastId);
}

/** @param {number} direction */
function beside(direction) {
  const at = order.findIndex(({ id }) => id === shownId);
  const onward = direction > 0 ? order.slice(at + 1) : order.slice(0, Math.max(at, 0)).reverse();
  return onward.find(({ id }) => listed().some((it) => it.id === id));
}

/** Gives whether there was an image to step to. @param {number} direction */
function step(direction) {
  const next = beside(direction);
  if (next) openImage(next.id);
  return Boolean(next);
}
