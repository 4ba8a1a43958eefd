// The suggestions for one tag, most confident first, to accept or reject many at once.

import { lastUndo, undo } from "../actions.js";
import { api } from "../api.js";
import { mayWrite } from "../context.js";
import { ask, checkbox, field } from "../dialog.js";
import { h, iconButton, isShortcut, patch, say } from "../dom.js";
import { edit, idsOf, nameOf } from "../edits.js";
import { endFirstSteps } from "../first-steps.js";
import { count, number, percent } from "../format.js";
import { Gallery } from "../gallery/gallery.js";
import { barButton, selectAll, selectionBar } from "../gallery/selection-bar.js";
import { offerJob } from "../jobs.js";
import { empty } from "../notices.js";
import { amend, href, openImage } from "../router.js";
import { draw, redraw } from "../store/drawing.js";
import { current } from "../store/images.js";
import { imageList } from "../store/list.js";
import { Live, live } from "../store/live.js";
import { hasTag, matching, sameTag } from "../tags.js";

const LISTED = 100;
const VERDICTS = {
  accept: { past: "Accepted", field: "add_tags" },
  reject: { past: "Rejected", field: "reject_tags" },
};

/** @typedef {() => Api["TagCount"][]} Vocabulary */

/** @param {Page} page */
export default async function (page) {
  const { parts } = page;
  offerJob(page, {
    button: parts.suggest,
    kind: "suggest",
    label: "Suggesting tags",
    start: () => api.post("/suggestions"),
  });
  const listed = await live(page, () => api.get("/tags"));
  const vocabulary = () => listed.value.tags;
  /** @type {Promise<void> | undefined} */
  let ready;
  draw(page, () => {
    if (ready) return;
    const tag = page.params.get("tag") ?? withSuggestions(vocabulary)[0]?.tag;
    patch(parts.nothing, !tag && nothingToReview(vocabulary().length > 0));
    if (tag) ready = review(page, tag, vocabulary);
  });
  await ready;
}

/** @param {Vocabulary} vocabulary */
const withSuggestions = (vocabulary) =>
  vocabulary()
    .filter((it) => it.suggested_itself)
    .sort((one, other) => other.suggested_itself - one.suggested_itself);

/** @param {boolean} hasTags */
function nothingToReview(hasTags) {
  const text = hasTags
    ? "Lookalike learns from the images that you have tagged, and proposes those tags for the rest. “Suggest tags” does it now."
    : "Lookalike suggests tags from your own vocabulary. Tag a few images, then choose “Suggest tags”.";
  return empty(
    "review",
    "No suggestions to review",
    text,
    !hasTags && h("a.button", { href: href("/") }, "Go to the images"),
  );
}

/** @param {Page} page @param {string} tag @param {Vocabulary} vocabulary */
async function review(page, tag, vocabulary) {
  const { parts } = page;
  // The tag with most suggestions changes as they are settled, so a reload must name this one.
  if (!page.signal.aborted) amend({ tag });
  parts.content.hidden = false;
  parts.question.textContent = `Is this “${tag}”?`;

  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const asked = { tag, below: false, offset, k };
    const { suggestions, ...answer } = await api.get("/suggestions", asked);
    return {
      ...answer,
      items: suggestions.map(({ image, confidence }) => ({ ...image, confidence })),
    };
  }
  /** Its record may be ahead of the list. @param {Image} listed */
  function ifOpen(listed) {
    const image = current(listed);
    return image &&
      hasTag(
        image.suggestions.map((it) => it.tag),
        tag,
      )
      ? image
      : undefined;
  }
  const trust = new Live(page, () => api.get("/tags/trust", { tag }));
  const list = imageList(page, load, { now: ifOpen });
  const gallery = new Gallery(page, parts.grid, list, {
    picking: true,
    selectable: mayWrite,
    badge: (image) => percent(image.confidence ?? 0),
    actions: (image) => iconButton("enlarge", "Open", () => openImage(image.id)),
    empty: () => nothingLeft(list.answer?.state, tag, vocabulary),
  });
  draw(page, () => {
    say(parts.trust, trust.value?.tags[0]?.summary);
    patch(parts.count, list.total !== undefined && count(list.total, "suggestion"));
    showTags(parts, tag, vocabulary);
  });
  parts.find.oninput = redraw;
  if (mayWrite) takeVerdicts(page, gallery, tag);
  await list.ready;
  requestAnimationFrame(() => {
    const chosen = /** @type {HTMLElement | null} */ (parts.tags.querySelector("[aria-current]"));
    if (chosen) parts.tags.scrollTo(chosen.offsetLeft - 80, chosen.offsetTop - 80);
  });
}

