// The folders that are read in place: how far each has come, what failed, and its settings.

import { act } from "../actions.js";
import { api } from "../api.js";
import { isOwner } from "../context.js";
import { ask, checkbox, field } from "../dialog.js";
import { h, icon, onSubmit, patch, say } from "../dom.js";
import { ago, count, duration, number } from "../format.js";
import { obstacles } from "../jobs.js";
import { empty } from "../notices.js";
import { href } from "../router.js";
import { draw } from "../store/drawing.js";
import { live } from "../store/live.js";
import { remarkRows } from "../tasks.js";

const FAILURES_SHOWN = 200;

/** @typedef {Api["Folder"]} Folder */

/** @param {Page} page */
export default async function (page) {
  const { parts } = page;
  async function read() {
    const [{ folders }, { tasks }] = await Promise.all([
      api.get("/folders"),
      api.get("/tasks", { active: true }),
    ]);
    const failures = await Promise.all(
      folders.map(
        ({ id, failed }) => failed && api.get(`/folders/${id}/failures`, { k: FAILURES_SHOWN }),
      ),
    );
    return { folders, failures, isScanning: tasks.some(({ kind }) => kind === "scan") };
  }
  const state = await live(page, read, { every: 2000 });
  const isWorking = () =>
    state.value.isScanning || state.value.folders.some((it) => it.second_pass.left);
  const whyWaiting = obstacles(page, isWorking);

  parts.scan.onclick = () => act({ what: "scan the folders", run: () => api.post("/scan") });
  onSubmit(parts.add, async ({ path, byFolder }) => {
    const asked = { path: path.value.trim(), ...(byFolder.checked && { tags_from_folder: true }) };
    if (await act({ what: `watch ${asked.path}`, run: () => api.post("/folders", asked) }))
      parts.add.reset();
  });
  draw(page, () => {
    const { folders, failures, isScanning } = state.value;
    parts.scan.hidden = !folders.length;
    patch(parts.state, isScanning && "Scanning…");
    say(parts.trouble, whyWaiting());
    patch(
      parts.folders,
      folders.map((folder, at) => card(folder, failures[at] || undefined)),
    );
    const text = "Only the owner's key can add one.";
    patch(parts.end, !folders.length && !isOwner && empty("folder", "No folder is watched", text));
  });
}

/** @param {Folder} folder @param {Api["FailedFiles"]} [failed] */
function card(folder, failed) {
  const { id, path, online, files, missing, scanned, exclude } = folder;
  const facts = [
    count(files, "file"),
    missing && `${number(missing)} missing, with their tags kept`,
    scanned && `scanned ${ago(scanned)}`,
    folder.writable && "tags may be written to it",
    exclude.length && `leaves out ${exclude.join(", ")}`,
  ];
  /** @param {Api["Offline"]} part */
  const offline = ({ name, cause }) =>
    `${name ? `${name} is offline` : "Offline"}: ${cause.replace(/\.?$/, ".")} Its images stay, and can still be searched.`;
  const rows = failed?.failures.map(({ name, cause }) => ({ name, error: cause }));
  return h(
    "section.card.stack",
    { key: id, "aria-label": path },
    h(
      "div.heading",
      {},
      h("h2.grow", {}, path),
      h(online ? "span.health" : "span.health.bad", {}, online ? "Online" : "Offline"),
    ),
    h("p.muted.name", {}, facts.filter(Boolean).join(" · ")),
    [...folder.offline.map(offline), ...folder.problems].map((text) =>
      h("p.notice.bad", { key: text }, text),
    ),
    passBar("Ready to browse", folder.first_pass, files + folder.first_pass.left),
    passBar("Ready to search", folder.second_pass, files + folder.first_pass.left),
    failed &&
      h(
        "details",
        {},
        h(
          "summary",
          {},
          `${count(failed.total, "file")} failed. Each is tried again when it changes.`,
        ),
        h(
          "ul.rows.failures",
          { "aria-label": "Failures", tabindex: 0 },
          remarkRows(rows ?? [], failed.total),
        ),
      ),
    h(
      "div.tools.start",
      { key: "tools" },
      files && h("a.button", { key: "view", href: href("/") }, icon("image"), "View the images"),
      (missing > 0 || folder.offline.length > 0) &&
        h(
          "button.write",
          { key: "forget", onclick: () => forgetMissing(folder) },
          "Forget what is missing",
        ),
      isOwner && [
        h("button", { key: "settings", onclick: () => change(folder) }, icon("pencil"), "Settings"),
        folder.stored_copies &&
          h("button", { key: "free", onclick: () => freeCopies(folder) }, "Free the stored copies"),
        h("button.quiet", { key: "stop", onclick: () => stopWatching(folder) }, "Stop watching"),
      ],
    ),
  );
}

/** @param {string} label @param {Api["Pass"]} pass @param {number} total */
function passBar(label, { left, seconds }, total) {
  if (!left) return null;
  const done = Math.max(total - left, 0);
  const time =
    seconds !== null &&
    (duration(seconds) ? `, about ${duration(seconds)} left` : ", under a minute left");
  return h(
    "label.field",
    { key: label },
    h("span.muted", {}, `${label}: ${number(done)} of ${number(done + left)}`, time),
    h("progress", { value: done, max: done + left }),
  );
}

/** @param {Folder} folder */
function change(folder) {
  const optional = { required: false };
  const path = field("Path. Change it if the folder has moved", { value: folder.path });
  const exclude = field(
    "Leave out, one pattern a line",
    { ...optional, rows: 3, placeholder: "*.png\ndrafts/" },
    "textarea",
    folder.exclude.join("\n"),
  );
  const labels = field("Path of a label sheet", { ...optional, value: folder.labels });
  const byFolder = checkbox("Tag each image with the name of its folder", {
    checked: folder.tags_from_folder,
  });
  const writable = checkbox("Allow tags to be written to it, when I ask", {
    checked: folder.writable,
  });
  const asked = () => ({
    ...(path.control.value !== folder.path && { path: path.control.value.trim() }),
    exclude: exclude.control.value.split("\n").filter((line) => line.trim()),
    labels: labels.control.value.trim(),
    tags_from_folder: byFolder.control.checked,
    writable: writable.control.checked,
  });
  return ask({
    title: "Folder settings",
    fields: [path, exclude, labels, byFolder, writable],
    agree: "Save",
    run: () => api.patch(`/folders/${folder.id}`, asked()),
    done: "Saved",
  });
}

/** @param {Folder} folder */
function forgetMissing({ id }) {
  return ask({
    title: "Forget the files that are missing or offline?",
    text: "They go to the trash with their tags, and can be restored from there for 30 days.",
    agree: "Forget them",
    danger: true,
    run: () => api.delete(`/folders/${id}/missing`),
    done: ({ images }) => `Moved ${count(images, "image")} to the trash`,
  });
}

/** @param {Folder} folder */
function freeCopies({ id, path, stored_copies }) {
  return ask({
    title: `Free ${count(stored_copies, "stored copy", "stored copies")}?`,
    text: `These files were uploaded before ${path} was watched. From then on they are read only from there.`,
    agree: "Free them",
    run: () => api.delete(`/folders/${id}/copies`),
    done: "Freed the stored copies",
  });
}

/** @param {Folder} folder */
function stopWatching({ id, path, files }) {
  return ask({
    title: `Stop watching ${path}?`,
    text: `${count(files, "file")} will go to the trash, and come back whole if you watch it again within 30 days. Nothing in the folder is touched.`,
    agree: "Stop watching",
    danger: true,
    run: () => api.delete(`/folders/${id}`),
    done: `Stopped watching ${path}`,
  });
}
