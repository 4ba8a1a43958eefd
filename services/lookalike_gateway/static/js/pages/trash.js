// What has been deleted or changed in the last 30 days, and the way back.

import { act } from "../actions.js";
import { api, service } from "../api.js";
import { collection, mayWrite, seesAll } from "../context.js";
import { ask, field } from "../dialog.js";
import { fill, h, iconButton, patch, say } from "../dom.js";
import { idsOf, inPages, nameOf } from "../edits.js";
import { ago, baseName, count } from "../format.js";
import { Gallery } from "../gallery/gallery.js";
import { barButton, selectAll, selectionBar } from "../gallery/selection-bar.js";
import { empty } from "../notices.js";
import { href } from "../router.js";
import { draw } from "../store/drawing.js";
import { imageList, List } from "../store/list.js";
import { choice, listEnd, row } from "../widgets.js";

const KEPT = "What you delete stays here for 30 days.";

/** @type {Record<string, (page: Page) => Promise<unknown>>} */
const KINDS = { Images: showImages, Tags: showTags, Changes: showChanges };
if (seesAll) KINDS.Collections = showCollections;

/** @param {Page} page */
export default function (page) {
  const { parts, params } = page;
  const names = Object.keys(KINDS);
  const shown = names.find((name) => name.toLowerCase() === params.get("show")) ?? names[0];
  fill(
    parts.kinds,
    names.map((name) => choice(name, href("/trash", { show: name.toLowerCase() }), name === shown)),
  );
  parts.empty.hidden = shown === "Collections";
  parts.empty.onclick = emptyTrash;
  return KINDS[shown](page);
}

/** @param {Page} page */
function showImages(page) {
  const { parts } = page;
  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const { images, total } = await api.get("/trash", { offset, k });
    return { items: images, total };
  }
  const list = imageList(page, load, { now: (image) => image });
  const gallery = new Gallery(page, parts.content, list, {
    picking: true,
    openable: false,
    selectable: mayWrite,
    badge: (image) => baseName(image.name),
    actions: (image) =>
      iconButton("undo", `Restore ${image.name}`, () => restore([image]), ".write"),
    empty: () => empty("trash", "No deleted images", KEPT),
  });
  selectionBar(
    page,
    gallery,
    barButton("undo", "Restore", () => restore(gallery.chosen), ".primary.labelled"),
  );
  parts.selectAll.onclick = () => selectAll(gallery, true);
  draw(page, () => {
    parts.selectAll.hidden = !list.total;
    patch(parts.count, list.total && count(list.total, "image"));
  });
  return list.ready;
}

/** @template T @param {Page} page @param {List<T>} list @param {(item: T) => Child} rowOf @param {string} none */
function showRows(page, list, rowOf, none, text = KEPT) {
  draw(page, () => say(page.parts.rows, list.items.map(rowOf)));
  listEnd(page, list, page.parts.content, () => empty("trash", none, text));
  return list.ready;
}

/** @param {Page} page */
function showTags(page) {
  const load = async () => ({ items: (await api.get("/trash", { k: 1 })).tags, last: true });
  const list = new List(page, load, { keyOf: ({ step }) => step });
  return showRows(page, list, (step) => stepRow(step, "Restore"), "No deleted tags");
}

/** @param {Page} page */
function showChanges(page) {
  /** @param {number} offset @param {number} k */
  const load = async (offset, k) => ({ items: (await api.get("/steps", { offset, k })).steps });
  const list = new List(page, load, { keyOf: ({ step }) => step });
  const text = "Changes made in this app can be undone here for 30 days.";
  return showRows(page, list, (step) => stepRow(step, "Undo"), "No changes to undo", text);
}

/** @param {Page} page */
function showCollections(page) {
  const load = async () => ({ items: (await service.get("/trash")).collections, last: true });
  const list = new List(page, load, { keyOf: ({ id }) => id, every: 10_000 });
  return showRows(page, list, collectionRow, "No deleted collections");
}

/** @param {Image[]} images */
function restore(images) {
  const [ids, name] = [idsOf(images), nameOf(images)];
  const run = () => inPages(ids, (some) => api.post("/trash/restore", { ids: some }));
  return act({ what: `restore ${name}`, run, done: `Restored ${name}`, leaving: ids });
}

/** @param {Api["Step"]} step */
function describe({ kind, tags, to }) {
  const named = tags.map((tag) => `“${tag}”`).join(", ");
  if (kind === "delete-tags") return `${named}, deleted`;
  if (to) return `${named} renamed “${to}”`;
  const what = kind[0].toUpperCase() + kind.slice(1).replaceAll("-", " ");
  return named ? `${what} of ${named}` : what;
}

/** @param {Api["Step"]} step @param {string} verb */
function stepRow(step, verb) {
  const title = describe(step);
  const onclick = () =>
    act({
      what: `${verb.toLowerCase()} ${title}`,
      run: () => api.delete(`/steps/${step.step}`),
      done: ({ images }) => `Changed ${count(images, "image")} back`,
    });
  const button = h("button.write", { onclick, "aria-label": `${verb} ${title}` }, verb);
  return row(step.step, title, [count(step.images, "image"), ago(step.created)], button);
}

/** @param {Api["TrashedCollection"]} trashed */
function collectionRow({ id, name, images, deleted }) {
  async function bringBack() {
    const as = field("Name", { value: name, maxlength: 100 });
    const run = () => service.post(`/trash/${id}/restore`, { name: as.control.value.trim() });
    if (await ask({ title: `Restore the collection “${name}”`, fields: as, agree: "Restore", run }))
      location.assign(href("/", { c: as.control.value.trim() }));
  }
  const erase = () =>
    ask({
      title: `Erase the collection “${name}”?`,
      text: `This erases ${count(images, "image")} with all tags, and cannot be undone.`,
      agree: "Erase",
      danger: true,
      run: () => service.delete(`/trash/${id}`),
      done: `Erased “${name}”`,
    });
  return row(
    id,
    name,
    [count(images, "image"), `deleted ${ago(deleted)}`],
    h("button.write", { onclick: bringBack, "aria-label": `Restore ${name}` }, "Restore"),
    iconButton("trash", `Erase ${name}`, erase, ".write"),
  );
}

async function emptyTrash() {
  const { total } = await api.get("/trash", { k: 1 });
  return ask({
    title: `Empty the trash of “${collection.name}”?`,
    text: `This erases ${count(total, "image")} and all deleted tags for good, and no earlier change can be undone after it. Files in watched folders stay on disk.`,
    agree: "Empty the trash",
    danger: true,
    run: () => api.delete("/trash"),
    done: "The trash is empty",
  });
}
