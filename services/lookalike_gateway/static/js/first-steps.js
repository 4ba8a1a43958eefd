// Leads a newcomer from an empty collection to the first accepted suggestions.

import { api } from "./api.js";
import { collection, isOwner, mayWrite, wordsDescriptor } from "./context.js";
import { h, icon, iconButton, patch } from "./dom.js";
import { count, number } from "./format.js";
import { offerJob } from "./jobs.js";
import { empty } from "./notices.js";
import { href } from "./router.js";
import { draw, redraw } from "./store/drawing.js";
import { live } from "./store/live.js";

const GUIDE_KEY = `first-steps:${collection.name}`;

/** @param {string} url @param {Child[]} label */
const link = (url, primary = false, ...label) =>
  h(primary ? "a.button.primary" : "a.button", { href: url }, label);

const waysIn = () => [
  isOwner && link(href("/folders"), true, icon("folder"), "Watch a folder"),
  link(href("/import"), !isOwner, icon("upload"), "Import images"),
];

export function noImages() {
  const text = mayWrite
    ? "Add some pictures to begin."
    : "This key is read-only, so it cannot add any.";
  return empty("image", "No images here yet", text, mayWrite && waysIn());
}

export function endFirstSteps() {
  localStorage.setItem(GUIDE_KEY, "over");
  redraw();
}

/** The guide begins in a collection with no tags or mostly new pictures, and lasts until it is ended.
 * @param {Page} page @param {HTMLElement} host @param {() => number | undefined} total of the images */
export async function firstSteps(page, host, total) {
  const isOver = () => !mayWrite || localStorage.getItem(GUIDE_KEY) === "over";
  /** @type {() => Child} */
  let guide = () => null;
  let ready = isOver();
  draw(page, () => ready && patch(host, isOver() ? total() === 0 && noImages() : guide()));
  if (ready) return;

  const state = await live(page, async () => {
    if (isOver()) return { tags: [], images: 0, pending: 0 };
    const [{ tags }, { images, pending }] = await Promise.all([api.get("/tags"), api.get("")]);
    return { tags, images, pending };
  });
  const { tags, images, pending } = state.value;
  const isNew = !tags.length || pending >= images;
  localStorage.setItem(GUIDE_KEY, localStorage.getItem(GUIDE_KEY) ?? (isNew ? "begun" : "over"));
  if (!isOver()) {
    const job = offerJob(page, {
      kind: "suggest",
      label: "Suggesting tags",
      start: () => api.post("/suggestions"),
    });
    guide = () => card(stepsFor(state.value, job), total() === 0);
  }
  ready = true;
  redraw();
}

/** @typedef {{ title: string, done: boolean, text: string, tools: Child }} FirstStep */

/** @param {{ tags: Api["TagCount"][], images: number, pending: number }} state
 * @param {ReturnType<typeof offerJob>} job @returns {FirstStep[]} */
function stepsFor({ tags, images, pending }, job) {
  const [best] = tags
    .filter((it) => it.suggested)
    .sort((one, other) => other.suggested - one.suggested);
  const isTagging = new URLSearchParams(location.search).has("teaching");
  const tagSome =
    !isTagging &&
    link(href("/", { teaching: true }), !tags.length, icon("tag"), "Tag some pictures");
  return [
    {
      title: pending ? `Add pictures (${number(pending)} on their way)` : "Add pictures",
      done: images + pending > 0,
      text: isOwner
        ? "A watched folder is read where it lies, and kept current. An import makes a copy."
        : "Keywords in the files become tags.",
      tools: waysIn(),
    },
    {
      title: "Give it your tags",
      done: tags.length > 0,
      text: `Lookalike suggests only your own words. Open a picture, or select several, and tag them${wordsDescriptor ? ", or just name the tags that you want" : ""}.`,
      tools: [tagSome, wordsDescriptor && link(href("/vocabulary"), false, "Name your tags")],
    },
    {
      title: "Get suggestions",
      done: Boolean(best),
      text: "It learns from your tags, and proposes them for the other pictures. If none comes, tag a few more.",
      tools: [
        h("button.primary", { onclick: job.begin, disabled: job.running }, "Work them out"),
        tagSome,
      ],
    },
    {
      title: "Accept the right ones",
      done: false,
      text: "Each verdict teaches it more.",
      tools:
        best &&
        link(
          href("/review", { tag: best.tag }),
          true,
          `Check ${count(best.suggested, "suggestion")} of “${best.tag}”`,
        ),
    },
  ];
}

/** @param {FirstStep[]} steps @param {boolean} isEmpty */
function card(steps, isEmpty) {
  const next = steps.find(({ done }) => !done);
  /** @param {FirstStep} step @param {number} at */
  const item = (step, at) =>
    h(
      step.done ? "li.done" : "li",
      { key: at, "aria-current": step === next && "step" },
      h(
        "span.mark",
        {},
        step.done ? [icon("check"), h("span.unseen", {}, "Done:")] : String(at + 1),
      ),
      h("strong", {}, step.title),
    );
  return h(
    "section.card.stack.first-steps",
    { "aria-label": "First steps" },
    h(
      "div.heading",
      {},
      h("h2", {}, isEmpty ? "No images here yet" : "First steps"),
      !isEmpty && h("div.tools", {}, iconButton("close", "Hide the first steps", endFirstSteps)),
    ),
    h("ol", {}, steps.map(item)),
    h("p.muted", {}, next?.text),
    h("div.tools.start", { key: next?.title }, next?.tools),
  );
}
