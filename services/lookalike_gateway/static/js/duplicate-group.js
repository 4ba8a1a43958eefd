// One group of duplicates, side by side, and the decision about it.

import { api, apiOf } from "./api.js";
import { collection } from "./context.js";
import { ask } from "./dialog.js";
import { fill, h } from "./dom.js";
import { changes, editAll, remove } from "./edits.js";
import { bytes, count, fileType, number, resolution } from "./format.js";
import { toast } from "./notices.js";
import { href, hrefWith } from "./router.js";
import { hasTag, ownTags } from "./tags.js";
import { thumbnail } from "./widgets.js";

const SHOWN = 24; // nothing is decided unseen, so a larger group is settled in rounds

const isOwn = (image) => image.collection === collection.name;

/** `settled` is called once fewer than two images are left, before the card goes. */
export function groupCard({ kind, images }, { against, signal, settled }) {
  const card = h("section.card.group");
  const [suggested] = images;
  // Similar images are different photos, and only the owner knows which side of a leak must go.
  const kept = new Set(kind === "copies" && !against ? [suggested] : images);
  const shown = () => images.slice(0, SHOWN);
  const doomed = () => shown().filter((image) => !kept.has(image));
  const deleteButton = h("button.primary", { onclick: deleteTheRest });

  function without(gone) {
    if (!gone.length || images.length < 2) return;
    images = images.filter((image) => !gone.includes(image));
    if (images.length < 2) settled(card);
    else draw();
  }
  async function dismiss(distinct, gone) {
    await api.post("/duplicates/dismiss", {
      ids: [...new Set(distinct.map(({ id }) => id))],
      against,
    });
    toast("Marked as not duplicates");
    without(gone);
  }
  async function deleteTheRest() {
    const [gone, keeper] = [doomed(), shown().find((image) => kept.has(image))];
    const heir = kind === "copies" && !against && keeper;
    async function act() {
      await apiOf(keeper.collection).get(`/images/${keeper.id}`); // it may have gone meanwhile
      if (heir) await editAll([heir], inheritance(heir, gone));
      await remove(gone.filter(isOwn));
      await remove(
        gone.filter((image) => !isOwn(image)),
        against,
      );
    }
    const from = [...new Set(gone.map((image) => `“${image.collection}”`))].join(" and ");
    const text = heir
      ? `This cannot be undone. Tags, names and attributes pass to ${heir.name}.`
      : `This cannot be undone. They leave ${from}, and their tags and attributes are lost.`;
    const title = `Delete ${count(gone.length, "image")}?`;
    if (await ask({ title, text, action: "Delete", danger: true, act })) without(gone);
  }

  function mark() {
    const { length } = doomed();
    deleteButton.textContent = length
      ? `Delete ${number(length)}, keep ${number(shown().length - length)}`
      : "Delete";
    deleteButton.disabled = !length || length === shown().length;
  }
  function member(image) {
    const onchange = ({ target }) => (kept[target.checked ? "add" : "delete"](image), mark());
    const keep = h("input", {
      type: "checkbox",
      checked: kept.has(image),
      onchange,
      "aria-label": `Keep ${image.name}`,
    });
    const url = isOwn(image)
      ? hrefWith({ image: image.id })
      : href("/", { c: image.collection, image: image.id });
    const alone = images.length > 2 && image !== images[0] && image.id !== images[0].id;
    const facts = [resolution(image), bytes(image.size)];
    const more = [
      fileType(image),
      against && `in ${image.collection}`,
      image.tags.length ? count(image.tags.length, "tag") : "no tags",
    ];
    return h(
      "li.member",
      {},
      h(
        "a",
        { href: url },
        thumbnail(image, image.name),
        image === suggested && h("span.badge", {}, "Suggested keeper"),
      ),
      h("strong.clip", { title: image.name }, image.name),
      h("span.muted", {}, facts.join(" · ")),
      h("span.muted.clip", {}, more.filter(Boolean).join(" · ")),
      h(
        "div.write",
        {},
        h("label.check", {}, keep, "Keep"),
        alone &&
          h(
            "button.link",
            { onclick: () => dismiss([images[0], image], [image]) },
            "Not a duplicate",
          ),
      ),
    );
  }
  function draw() {
    const title =
      images.length > SHOWN
        ? `${SHOWN} of ${count(images.length, "image")}`
        : count(images.length, "image");
    const distinct = () => dismiss(shown(), shown().slice(1));
    const sameFile = shown().every(({ id }) => id === images[0].id);
    const tools = h(
      "div.tools.write",
      {},
      !sameFile && h("button", { onclick: distinct }, "Not duplicates"),
      deleteButton,
    );
    fill(
      card,
      h("div.heading", {}, h("h2", {}, title), tools),
      h("ul.members", {}, shown().map(member)),
    );
    mark();
  }

  const named = (ids) => images.filter((image) => isOwn(image) && ids.includes(image.id));
  changes.addEventListener("deleted", ({ detail }) => without(named(detail)), { signal });
  const follow = ({ detail }) =>
    detail.forEach((record) => named([record.id]).forEach((it) => Object.assign(it, record)));
  changes.addEventListener("edited", follow, { signal });
  draw();
  return card;
}

/** What the copies have that the keeper lacks. Its own values and rejections win. */
function inheritance(keeper, copies) {
  const attributes = Object.assign({}, ...copies.map((copy) => copy.attributes), keeper.attributes);
  return {
    add_tags: [...new Set(copies.flatMap(ownTags))].filter(
      (tag) => !hasTag(keeper.rejected_tags, tag),
    ),
    add_names: copies.flatMap(({ names }) => names),
    set_attributes: Object.fromEntries(
      Object.entries(attributes).filter(([name]) => !Object.hasOwn(keeper.attributes, name)),
    ),
  };
}
