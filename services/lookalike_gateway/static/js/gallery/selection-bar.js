// What can be done with the selected images.

import { limits } from "../context.js";
import { h, icon, iconButton, isShortcut, patch } from "../dom.js";
import { askToDelete, askToTag, idsOf } from "../edits.js";
import { number } from "../format.js";
import { go, href } from "../router.js";
import { checkedMarks } from "../search/query.js";
import { draw } from "../store/drawing.js";

/** @import { Gallery } from "./gallery.js" */

const MOST_SELECTED = 10_000;

/** All of a list of known length. Otherwise, and in a review, only what the user has seen.
 * @param {Gallery} gallery */
export async function selectAll(gallery, unseenToo = !gallery.options.picking) {
  const { list, selection } = gallery;
  const whole = (list.total ?? Infinity) <= MOST_SELECTED && unseenToo;
  while (whole && !list.done && !list.error) await list.more(limits.pageSize);
  selection.add(whole ? list.items : gallery.seen);
}

/** @param {string} symbol @param {string} label @param {() => unknown} onclick */
export function barButton(symbol, label, onclick, classes = ".quiet") {
  return h(
    `button${classes}`,
    { onclick, "aria-label": label },
    icon(symbol),
    h("span", {}, label),
  );
}

/** @param {Page} page @param {Gallery} gallery @param {Child} buttons */
export function selectionBar(page, gallery, buttons = usualButtons(gallery)) {
  const { selection } = gallery;
  const size = h("strong", { role: "status" });
  const clear = iconButton("close", "Clear the selection", () => selection.clear());
  const bar = h(
    "div.selection-bar",
    { role: "group", "aria-label": "Selection" },
    clear,
    size,
    buttons,
  );
  page.root.append(bar);

  draw(page, () => {
    const { length } = selection.images;
    if (!length && bar.contains(document.activeElement)) gallery.focus();
    bar.hidden = !length;
    patch(size, `${number(length)} selected`);
  });
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (!isShortcut(event) || event.defaultPrevented) return;
    if (event.key === "Escape") selection.clear();
    if (event.key === "a" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      selectAll(gallery);
    }
  }
  addEventListener("keydown", onKey, page);
}

/** @param {Gallery} gallery */
function usualButtons(gallery) {
  const { selection } = gallery;
  /** @param {(images: Image[]) => Promise<boolean>} ask */
  const onSelection = (ask) => async () => {
    if (!(await ask(selection.images))) return;
    selection.clear();
    gallery.focus();
  };
  async function findSimilar() {
    const [like, ...more] = idsOf(selection.images);
    go(href("/", { like, ...checkedMarks(more, []) }));
  }
  return [
    barButton("tag", "Tag", onSelection(askToTag), ".quiet.write"),
    barButton("similar", "More like these", findSimilar),
    barButton("trash", "Delete", onSelection(askToDelete), ".quiet.write"),
  ];
}
