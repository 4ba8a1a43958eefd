// The suggestions for one tag, most confident first, to accept or reject many at once.

import { api } from "../api.js";
import { mayWrite } from "../context.js";
import { ask, field } from "../dialog.js";
import { fill, h, iconButton, isShortcut } from "../dom.js";
import { editAll } from "../edits.js";
import { count, number, percent } from "../format.js";
import { feedFor, watch } from "../gallery/feed.js";
import { Gallery } from "../gallery/gallery.js";
import { barButton, selectAll, selectionBar } from "../gallery/selection-bar.js";
import { offerJob } from "../jobs.js";
import { empty, loading, toast } from "../notices.js";
import { href, hrefWith, openImage, refresh } from "../router.js";
import { hasTag, matching } from "../tags.js";

const LISTED = 100;
const VERDICTS = {
  accept: { past: "Accepted", apply: "add_tags", undo: "remove_tags" },
  reject: { past: "Rejected", apply: "reject_tags", undo: "unreject_tags" },
};

export default async function (page) {
  const { parts, params } = page;
  offerJob(page, {
    button: parts.suggest,
    kind: "suggest",
    label: "Suggesting tags",
    start: () => api.post("/suggestions"),
    done: refresh,
  });
  const spinner = parts.job.insertAdjacentElement("afterend", loading());
  parts.content.hidden = true;
  const { tags } = await api.get("/tags");
  const open = tags
    .filter((it) => it.suggested)
    .sort((one, other) => other.suggested - one.suggested);
  const tag = params.get("tag") ?? open[0]?.tag;
  if (!tag) return spinner.replaceWith(nothingToReview(tags.length));
  if (page.signal.aborted) return;
  // The tag with most suggestions changes as they are settled, so a reload must name this one.
  history.replaceState(history.state, "", hrefWith({ tag, image: params.get("image") }));
  spinner.remove();
  parts.content.hidden = false;

  const showTags = () => {
    const link = (it) =>
      h(
        "a",
        { href: href("/review", { tag: it.tag }), "aria-current": hasTag([it.tag], tag) && "true" },
        h("span.clip", {}, it.tag),
        h("span.muted", {}, number(it.suggested)),
      );
    const found = matching(open, parts.find.value);
    const rest =
      found.length > LISTED &&
      h("p.muted", {}, `Type to find ${number(found.length - LISTED)} more`);
    fill(
      parts.tags,
      found.slice(0, LISTED).map(link),
      rest,
      !found.length && h("p.muted", {}, "No such suggestions"),
    );
  };
  parts.find.oninput = showTags;
  showTags();
  const ready = showSuggestions(
    page,
    tag,
    open.find((it) => !hasTag([it.tag], tag)),
  );
  watch(page, () => {
    const entry = open.find((it) => hasTag([it.tag], tag));
    if (entry && entry.suggested !== page.feed.total) {
      entry.suggested = page.feed.total;
      showTags();
    }
  });
  await ready;
  const reveal = () =>
    parts.tags.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  if (page.root.isConnected) reveal();
  else page.root.addEventListener("shown", reveal);
}

function nothingToReview(hasTags) {
  const text = hasTags
    ? "“Suggest tags” learns from the images that you have tagged, and proposes those tags for the rest."
    : "Lookalike suggests tags from your own vocabulary. Tag a few images, then choose “Suggest tags”.";
  return empty(
    "review",
    "No suggestions to review",
    text,
    !hasTags && h("a.button", { href: href("/") }, "Go to the images"),
  );
}

