// Tags on their way to other programs: the watched folders, sheets, and the hierarchy of flat tags.

import { act } from "../actions.js";
import { api } from "../api.js";
import { collection, isOwner } from "../context.js";
import { ask, checkbox, field } from "../dialog.js";
import { h, icon, patch } from "../dom.js";
import { ago, count, number } from "../format.js";
import { offerJob } from "../jobs.js";
import { draw } from "../store/drawing.js";
import { live } from "../store/live.js";

const CHANGES_SHOWN = 100;
const IN_STEP = {
  off: "Tags are written only when you ask.",
  sidecars: "Kept in step: tags are written to sidecars as they change.",
  embed: "Kept in step: tags are written into the files as they change.",
};

/** @typedef {Api["Folder"]} Folder */

/** @param {Page} page */
export default async function (page) {
  const { parts } = page;
  async function read() {
    const [{ folders }, { exports }] = await Promise.all([
      api.get("/folders"),
      api.get("/exports"),
    ]);
    return { folders, exports };
  }
  const state = await live(page, read, { every: 3000 });

  let asked = { id: "", embed: false, dry_run: true };
  function start() {
    const { id, ...options } = asked;
    return api.post(`/folders/${id}/export`, options);
  }
  const job = offerJob(page, { kind: "export", label: "Export", start });

  /** @param {Folder} folder @param {boolean} dry_run */
  function exportTo({ id, path, writable }, dry_run) {
    const where = placeField();
    const allow = checkbox("Allow Lookalike to change this folder", { required: true });
    return ask({
      title: dry_run ? `Preview an export to ${path}` : `Export to ${path}?`,
      text: dry_run
        ? "Nothing is changed, here or there."
        : "Keywords that were removed on one side are removed on the other too.",
      fields: [where, !writable && !dry_run && allow],
      agree: dry_run ? "Preview" : "Export",
      run: async () => {
        if (!writable && !dry_run) await api.patch(`/folders/${id}`, { writable: true });
        asked = { id, embed: where.control.value === "embed", dry_run };
      },
    }).then((agreed) => agreed && job.begin());
  }

  /** @param {Folder} folder */
  function card(folder) {
    const last = state.value.exports.find((it) => it.folder === folder.id);
    const disabled = job.running || !folder.online;
    return h(
      "section.card.stack",
      { key: folder.id, "aria-label": folder.path },
      h("h2.name", {}, folder.path),
      h("p.muted", {}, folder.online ? IN_STEP[folder.keep_in_step] : "The folder is offline."),
      isOwner &&
        h(
          "div.tools.start",
          { key: "tools" },
          h("button.primary", { disabled, onclick: () => exportTo(folder, false) }, "Export now"),
          h("button", { disabled, onclick: () => exportTo(folder, true) }, "Preview"),
          h("button", { onclick: () => keepInStep(folder) }, icon("refresh"), "Keep in step"),
        ),
      last && outcome(last),
    );
  }

  const quoted = `'${collection.name.replaceAll("'", "'\\''")}'`;
  parts.command.textContent = `lookalike export FOLDER -c ${quoted}`;
  for (const format of ["csv", "jsonl", "parquet", "txt"])
    parts[format].href = `${api.base}/export?format=${format}`;
  parts.restore.onclick = () =>
    act({
      what: "restore the hierarchy",
      run: () => api.post("/restore-hierarchy", {}),
      done: ({ images }) =>
        images ? `Restored the paths of ${count(images, "image")}` : "No flat tag has a path",
    });
  draw(page, () => {
    parts.folders.hidden = !state.value.folders.length;
    patch(parts.folders, state.value.folders.map(card));
  });
}

/** @param {Child[]} more options */
function placeField(...more) {
  return field(
    "Write the tags",
    {},
    "select",
    h("option", { value: "sidecars" }, "to sidecars"),
    h("option", { value: "embed" }, "into the files, for Lightroom"),
    ...more,
  );
}

/** @param {Folder} folder */
function keepInStep({ id, path, keep_in_step }) {
  const where = placeField(h("option", { value: "off" }, "only when I ask"));
  if (keep_in_step !== "off") where.control.value = keep_in_step;
  const chosen = () => /** @type {Folder["keep_in_step"]} */ (where.control.value);
  return ask({
    title: `Keep ${path} in step?`,
    text: "Lookalike may then change this folder, and exports to it whenever a tag or a keyword changes.",
    fields: [where],
    agree: "Save",
    run: () =>
      api.patch(`/folders/${id}`, {
        keep_in_step: chosen(),
        ...(chosen() !== "off" && { writable: true }),
      }),
    done: "Saved",
  });
}

/** @param {Api["LastExport"]} last */
function outcome({ dry_run, ended, written, failed, changed, changes = [], problems = [], step }) {
  const summary = [
    `${dry_run ? "Preview" : "Last export"}, ${ago(ended)}:`,
    `${count(written, "file")} ${dry_run ? "to write" : "written"}${failed ? "," : "."}`,
    failed && `${number(failed)} left alone.`,
  ];
  const shown = changes.slice(0, CHANGES_SHOWN);
  const undo = () =>
    act({ what: "undo the changes", run: () => api.delete(`/steps/${step}`), done: "Undone" });
  return h(
    "div.stack",
    { key: "outcome" },
    h("p", { role: "status" }, summary.filter(Boolean).join(" ")),
    changed + failed > 0 &&
      h(
        "ul.rows.failures",
        { "aria-label": "Changes", tabindex: 0 },
        problems.slice(0, CHANGES_SHOWN).map((text) => h("li.bad", {}, h("strong.name", {}, text))),
        shown.map((it) =>
          h("li", {}, h("strong.name", {}, it.name), h("span.muted.name", {}, described(it))),
        ),
        changed > shown.length && h("li.muted", {}, `and ${number(changed - shown.length)} more`),
      ),
    step &&
      h("p", {}, h("button.write", { onclick: undo }, icon("undo"), "Undo what it changed here")),
  );
}

/** @param {Api["FileChange"]} change */
function described({ written, added_on_disk, removed_on_disk, added_here, removed_here }) {
  /** @param {string[]} added @param {string[]} removed */
  const listed = (added, removed) =>
    [...added.map((tag) => `+${tag}`), ...removed.map((tag) => `−${tag}`)].join("; ");
  const here = listed(added_here, removed_here);
  const there = listed(added_on_disk, removed_on_disk) || "the same keywords";
  const sides = [here && `Here: ${here}`, written.length && `${written.join(" and ")}: ${there}`];
  return sides.filter(Boolean).join(" · ");
}
