// Small pieces that several pages share.

import { imageUrl } from "./api.js";
import { collection, mayWrite } from "./context.js";
import { h, icon, iconButton } from "./dom.js";
import { modeName } from "./format.js";
import { empty, failure, loading } from "./notices.js";
import { href, hrefWith } from "./router.js";

export function thumbnail(image, alt = "") {
  return h("img", {
    loading: "lazy",
    decoding: "async",
    draggable: "false",
    alt,
    src: imageUrl(image),
  });
}

export function chip(content, removeLabel, remove, classes = "") {
  return h("li.chip", {}, content, iconButton("close", removeLabel, remove, classes));
}

export function choice(label, url, current) {
  return h(
    "a",
    { href: url, id: `choice-${label.replaceAll(" ", "-")}`, "aria-current": current && "true" },
    label,
  );
}

export function modeChoices(current, changes = {}) {
  return collection.descriptors.map((by) =>
    choice(modeName(by), hrefWith({ by, ...changes }), by === current),
  );
}

export function noImages() {
  const text = mayWrite
    ? "Import a folder to begin. Then search it by example, tag a few images, and review the tags suggested for the rest."
    : "This key is read-only, so it cannot import any.";
  const start = h(
    "a.button.primary.write",
    { href: href("/import") },
    icon("upload"),
    "Import images",
  );
  return empty("image", "No images here yet", text, start);
}

/** Calls `more` now, and whenever `end` nears the screen, until it resolves to false. */
export function loadOnScroll(page, end, more) {
  const watcher = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && load(), {
    rootMargin: "400px",
  });
  page.signal.addEventListener("abort", () => watcher.disconnect());
  async function load() {
    watcher.disconnect();
    const spinner = loading();
    end.replaceChildren(spinner);
    try {
      if ((await more()) && !page.signal.aborted) watcher.observe(end);
      spinner.remove();
    } catch (error) {
      end.replaceChildren(failure(error, load));
    }
  }
  return load();
}
