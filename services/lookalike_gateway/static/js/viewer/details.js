// The viewer's side panel: facts, tags, suggestions and attributes.

import { api, sleep } from "../api.js";
import { completeTags } from "../completion.js";
import { fill, h, iconButton, onSubmit, say } from "../dom.js";
import { editAll } from "../edits.js";
import { baseName, bytes, date, fileType, percent, resolution } from "../format.js";
import { href } from "../router.js";
import { describeMatch } from "../search/query.js";
import { hasTag } from "../tags.js";
import { chip } from "../widgets.js";

let shown = null;
let suggested = null; // for the image shown; null while they are being worked out

export function connectDetails({ addTag, addAttribute }, current) {
  completeTags(addTag.elements.tag);
  async function submit(form, change) {
    await editAll([current()], change);
    form.reset();
  }
  onSubmit(addTag, ({ tag }) => {
    const typed = tag.value;
    tag.value = ""; // at once, for whoever types on
    editAll([current()], { add_tags: [typed] }).catch((error) => {
      tag.value ||= typed;
      throw error;
    });
  });
  onSubmit(addAttribute, ({ key, value }) =>
    submit(addAttribute, { set_attributes: { [key.value]: value.value } }),
  );
}

export function showDetails(parts, image) {
  if (image.id !== shown?.id) {
    suggested = image.suggestions.length ? image.suggestions : null;
    if (!suggested) suggest(parts, image.id);
  }
  shown = image;
  const change = (edit) => () => editAll([image], edit);
  const facts = [
    resolution(image),
    fileType(image),
    bytes(image.size),
    `added ${date(image.added)}`,
  ];
  parts.name.textContent = baseName(image.name);
  parts.facts.textContent = facts.join(" · ");
  say(parts.match, image.match && describeMatch(image.match).join(", "));
  fill(
    parts.names,
    image.names.map((name) => h("li.name", {}, name)),
  );

  const tagChip = (tag) => {
    const link = h("a.clip", { href: href("/", { tag }) }, tag);
    const inBulk = image.bulk_tags.includes(tag);
    const confirm =
      inBulk && iconButton("check", `Confirm ${tag}`, change({ add_tags: [tag] }), ".write");
    const element = chip(
      [link, confirm],
      `Remove ${tag}`,
      change({ remove_tags: [tag] }),
      ".write",
    );
    element.classList.add(inBulk ? "tentative" : "own");
    if (inBulk) element.title = "Accepted by confidence. It teaches once you confirm it.";
    return element;
  };
  keepingFocus(
    parts.tags,
    image.tags.length ? image.tags.map(tagChip) : h("li.muted", {}, "None yet"),
  );

  const rejectedChip = (tag) =>
    chip(h("s.clip", {}, tag), `Allow ${tag} again`, change({ unreject_tags: [tag] }), ".write");
  keepingFocus(parts.rejected, image.rejected_tags.map(rejectedChip));
  parts.rejectedSection.hidden = !image.rejected_tags.length;

  const pair = ([name, value]) => {
    const remove = iconButton(
      "close",
      `Remove the attribute ${name}`,
      change({ remove_attributes: [name] }),
      ".write",
    );
    return h(
      "div",
      {},
      h("dt.name", {}, name),
      h("dd", {}, h("span.name", {}, String(value)), remove),
    );
  };
  keepingFocus(parts.attributes, Object.entries(image.attributes).map(pair));
  showSuggestions(parts);
}

/** An image with no stored suggestions gets fresh ones. */
async function suggest(parts, id) {
  await sleep(120);
  if (shown.id !== id) return;
  try {
    const { annotations } = await api.read("/search", { like: [id], k: 1 });
    if (shown.id !== id) return;
    suggested = annotations;
    showSuggestions(parts);
  } catch (error) {
    if (shown.id === id) fill(parts.suggestions, h("li.muted", {}, error.message));
  }
}

function showSuggestions(parts) {
  const image = shown;
  const open = suggested?.filter(
    ({ tag }) => !hasTag([...image.tags, ...image.rejected_tags], tag),
  );
  const row = ({ tag, confidence }) =>
    h(
      "li",
      {},
      h("span.clip", {}, tag),
      h("progress", { value: confidence, "aria-hidden": "true" }),
      h("span.muted.number", {}, percent(confidence)),
      iconButton("check", `Accept ${tag}`, () => editAll([image], { add_tags: [tag] }), ".write"),
      iconButton(
        "close",
        `Reject ${tag}`,
        () => editAll([image], { reject_tags: [tag] }),
        ".write",
      ),
    );
  keepingFocus(
    parts.suggestions,
    open?.length ? open.map(row) : h("li.muted", {}, open ? "None" : "Looking…"),
  );
}

/** A button that has done its work is gone, so the focus passes to the one in its place. */
function keepingFocus(list, children) {
  const buttons = () => [...list.querySelectorAll("button")];
  const at = buttons().indexOf(document.activeElement);
  fill(list, children);
  if (at >= 0) (buttons()[at] ?? list.closest("dialog")).focus();
}
