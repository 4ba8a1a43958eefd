// One group of duplicates, side by side, and the decision about it.

import { act } from "../actions.js";
import { api, apiOf } from "../api.js";
import { collection } from "../context.js";
import { ask, checkbox } from "../dialog.js";
import { h } from "../dom.js";
import { idsOf } from "../edits.js";
import { bytes, count, fileType, number, resolution } from "../format.js";
import { href, hrefWith } from "../router.js";
import { redraw } from "../store/drawing.js";
import { thumbnail } from "../widgets.js";
import { compare } from "./compare.js";
import { askToSettle } from "./settling.js";

const SHOWN = 24; // nothing is decided unseen, so a larger group is settled in rounds

/** @typedef {Api["Member"]} Member */
/** An image, or in a group of identical files one of those.
 * @typedef {{ key: string, image: Member, path: string, choice: Api["Choice"] }} Item */

/** @param {Api["Group"]} group */
export const groupKey = ({ kind, images: [keeper] }) => `${kind}/${keeper.collection}/${keeper.id}`;

/** @param {Api["Group"]} group @returns {Item[]} */
function itemsOf(group) {
  const byFile = group.kind === "identical";
  return group.images.flatMap((image) =>
    image.files.slice(0, byFile ? undefined : 1).map(({ name, folder }, at) => ({
      key: `${groupKey(group)}/${image.collection}/${image.id}/${at}/${name}`,
      image,
      path: image.paths[at],
      choice: {
        id: image.id,
        version: image.version,
        ...(byFile ? { name, folder } : { name: null, folder: null }),
      },
    })),
  );
}

/** @param {Page} page @param {Api["Group"]} group @param {string | null} against */
export function groupCard(page, group, against) {
  /** Those that the user has changed. @type {Record<string, boolean>} */
  const ticks = (page.memory.ticks ??= {});
  const items = itemsOf(group);
  const shown = items.slice(0, SHOWN);
  const [suggested] = shown;
  const isIdentical = group.kind === "identical";
  /** @param {Item} item */
  const isSpare = (item) =>
    item !== suggested &&
    group.settlement?.spare.some(
      ({ id, name, folder }) =>
        id === item.choice.id && name === item.choice.name && folder === item.choice.folder,
    );
  const kept = shown.filter((item) => ticks[item.key] ?? !isSpare(item));
  const doomed = shown.filter((item) => !kept.includes(item));

  /** @param {Item} item */
  function keepBox(item) {
    return checkbox("Keep", {
      checked: kept.includes(item),
      onchange: ({ currentTarget }) => ((ticks[item.key] = currentTarget.checked), redraw()),
      "aria-label": `Keep ${item.path}`,
    });
  }

  /** @param {Item} item */
  function member(item) {
    const { image } = item;
    const more = [
      fileType(image),
      against && `in ${image.collection}`,
      image.tags.length ? count(image.tags.length, "tag") : "no tags",
    ];
    const takeOut = () => dismiss(group, against, image);
    return h(
      "li.member",
      { key: item.key },
      picture(image, item === suggested && h("span.badge", {}, "Suggested keeper")),
      h("strong.clip", { title: item.path }, image.name),
      h("span.muted", {}, `${resolution(image)} · ${bytes(image.size)}`),
      h("span.muted.clip", {}, more.filter(Boolean).join(" · ")),
      h("span.relation", {}, item === suggested ? `Suggested because ${group.reason}` : image.note),
      h(
        "div",
        {},
        h("span.write", {}, keepBox(item)),
        item !== suggested &&
          h("button.link", { onclick: () => compare(suggested.image, image) }, "Compare"),
        shown.length > 2 && h("button.link.write", { onclick: takeOut }, "Not a duplicate"),
      ),
    );
  }

  /** @param {Item} item */
  function file(item) {
    const reason =
      item === suggested && h("span.muted.note", {}, `Suggested because ${group.reason}`);
    const path = h("span.grow.name", {}, item.path, reason);
    return h("li", { key: item.key }, path, h("span.write", {}, keepBox(item)));
  }

  const size = count(items.length, isIdentical ? "identical file" : "image");
  const settle = () => (against ? deleteAcross(doomed) : askToSettle(page, kept[0], doomed));
  const tools = h(
    "div.tools.write",
    {},
    !isIdentical && h("button", { onclick: () => dismiss(group, against) }, "Not duplicates"),
    h(
      "button.primary",
      { onclick: settle, disabled: !doomed.length || !kept.length },
      doomed.length ? `Delete ${number(doomed.length)}, keep ${number(kept.length)}` : "Delete",
    ),
  );
  return h(
    "section.card.group",
    { key: groupKey(group) },
    h(
      "div.heading",
      {},
      h("h2", {}, items.length > SHOWN ? `${SHOWN} of ${size}` : size),
      group.bytes > 0 && h("span.muted", {}, `${bytes(group.bytes)} to gain`),
      tools,
    ),
    isIdentical
      ? h("div.identical", {}, picture(suggested.image), h("ul.rows", {}, shown.map(file)))
      : h("ul.members", {}, shown.map(member)),
  );
}

/** @param {Member} image @param {Child} [badge] */
function picture(image, badge) {
  const url =
    image.collection === collection.name
      ? hrefWith({ image: image.id })
      : href("/", { c: image.collection, image: image.id });
  return h("a.picture", { href: url }, thumbnail(image, image.name), badge);
}

/** @param {Api["Group"]} group @param {string | null} against @param {Member} [only] */
function dismiss({ images }, against, only) {
  const rest = images.filter((it) => it !== only);
  const opposite = rest.filter((it) => it.collection !== only?.collection);
  const body =
    only && !against
      ? { ids: [only.id], apart_from: idsOf(rest) }
      : { ids: [...new Set(idsOf(only ? [only, ...opposite] : images))], against };
  return act({
    what: `mark ${(only ?? images[0]).name} as not a duplicate`,
    run: () => api.post("/duplicates/dismiss", body),
    done: "Marked as not duplicates",
    undo: ({ dismissal }) => api.delete(`/duplicates/dismissals/${dismissal}`),
  });
}

/** Between two collections nothing is merged: each loses its own. @param {Item[]} doomed */
function deleteAcross(doomed) {
  const images = doomed.map((item) => item.image);
  const byCollection = [...Map.groupBy(images, (image) => image.collection)];
  return ask({
    title: `Delete ${count(doomed.length, "image")}?`,
    text: `They go to the trash of ${byCollection.map(([name]) => `“${name}”`).join(" and ")}.`,
    agree: "Delete",
    danger: true,
    run: () =>
      Promise.all(
        byCollection.map(([name, own]) => apiOf(name).post("/delete", { ids: idsOf(own) })),
      ),
    done: `Deleted ${count(doomed.length, "image")}`,
    undo: (answers) =>
      Promise.all(
        answers.map(({ step }, at) => step && apiOf(byCollection[at][0]).delete(`/steps/${step}`)),
      ),
  });
}
