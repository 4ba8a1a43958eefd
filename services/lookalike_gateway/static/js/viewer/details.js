// The viewer's side panel: facts, tags, suggestions, attributes and files.

import { act } from "../actions.js";
import { api, sleep } from "../api.js";
import { completeTags } from "../completion.js";
import { limits } from "../context.js";
import { byId, h, iconButton, onSubmit, partsOf, patch, say } from "../dom.js";
import { edit, nameOf, sendEdit } from "../edits.js";
import { baseName, bytes, date, fileType, percent, resolution } from "../format.js";
import { href } from "../router.js";
import { describeMatch } from "../search/query.js";
import { isBusy } from "../store/images.js";
import { Live } from "../store/live.js";
import { hasTag, typedTags } from "../tags.js";
import { chip, row } from "../widgets.js";
import { factRows } from "./facts.js";
import { DWELL_MILLISECONDS } from "./stage.js";

const { addTag, addAttribute } = partsOf(byId("viewer"));
const fields = [addTag.elements.tag, addAttribute.elements.key, addAttribute.elements.value];
/** What was typed and not sent, for each image. @type {Map<string, string[]>} */
const drafts = new Map();

completeTags(addTag.elements.tag);

/** Gives the function that draws the panel for the image with this id.
 * @param {Scope} scope @param {Parts} parts @param {string} id */
export function showDetails(scope, parts, id) {
  fields.forEach((field, at) => (field.value = drafts.get(id)?.[at] ?? ""));
  scope.signal.addEventListener("abort", () =>
    drafts.set(
      id,
      fields.map(({ value }) => value),
    ),
  );
  /** For an image with no stored suggestions. @type {Live<Api["Annotation"][]> | undefined} */
  let fresh;
  async function suggest() {
    await sleep(DWELL_MILLISECONDS);
    return scope.signal.aborted
      ? []
      : (await api.read("/search", { like: [id], k: 1 })).annotations;
  }

  /** @param {Image} image */
  return (image) => {
    if (!image.suggestions.length && image.ready) fresh ??= new Live(scope, suggest);
    const facts = [
      resolution(image),
      fileType(image),
      bytes(image.size),
      `added ${date(image.added)}`,
    ];
    patch(parts.name, baseName(image.name));
    patch(parts.facts, facts.join(" · "));
    patch(parts.factList, factRows(image));
    parts.saving.hidden = !isBusy(id);
    say(parts.match, image.match && describeMatch(image.match).join(", "));
    showTags(parts, image);
    showSuggestions(parts, image, fresh);
    showAttributes(parts, image);
    patch(
      parts.files,
      image.files.map((file) => fileRow(file, image)),
    );
  };
}

/** A handler that edits one image.
 * @param {Image} image @param {Partial<Api["Edit"]>} change @param {string} what @param {string} [done] */
const editing = (image, change, what, done) => () =>
  edit([image], change, { what: `${what} ${nameOf([image])}`, done: () => done ?? "" });

/** @param {Parts} parts @param {Image} image */
function showTags(parts, image) {
  onSubmit(addTag, ({ tag }) => {
    const typed = tag.value.trim();
    tag.value = ""; // at once, for whoever types on
    act({
      what: `add “${typed.slice(0, limits.tagLength)}” to ${nameOf([image])}`,
      busy: [image.id],
      run: async () => sendEdit([image.id], { add_tags: await typedTags(typed) }),
    });
  });

  /** @param {string} tag */
  function tagChip(tag) {
    const inBulk = image.bulk_tags.includes(tag);
    const confirm = editing(image, { add_tags: [tag] }, `confirm “${tag}” for`);
    const element = chip(
      [
        h("a.clip", { href: href("/", { tag }), title: tag }, tag),
        inBulk && iconButton("check", `Confirm ${tag}`, confirm, ".write"),
      ],
      `Remove ${tag}`,
      editing(image, { remove_tags: [tag] }, `remove “${tag}” from`, `Removed “${tag}”`),
      ".write",
    );
    element.classList.add(inBulk ? "tentative" : "own");
    if (inBulk) element.title = "Accepted by confidence. It teaches once you confirm it.";
    return element;
  }
  patch(parts.tags, image.tags.length ? image.tags.map(tagChip) : h("li.muted", {}, "None yet"));

  /** @param {string} tag */
  const rejectedChip = (tag) =>
    chip(
      h("s.clip", {}, tag),
      `Allow ${tag} again`,
      editing(image, { unreject_tags: [tag] }, `allow “${tag}” for`),
      ".write",
    );
  patch(parts.rejected, image.rejected_tags.map(rejectedChip));
  parts.rejectedSection.hidden = !image.rejected_tags.length;
}

/** @param {Parts} parts @param {Image} image @param {Live<Api["Annotation"][]>} [fresh] */
function showSuggestions(parts, image, fresh) {
  const open = (image.suggestions.length ? image.suggestions : fresh?.value)?.filter(
    ({ tag }) => !hasTag([...image.tags, ...image.rejected_tags], tag),
  );
  /** @param {Api["Annotation"]} suggestion */
  const row = ({ tag, confidence }) =>
    h(
      "li",
      { key: tag },
      h("span.clip", { title: tag }, tag),
      h("progress", { value: confidence, "aria-hidden": "true" }),
      h("span.muted.number", {}, percent(confidence)),
      iconButton(
        "check",
        `Accept ${tag}`,
        editing(image, { add_tags: [tag] }, `add “${tag}” to`),
        ".write",
      ),
      iconButton(
        "close",
        `Reject ${tag}`,
        editing(image, { reject_tags: [tag] }, `reject “${tag}” for`),
        ".write",
      ),
    );
  const waiting = image.ready ? "Looking…" : "They follow once the image has been described.";
  const none = open ? "None" : (fresh?.error?.message ?? waiting);
  patch(parts.suggestions, open?.length ? open.map(row) : h("li.muted", {}, none));
}

/** @param {Parts} parts @param {Image} image */
function showAttributes(parts, image) {
  onSubmit(addAttribute, ({ key, value }) => {
    const what = `set “${key.value}” to “${value.value}” for`;
    editing(image, { set_attributes: { [key.value]: value.value } }, what)();
    addAttribute.reset();
  });
  /** @param {[string, unknown]} attribute */
  function pair([name, value]) {
    const remove = editing(
      image,
      { remove_attributes: [name] },
      `remove “${name}” from`,
      `Removed “${name}”`,
    );
    return h(
      "div",
      { key: name },
      h("dt.name", {}, name),
      h(
        "dd",
        {},
        h("span.name", {}, [value].flat().join(", ")),
        iconButton("close", `Remove the attribute ${name}`, remove, ".write"),
      ),
    );
  }
  patch(parts.attributes, Object.entries(image.attributes).map(pair));
}

/** @param {Api["File"]} file @param {Image} image */
function fileRow({ name, key, size, folder, attributes }, image) {
  const own = Object.entries(image.files.length > 1 ? attributes : {});
  return row(`${folder} ${key} ${name}`, name, [
    folder ? "In a watched folder" : "Uploaded",
    bytes(size),
    key && `key ${key}`,
    ...own.map(([attribute, value]) => `${attribute}: ${value}`),
  ]);
}
