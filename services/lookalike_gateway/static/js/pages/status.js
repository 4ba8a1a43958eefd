// Collections, queues, workers and tasks, kept up to date.

import { api, apiOf, Problem, service, sleep } from "../api.js";
import { collection } from "../context.js";
import { ask, field } from "../dialog.js";
import { fill, h, iconButton, onSubmit } from "../dom.js";
import { ago, count, modeName, number } from "../format.js";
import { offerJob } from "../jobs.js";
import { toast } from "../notices.js";
import { href } from "../router.js";
import { forgetImages } from "../search/kept-images.js";

const TASKS_SHOWN = 8;
const TASK_NAMES = {
  upload: "Import",
  recluster: "Refit of the clusters",
  vocabulary: "Reading of new tags",
  suggest: "Tag suggestions",
  duplicates: "Search for duplicates",
  extract: "Extraction of a descriptor",
};

const row = (title, note, ...rest) =>
  h("li", {}, h("span.grow.name", {}, title, h("span.muted.note", {}, note)), rest);

export default async function (page) {
  const { parts, signal } = page;
  const drawn = new Map();
  let offered = [];

  /** A list is drawn again only when it has changed, so that it keeps the focus. */
  function draw(list, rows) {
    const text = rows.map((it) => it.textContent).join("\n");
    if (drawn.get(list) !== text) fill(list, rows);
    drawn.set(list, text);
  }
  function showProblems(problems) {
    draw(
      parts.problems,
      problems.map((text) => h("p.notice.bad", { role: "alert" }, text)),
    );
    parts.health.textContent = problems.length ? count(problems.length, "problem") : "All is well";
    parts.health.classList.toggle("bad", problems.length > 0);
  }
  async function updateService() {
    const status = await service.get("/status");
    const own = status.collections.find(({ name }) => name === collection.name);
    offered = status.descriptors;
    showProblems(status.problems);
    parts.images.textContent = own ? number(own.images) : "–";
    parts.refit.textContent = own?.last_refit ? ago(own.last_refit) : "never";
    parts.queuedImages.textContent = number(status.queued_images);
    parts.queuedJobs.textContent = number(status.queued_jobs);
    draw(parts.collections, status.collections.map(collectionRow));
    draw(
      parts.workers,
      status.workers.length
        ? status.workers.map(workerRow)
        : [h("li.muted", {}, "None is running")],
    );
  }
  async function updateTasks() {
    const { tasks } = await api.get("/tasks");
    draw(
      parts.tasks,
      tasks.length
        ? tasks.slice(0, TASKS_SHOWN).map(taskRow)
        : [h("li.muted", {}, "None in the last week")],
    );
  }
  // When a store is down, the tasks fail too, and the status says why.
  const update = () => Promise.all([updateService(), updateTasks().catch(() => {})]);
  async function keepUpdating() {
    while ((await sleep(3000), !signal.aborted)) {
      if (!document.hidden) await update().catch((error) => showProblems([error.message]));
    }
  }

  parts.export.href = `${api.base}/export?format=csv`;
  parts.create.onclick = () => create(offered);
  onSubmit(parts.signOut, async () => {
    sessionStorage.clear();
    await forgetImages().finally(() => parts.signOut.submit());
  });
  offerJob(page, {
    button: parts.recluster,
    kind: "recluster",
    label: "Reclustering",
    start: () => api.post("/recluster"),
    done: () => (toast("The clusters are refitted"), update()),
  });
  await update();
  keepUpdating();
}

function collectionRow(info) {
  const { name, images, pending, descriptors } = info;
  const facts = [
    count(images, "image"),
    pending && `${number(pending)} waiting`,
    descriptors.map(modeName).join(" / "),
  ];
  const open = h(
    "a.button",
    { href: href("/", { c: name }), "aria-label": `Open ${name}` },
    "Open",
  );
  return row(
    h("strong", {}, name),
    facts.filter(Boolean).join(" · "),
    name === collection.name ? h("span.chip.own", {}, "Current") : open,
    iconButton("trash", `Delete ${name}`, () => remove(info), ".write.manage"),
  );
}

function workerRow({ role, host, pid }) {
  return row(
    h("strong", {}, role[0].toUpperCase() + role.slice(1)),
    `${host}, process ${pid}`,
    h("span.health", {}, "Live"),
  );
}

function taskRow({ kind, created, state, total, finished, error }) {
  const facts = [ago(created), kind === "upload" && count(total, "file"), error]
    .filter(Boolean)
    .join(" · ");
  const label = { done: "Done", failed: "Failed", queued: "Queued" }[state];
  const running = total ? `${number(finished)} of ${number(total)}` : "Running";
  return row(
    h("strong", {}, TASK_NAMES[kind]),
    facts,
    h(state === "failed" ? "span.health.bad" : "span.muted", {}, label ?? running),
  );
}

function create(offered) {
  const boxes = offered.map((value) => h("input", { type: "checkbox", value, checked: true }));
  const modes = boxes.map((box) => h("label.check", {}, box, modeName(box.value)));
  async function act(fields) {
    const name = fields.title.value.trim();
    const descriptors = boxes.filter((box) => box.checked).map((box) => box.value);
    if (/^\.|[/\\]/.test(name))
      throw new Problem("A name cannot hold a slash, or start with a dot.");
    if (!descriptors.length) throw new Problem("Choose at least one way to search.");
    await service.post("/collections", { name, descriptors });
    location.assign(href("/", { c: name }));
  }
  const fields = [
    field("Name", { name: "title", maxlength: 100 }),
    h("fieldset", {}, h("legend", {}, "Searchable by"), modes),
  ];
  return ask({ title: "New collection", fields, action: "Create", act });
}

function remove({ name, images }) {
  async function act({ typed }) {
    if (typed.value.trim() !== name.trim()) throw new Problem("That is not its name.");
    await apiOf(name).delete("");
    sessionStorage.removeItem(`import:${name}`);
    location.assign("/status");
  }
  return ask({
    title: `Delete the collection “${name}”?`,
    text: `This deletes ${count(images, "image")} with all tags, and cannot be undone.`,
    fields: field("Type its name to confirm", { name: "typed" }),
    action: "Delete",
    danger: true,
    act,
  });
}
