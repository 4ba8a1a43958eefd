// Small pieces that several pages share.

import { imageUrl } from "./api.js";
import { collection } from "./context.js";
import { h, iconButton, patch } from "./dom.js";
import { modeName } from "./format.js";
import { failure, loading } from "./notices.js";
import { hrefWith } from "./router.js";
import { draw } from "./store/drawing.js";

/** @param {{ id: string, collection?: string, version?: number }} image */
export function thumbnail(image, alt = "") {
  return h("img", {
    key: image.id,
    loading: "lazy",
    decoding: "async",
    draggable: "false",
    alt,
    src: imageUrl(image),
  });
}

/** @param {Child} content @param {string} removeLabel @param {() => unknown} remove */
export function chip(content, removeLabel, remove, classes = "") {
  return h(
    "li.chip",
    { key: removeLabel },
    content,
    iconButton("close", removeLabel, remove, classes),
  );
}

/** An item of a `ul.rows`.
 * @param {string} key @param {Child} title @param {Child[]} facts @param {Child[]} controls */
export function row(key, title, facts, ...controls) {
  const note = facts.filter(Boolean).flatMap((fact, at) => [at > 0 && " · ", fact]);
  const text = h("span.grow.name", {}, h("strong", {}, title), h("span.muted.note", {}, note));
  return h("li", { key }, text, controls);
}

/** @param {string} label @param {string} url @param {boolean} current */
export function choice(label, url, current) {
  return h(
    "a",
    { href: url, id: `choice-${label.replaceAll(" ", "-")}`, "aria-current": current && "true" },
    label,
  );
}

/** @param {string} current @param {(descriptor: string) => object} changesFor */
export function modeChoices(current, changesFor = () => ({})) {
  return collection.descriptors.map((by) =>
    choice(modeName(by), hrefWith({ by, ...changesFor(by) }), by === current),
  );
}

/**
 * Draws the end of a list: a spinner, a failure, or `nothing()` if the list is empty.
 * More is loaded whenever it nears the screen.
 * @param {Page} page @param {import("./store/list.js").List<any>} list @param {HTMLElement} end
 * @param {() => Child} nothing
 */
export function listEnd(page, list, end, nothing) {
  const isNear = () => end.isConnected && end.getBoundingClientRect().top < 2.5 * innerHeight;
  const grow = () => list.answer && !list.done && !list.error && isNear() && list.more();
  for (const type of ["scroll", "resize"]) addEventListener(type, grow, page);
  draw(page, () => {
    const { error, done, items } = list;
    if (error && !done)
      patch(
        end,
        failure(error, () => list.reload()),
      );
    else patch(end, done ? !items.length && nothing() : loading());
    if (!page.signal.aborted) requestAnimationFrame(grow);
  });
}
