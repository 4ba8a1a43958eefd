// What has been deleted or changed in the last 30 days, and the way back.

import { act } from "../actions.js";
import { api, service } from "../api.js";
import { collection, mayWrite, seesAll } from "../context.js";
import { ask, field } from "../dialog.js";
import { h, iconButton, patch } from "../dom.js";
import { idsOf, inPages, nameOf } from "../edits.js";
import { ago, baseName, count } from "../format.js";
import { Gallery } from "../gallery/gallery.js";
import { barButton, selectAll, selectionBar } from "../gallery/selection-bar.js";
import { empty } from "../notices.js";
import { href } from "../router.js";
import { draw, redraw } from "../store/drawing.js";
import { imageList } from "../store/list.js";
import { live } from "../store/live.js";
import { row } from "../widgets.js";

const STEPS_SHOWN = 5;

/** @param {Page} page */
export default async function (page) {
  const { parts, memory } = page;
  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const { images, total, tags } = await api.get("/trash", { offset, k });
    return { items: images, total, tags };
  }
  const list = imageList(page, load, { now: (image) => image });
  const gallery = new Gallery(page, parts.grid, list, {
    picking: true,
    openable: false,
    selectable: mayWrite,
    badge: (image) => baseName(image.name),
    actions: (image) =>
      iconButton("undo", `Restore ${image.name}`, () => restore([image]), ".write"),
    empty: () => empty("trash", "No deleted images", "What you delete stays here for 30 days."),
  });
  selectionBar(
    page,
    gallery,
    barButton("undo", "Restore", () => restore(gallery.chosen), ".primary.labelled"),
  );
  parts.selectAll.onclick = () => selectAll(gallery, true);

  memory.steps ??= STEPS_SHOWN;
  const [changes, collections] = await Promise.all([
    live(page, () => api.get("/steps", { k: memory.steps })),
    live(page, async () => (seesAll ? (await service.get("/trash")).collections : []), {
      every: 10_000,
    }),
    list.ready,
  ]);
  parts.moreSteps.onclick = () => (
    (memory.steps = Math.min(memory.steps + 50, 1000)),
    changes.reload().then(redraw)
  );
  draw(page, () => {
    /** @type {Api["Step"][]} */
    const tags = list.answer?.tags ?? [];
    const { steps, total } = changes.value;
    const others = steps.filter(({ step }) => !tags.some((it) => it.step === step));
    for (const [name, rows] of Object.entries({
      tags: tags.map((step) => stepRow(step, "Restore")),
      steps: others.map((step) => stepRow(step, "Undo")),
      collections: collections.value.map(collectionRow),
    })) {
      patch(parts[name], rows);
      parts[`${name}Section`].hidden = !rows.length;
    }
    parts.moreSteps.hidden = steps.length >= total;
    parts.images.hidden = !list.total;
    patch(parts.count, list.total && count(list.total, "image"));
    parts.empty.disabled = !list.total && !total;
    parts.empty.onclick = () => emptyTrash(list.total ?? 0);
  });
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
  if (kind === "delete-tags") return named;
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

/** @param {number} images */
function emptyTrash(images) {
  return ask({
    title: `Empty the trash of “${collection.name}”?`,
    text: `This erases ${count(images, "image")} and all deleted tags for good, and no earlier change can be undone after it. Files in watched folders stay on disk.`,
    agree: "Empty the trash",
    danger: true,
    run: () => api.delete("/trash"),
    done: "The trash is empty",
  });
}
