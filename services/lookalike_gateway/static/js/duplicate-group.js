// One group of duplicates, side by side, and the decision about it.

import { act } from "./actions.js";
import { api, apiOf } from "./api.js";
import { collection } from "./context.js";
import { ask, checkbox } from "./dialog.js";
import { h } from "./dom.js";
import { idsOf, sendEdit } from "./edits.js";
import { bytes, count, fileType, number, resolution } from "./format.js";
import { href, hrefWith } from "./router.js";
import { redraw } from "./store/drawing.js";
import { hasTag } from "./tags.js";
import { thumbnail } from "./widgets.js";

const SHOWN = 24; // nothing is decided unseen, so a larger group is settled in rounds

/** @typedef {Api["Member"]} Member */

/** @param {Member} image */
const keyOf = (image) => `${image.collection}/${image.id}`;

/** @param {Api["Group"]} group */
export const groupKey = (group) => keyOf(group.images[0]);

/** @param {Api["Group"]} group @param {string | null} against
 * @param {Record<string, boolean>} ticks those that the user has changed */
export function groupCard(group, against, ticks) {
  const shown = group.images.slice(0, SHOWN);
  const [suggested] = shown;
  // Similar images are different photos, and only the owner knows which side of a leak must go.
  const isMerge = group.kind === "copies" && !against;
  const kept = shown.filter((image) => ticks[keyOf(image)] ?? (!isMerge || image === suggested));
  const doomed = shown.filter((image) => !kept.includes(image));

  /** @param {Member[]} distinct */
  const dismiss = (distinct) => () =>
    act({
      what: `mark ${suggested.name} as not a duplicate`,
      run: () => api.post("/duplicates/dismiss", { ids: [...new Set(idsOf(distinct))], against }),
      done: "Marked as not duplicates",
    });

  /** @param {Member} image */
  function member(image) {
    const keep = checkbox("Keep", {
      checked: kept.includes(image),
      onchange: ({ currentTarget }) => ((ticks[keyOf(image)] = currentTarget.checked), redraw()),
      "aria-label": `Keep ${image.name}`,
    });
    const url =
      image.collection === collection.name
        ? hrefWith({ image: image.id })
        : href("/", { c: image.collection, image: image.id });
    const alone = shown.length > 2 && image.id !== suggested.id;
    const more = [
      fileType(image),
      against && `in ${image.collection}`,
      image.tags.length ? count(image.tags.length, "tag") : "no tags",
    ];
    return h(
      "li.member",
      { key: keyOf(image) },
      h(
        "a",
        { href: url },
        thumbnail(image, image.name),
        image === suggested && h("span.badge", {}, "Suggested keeper"),
      ),
      h("strong.clip", { title: image.name }, image.name),
      h("span.muted", {}, `${resolution(image)} · ${bytes(image.size)}`),
      h("span.muted.clip", {}, more.filter(Boolean).join(" · ")),
      h(
        "div.write",
        {},
        keep,
        alone && h("button.link", { onclick: dismiss([suggested, image]) }, "Not a duplicate"),
      ),
    );
  }

  const size = count(group.images.length, "image");
  const tools = h(
    "div.tools.write",
    {},
    shown.some(({ id }) => id !== suggested.id) &&
      h("button", { onclick: dismiss(shown) }, "Not duplicates"),
    h(
      "button.primary",
      {
        onclick: () => deleteAllBut(kept[0], doomed, isMerge),
        disabled: !doomed.length || !kept.length,
      },
      doomed.length ? `Delete ${number(doomed.length)}, keep ${number(kept.length)}` : "Delete",
    ),
  );
  return h(
    "section.card.group",
    { key: groupKey(group) },
    h(
      "div.heading",
      {},
      h("h2", {}, group.images.length > SHOWN ? `${SHOWN} of ${size}` : size),
      tools,
    ),
    h("ul.members", {}, shown.map(member)),
  );
}

/** @param {Member} keeper @param {Member[]} doomed @param {boolean} isMerge */
function deleteAllBut(keeper, doomed, isMerge) {
  const byCollection = Map.groupBy(doomed, (image) => image.collection);
  async function run() {
    await apiOf(keeper.collection).get(`/images/${keeper.id}`); // it may have gone meanwhile
    if (isMerge) await sendEdit([keeper.id], inheritance(keeper, doomed));
    for (const [name, images] of byCollection)
      await apiOf(name).post("/delete", { ids: idsOf(images) });
  }
  const from = [...byCollection.keys()].map((name) => `“${name}”`).join(" and ");
  return ask({
    title: `Delete ${count(doomed.length, "image")}?`,
    text: isMerge ? `Tags, names and attributes pass to ${keeper.name}.` : `They leave ${from}.`,
    agree: "Delete",
    danger: true,
    run,
  });
}

/** What the copies have that the keeper lacks. Its own values and rejections win.
 * @param {Member} keeper @param {Member[]} copies */
function inheritance(keeper, copies) {
  const attributes = Object.assign({}, ...copies.map((copy) => copy.attributes), keeper.attributes);
  const given = copies.flatMap(({ tags, bulk_tags }) =>
    tags.filter((tag) => !bulk_tags.includes(tag)),
  );
  return {
    add_tags: [...new Set(given)].filter((tag) => !hasTag(keeper.rejected_tags, tag)),
    add_names: copies.flatMap(({ names }) => names),
    set_attributes: Object.fromEntries(
      Object.entries(attributes).filter(([name]) => !Object.hasOwn(keeper.attributes, name)),
    ),
  };
}
