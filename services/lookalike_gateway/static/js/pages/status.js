// Collections, queues, workers and tasks, kept up to date.

import { api, apiOf, Problem, service } from "../api.js";
import { collection } from "../context.js";
import { ask, checkbox, field } from "../dialog.js";
import { h, iconButton, onSubmit, patch } from "../dom.js";
import { ago, count, modeName, number } from "../format.js";
import { offerJob } from "../jobs.js";
import { href } from "../router.js";
import { forgetImages } from "../search/kept-images.js";
import { draw } from "../store/drawing.js";
import { store } from "../store/images.js";
import { Live } from "../store/live.js";
import { showTasks } from "../tasks.js";
import { row } from "../widgets.js";

/** @param {Page} page */
export default async function (page) {
  const { parts } = page;
  const status = new Live(page, () => service.poll("/status"), { every: 3000 });
  draw(page, () => {
    const { value, error } = status;
    const reported = error ? [error.message] : value?.problems;
    const problems = reported?.length || !store.trouble ? reported : [store.trouble];
    patch(
      parts.problems,
      problems?.map((text) => h("p.notice.bad", { key: text, role: "alert" }, text)),
    );
    const isWell = !problems?.length && !status.isOverdue;
    const trouble = problems?.length ? count(problems.length, "problem") : "No answer yet";
    patch(parts.health, isWell ? problems && "All is well" : trouble);
    parts.health.classList.toggle("bad", !isWell);
    if (value?.collections.length) showService(parts, value); // with none, Redis was not reached
  });
  showTasks(page, parts.tasks);

  parts.export.href = `${api.base}/export?format=csv`;
  parts.create.onclick = create;
  onSubmit(parts.signOut, async () => {
    sessionStorage.clear();
    addEventListener("pagehide", () => sessionStorage.clear());
    await forgetImages().finally(() => parts.signOut.submit());
  });
  offerJob(page, {
    button: parts.recluster,
    kind: "recluster",
    label: "Reclustering",
    start: () => api.post("/recluster"),
    done: "The clusters are refitted",
  });
  await status.ready;
}

/** @param {Parts} parts @param {Api["Status"]} status */
function showService(parts, status) {
  const own = status.collections.find(({ name }) => name === collection.name);
  patch(parts.images, own ? number(own.images) : "–");
  patch(parts.refit, own?.last_refit ? ago(own.last_refit) : "never");
  patch(parts.queuedImages, number(status.queued_images));
  patch(parts.queuedJobs, number(status.queued_jobs));
  patch(parts.collections, status.collections.map(collectionRow));
  patch(
    parts.workers,
    status.workers.length ? status.workers.map(workerRow) : h("li.muted", {}, "None is running"),
  );
}

/** @param {Api["CollectionInfo"]} info */
function collectionRow(info) {
  const { name, images, pending, descriptors, changeover } = info;
  const open = h(
    "a.button",
    { href: href("/", { c: name }), "aria-label": `Open ${name}` },
    "Open",
  );
  return row(
    name,
    name,
    [
      count(images, "image"),
      pending && `${number(pending)} waiting`,
      descriptors.map(modeName).join(" / "),
      changeover && `changing over, ${count(changeover.images_left, "image")} to go`,
    ],
    name === collection.name ? h("span.chip.own", {}, "Current") : open,
    iconButton("pencil", `Choose how ${name} is searched`, () => choose(info), ".write.manage"),
    iconButton("trash", `Delete ${name}`, () => remove(info), ".write.manage"),
  );
}

/** @param {Api["Worker"]} worker */
function workerRow({ id, role, host, pid, device, collections }) {
  const share = role === "searcher" && `holds ${collections?.join(", ") || "no collection"}`;
  const title = role[0].toUpperCase() + role.slice(1);
  return row(
    id,
    title,
    [`${host}, process ${pid}`, device?.toUpperCase(), share],
    h("span.health", {}, "Live"),
  );
}

/** A checkbox for each descriptor. @param {string[]} [held] by default, the built-in ones */
async function descriptorChoice(held) {
  const offered = (await service.get("/descriptors")).descriptors;
  const ticked = held ?? offered.filter((it) => !it.own).map((it) => it.name);
  const names = [...new Set([...ticked, ...offered.map((it) => it.name)])];
  const boxes = names.map((value) =>
    checkbox(modeName(value), { value, checked: ticked.includes(value) }),
  );
  function chosen() {
    const descriptors = names.filter((_, at) => boxes[at].control.checked);
    if (!descriptors.length) throw new Problem("Choose at least one way to search.");
    return descriptors;
  }
  return { fieldset: h("fieldset", {}, h("legend", {}, "Searchable by"), boxes), names, chosen };
}

async function create() {
  const title = field("Name", { name: "title", maxlength: 100 });
  const { fieldset, chosen } = await descriptorChoice();
  const name = () => title.control.value.trim();
  const run = async () => service.post("/collections", { name: name(), descriptors: chosen() });
  if (await ask({ title: "New collection", fields: [title, fieldset], agree: "Create", run }))
    location.assign(href("/", { c: name() }));
}

/** @param {Api["CollectionInfo"]} info */
async function choose({ name, descriptors: before }) {
  const { fieldset, names, chosen } = await descriptorChoice(before);
  const options = names.map((value) => h("option", { value }, modeName(value)));
  const first = field("Searched by default with", {}, "select", ...options);
  await ask({
    title: `How is “${name}” searched?`,
    text: "Every image is described again for a new one. Until then, searches work as they do now.",
    fields: [fieldset, first],
    agree: "Change",
    async run() {
      const leads = (/** @type {string} */ it) => Number(it === first.control.value);
      const descriptors = chosen().sort((a, b) => leads(b) - leads(a));
      return apiOf(name).patch("", { descriptors });
    },
    done: `Changed how “${name}” is searched`,
    undo: () => apiOf(name).patch("", { descriptors: before }),
  });
}

/** @param {Api["CollectionInfo"]} info */
async function remove({ name, images, pending }) {
  const waiting = pending ? `, and ${number(pending)} still being imported,` : "";
  const deleted = await ask({
    title: `Delete the collection “${name}”?`,
    text: `This deletes ${count(images, "image")}${waiting} with all tags. You can restore it from the trash for 30 days.`,
    fields: field("Type its name to confirm", { name: "typed" }),
    agree: "Delete",
    danger: true,
    async run({ typed }) {
      if (typed.value.trim() !== name.trim()) throw new Problem("That is not its name.");
      await apiOf(name).delete("");
      sessionStorage.removeItem(`import:${name}`);
    },
    done: `Deleted the collection “${name}”`,
    async undo() {
      const found = (await service.get("/trash")).collections.find((it) => it.name === name);
      if (!found) throw new Problem("It is no longer in the trash.");
      await service.post(`/trash/${found.id}/restore`);
    },
  });
  if (deleted && name === collection.name) location.assign("/trash?show=collections");
}