function showSuggestions(page, tag, next) {
  const { parts } = page;
  async function load(offset, k) {
    const { suggestions, total } = await api.get("/suggestions", { tag, offset, k });
    return {
      total,
      images: suggestions.map(({ image, confidence }) => ({ ...image, confidence })),
    };
  }
  const feed = feedFor(
    page,
    load,
    (image) => !hasTag([...image.tags, ...image.rejected_tags], tag),
  );
  const onward = () =>
    next &&
    h("a.button.primary", { href: href("/review", { tag: next.tag }) }, `Review “${next.tag}”`);
  const gallery = new Gallery(page, parts.grid, {
    picking: true,
    selectable: mayWrite,
    badge: (image) => percent(image.confidence),
    actions: (image) => iconButton("enlarge", "Open", () => openImage(image.id)),
    empty: () => empty("review", "All reviewed", `No suggestion of “${tag}” is left.`, onward()),
  });
  parts.question.textContent = `Is this “${tag}”?`;
  watch(page, () => (parts.count.textContent = count(feed.total, "suggestion")));
  if (mayWrite) takeVerdicts(page, tag);
  return gallery.ready;
}

function takeVerdicts(page, tag) {
  const { parts, gallery, signal } = page;
  const undoable = [];

  async function decide({ past, apply, undo: reverse }) {
    const selected = gallery.selection.images;
    const images = selected.length ? selected : [gallery.focused ?? []].flat();
    if (!images.length) return;
    await editAll(images, { [apply]: [tag] });
    gallery.selection.clear();
    undoable.push(() => editAll(images, { [reverse]: [tag] }));
    parts.undo.disabled = false;
    toast(`${past} “${tag}” for ${count(images.length, "image")}`, { undo });
  }
  async function undo() {
    if (!undoable.length) return;
    await undoable.at(-1)();
    undoable.pop();
    parts.undo.disabled = !undoable.length;
    toast("Undone");
  }
  // One after another, so that a quick second key acts on what the first has left.
  let last = Promise.resolve();
  const inTurn = (action) => () => (last = last.catch(() => {}).then(action));
  const [accept, reject] = [VERDICTS.accept, VERDICTS.reject].map((verdict) =>
    inTurn(() => decide(verdict)),
  );

  selectionBar(page, [
    barButton("minus", "Reject", reject, ".labelled"),
    barButton("check", "Accept", accept, ".primary.labelled"),
  ]);
  parts.undo.onclick = inTurn(undo);
  parts.selectAll.onclick = () => selectAll(gallery);
  parts.bulk.onclick = () => acceptByConfidence(tag);
  function onKey(event) {
    const keys =
      event.ctrlKey || event.metaKey
        ? { z: inTurn(undo) }
        : { a: accept, r: reject, u: inTurn(undo) };
    if (isShortcut(event) && !event.repeat) keys[event.key.toLowerCase()]?.();
  }
  addEventListener("keydown", onKey, { signal });
}

function acceptByConfidence(tag) {
  const least = field("Least confidence, in percent", {
    name: "least",
    type: "number",
    min: 1,
    max: 100,
    value: 90,
  });
  const every = h(
    "label.check",
    {},
    h("input", { type: "checkbox", name: "every" }),
    "For every tag, not only this one",
  );
  const reach = h("p.notice", { role: "status" }, "Counting…");
  const asked = () => ({
    tag: every.control.checked ? null : tag,
    min_confidence: least.control.value / 100,
  });

  async function showReach() {
    const question = asked();
    if (!least.control.validity.valid) return;
    const { total } = await api.get("/suggestions", { ...question, k: 1 });
    if (JSON.stringify(question) === JSON.stringify(asked()))
      reach.textContent = `This accepts ${count(total, "suggestion")}.`;
  }
  async function act() {
    const { step, images } = await api.post("/suggestions/steps", asked());
    const undo = () => api.delete(`/suggestions/steps/${step}`).then(refresh);
    toast(`Tagged ${count(images, "image")}`, { undo: images > 0 && undo });
    refresh();
  }
  least.oninput = every.oninput = showReach;
  showReach();
  const text =
    "These tags are marked as unchecked and do not teach. The step can be undone later, under Vocabulary.";
  return ask({
    title: `Accept “${tag}” by confidence`,
    text,
    fields: [least, every, reach],
    action: "Accept",
    act,
  });
}