/** @param {Parts} parts @param {string} tag @param {Vocabulary} vocabulary */
function showTags(parts, tag, vocabulary) {
  /** @param {Api["TagCount"]} it */
  const link = (it) =>
    h(
      "a",
      {
        key: it.tag,
        href: href("/review", { tag: it.tag }),
        "aria-current": sameTag(it.tag, tag) && "true",
      },
      h("span.clip", { title: it.tag }, it.tag),
      h("span.muted", {}, number(it.suggested_itself)),
    );
  const found = matching(withSuggestions(vocabulary), parts.find.value);
  patch(
    parts.tags,
    found.slice(0, LISTED).map(link),
    found.length > LISTED && h("p.muted", {}, `Type to find ${number(found.length - LISTED)} more`),
    !found.length && h("p.muted", {}, "No such suggestions"),
  );
}

/** @param {Api["Suggestions"]["state"] | undefined} state @param {string} tag @param {Vocabulary} vocabulary */
function nothingLeft(state, tag, vocabulary) {
  const next = withSuggestions(vocabulary).find((it) => !sameTag(it.tag, tag));
  const onward =
    next &&
    h("a.button.primary", { href: href("/review", { tag: next.tag }) }, `Review “${next.tag}”`);
  if (state === "no-such-tag")
    return empty("tag", `There is no tag “${tag}”`, "It may have been renamed or deleted.", onward);
  if (state !== "not-worked-out")
    return empty("review", "All reviewed", `No suggestion of “${tag}” is left.`, onward);
  const text = "They follow by themselves after a pause. “Suggest tags” works them out now.";
  return empty("review", `No suggestions of “${tag}” yet`, text, onward);
}

/** @param {Page} page @param {Gallery} gallery @param {string} tag */
function takeVerdicts(page, gallery, tag) {
  const { parts } = page;
  const [accept, reject] = Object.entries(VERDICTS).map(([verb, { past, field }]) => () => {
    const images = gallery.chosen;
    if (!images.length) return;
    const telling = {
      what: `${verb} “${tag}” for ${nameOf(images)}`,
      done: (/** @type {string} */ changed) => `${past} “${tag}” for ${changed}`,
      leaving: idsOf(images),
    };
    edit(images, { [field]: [tag] }, telling).then(
      (saved) => saved && verb === "accept" && endFirstSteps(),
    );
  });

  selectionBar(page, gallery, [
    barButton("minus", "Reject", reject, ".labelled"),
    barButton("check", "Accept", accept, ".primary.labelled"),
  ]);
  draw(page, () => (parts.undo.disabled = !lastUndo()));
  parts.undo.onclick = () => undo();
  parts.selectAll.onclick = () => selectAll(gallery);
  parts.bulk.onclick = () => acceptByConfidence(tag);
  /** @type {Record<string, () => unknown>} */
  const keys = { a: accept, r: reject, u: undo };
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (isShortcut(event) && !event.repeat && !event.ctrlKey && !event.metaKey)
      keys[event.key.toLowerCase()]?.();
  }
  addEventListener("keydown", onKey, page);
}

/** @param {string} tag */
function acceptByConfidence(tag) {
  const least = field("Least confidence, in percent", {
    name: "least",
    type: "number",
    min: 1,
    max: 100,
    value: 90,
  });
  const every = checkbox("For every tag, not only this one", { name: "every" });
  const reach = h("p.notice", { role: "status" }, "Counting…");
  const asked = () => ({
    tag: every.control.checked ? null : tag,
    min_confidence: Number(least.control.value) / 100,
  });

  async function showReach() {
    const question = asked();
    if (!least.control.validity.valid) return;
    const { total } = await api.get("/suggestions", { ...question, k: 1 });
    if (JSON.stringify(question) === JSON.stringify(asked()))
      reach.textContent = `This accepts ${count(total, "suggestion")}.`;
  }
  least.oninput = every.oninput = showReach;
  showReach();
  return ask({
    title: `Accept “${tag}” by confidence`,
    text: "Tags below it are included. All are marked as unchecked and do not teach. The step can be undone later, under Vocabulary.",
    fields: [least, every, reach],
    agree: "Accept",
    run: () => api.post("/suggestions/steps", asked()),
    done: ({ images }) => `Tagged ${count(images, "image")}`,
  });
}
