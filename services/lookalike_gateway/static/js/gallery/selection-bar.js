// What can be done with the selected images.

import { limits } from "../context.js";
import { h, icon, iconButton, isShortcut } from "../dom.js";
import { askToDelete, askToTag } from "../edits.js";
import { number } from "../format.js";
import { go, href } from "../router.js";
import { checkedMarks } from "../search/query.js";
import { watch } from "./feed.js";

const MOST_SELECTED = 10_000;

/** All of a list of known length. Otherwise, and in a review, only what the user has seen. */
export async function selectAll(gallery) {
  const { feed, selection, options } = gallery;
  const whole = feed.total <= MOST_SELECTED && !options.picking;
  while (whole && !feed.done) await feed.more(limits.pageSize);
  selection.add(whole ? feed.images : gallery.seen);
}

export function barButton(symbol, label, onclick, classes = ".quiet") {
  return h(
    `button${classes}`,
    { onclick, "aria-label": label },
    icon(symbol),
    h("span", {}, label),
  );
}

export function selectionBar(page, buttons = usualButtons(page.gallery)) {
  const { gallery, signal } = page;
  const { selection } = gallery;
  const size = h("strong", { role: "status" });
  const clear = iconButton("close", "Clear the selection", () => selection.clear());
  const bar = h(
    "div.selection-bar",
    { role: "group", "aria-label": "Selection", hidden: true },
    clear,
    size,
    buttons,
  );
  page.root.append(bar);

  function show() {
    const { length } = selection.images;
    bar.hidden = !length;
    size.textContent = `${number(length)} selected`;
  }
  function onKey(event) {
    if (!isShortcut(event)) return;
    if (event.key === "Escape") selection.clear();
    if (event.key === "a" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      selectAll(gallery);
    }
  }
  selection.addEventListener("change", show);
  watch(page, show);
  addEventListener("keydown", onKey, { signal });
}

function usualButtons({ selection }) {
  const onSelection = (ask) => async () => (await ask(selection.images)) && selection.clear();
  async function findSimilar() {
    const [like, ...more] = selection.images.map(({ id }) => id);
    go(href("/", { like, ...checkedMarks(more, []) }));
  }
  return [
    barButton("tag", "Tag", onSelection(askToTag), ".quiet.write"),
    barButton("similar", "More like these", findSimilar),
    barButton("trash", "Delete", onSelection(askToDelete), ".quiet.write"),
  ];
}
