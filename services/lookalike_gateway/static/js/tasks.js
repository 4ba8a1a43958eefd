// The recent tasks on the Status page, and what went wrong in each.

import { api, service } from "./api.js";
import { h, patch } from "./dom.js";
import { ago, count, number } from "./format.js";
import { draw, redraw } from "./store/drawing.js";
import { Live } from "./store/live.js";
import { row } from "./widgets.js";

const SHOWN = 8;
/** @type {Record<string, string>} */
const NAMES = {
  upload: "Import",
  recluster: "Refit of the clusters",
  vocabulary: "Reading of new tags",
  suggest: "Tag suggestions",
  duplicates: "Search for duplicates",
  extract: "Extraction of a descriptor",
  scan: "Scan of the folders",
  audit: "Audit",
  export: "Export",
};

/** For a `ul.failures`: the items that failed, or came with a note.
 * @param {Pick<Api["Item"], "name" | "error" | "notes">[]} items @param {number} failed how many did, listed or not */
export function remarkRows(items, failed) {
  const unlisted = failed - items.filter(({ error }) => error).length;
  const rows = items.map(({ name, error, notes }) => {
    const remark = error ?? notes?.join(" ");
    return (
      remark &&
      h(error ? "li.bad" : "li", {}, h("strong.name", {}, name), h("span.muted", {}, remark))
    );
  });
  return [rows, unlisted > 0 && h("li.muted", {}, `and ${number(unlisted)} more`)];
}

/** @param {Page} page @param {HTMLElement} list */
export function showTasks(page, list) {
  const { memory } = page;
  async function read() {
    const { tasks } = await api.poll("/tasks");
    const isListed = tasks.some(({ id }) => id === memory.task);
    return { tasks, opened: isListed ? await service.poll(`/tasks/${memory.task}`) : null };
  }
  const recent = new Live(page, read, { every: 3000 });

  /** @param {Api["TaskSummary"]} task */
  function taskRows({ id, kind, created, state, total, finished, failed, error }) {
    const opened = recent.value?.opened?.id === id && memory.task === id && recent.value.opened;
    const toggle = () => ((memory.task = opened ? null : id), recent.reload());
    const running = total ? `${number(finished)} of ${number(total)}` : "Running";
    const hasFailed = state === "failed" || (failed > 0 && failed === total);
    const label = hasFailed ? "Failed" : { done: "Done", queued: "Queued", running }[state];
    const failures = { role: "list", "aria-label": "Failures", tabindex: 0 };
    return [
      row(
        id,
        NAMES[kind] ?? kind,
        [ago(created), kind === "upload" && count(total, "file"), error],
        failed &&
          h(
            "button.link",
            { onclick: toggle, "aria-expanded": String(Boolean(opened)) },
            `${number(failed)} failed`,
          ),
        h(hasFailed ? "span.health.bad" : "span.muted", {}, label),
      ),
      opened &&
        h(
          "li",
          { key: "opened" },
          h("ul.rows.failures.grow", failures, remarkRows(opened.items, failed)),
        ),
    ];
  }
  draw(page, () => {
    const tasks = recent.value?.tasks;
    if (!tasks) return;
    // One with failures is never among those left out.
    const shown = tasks.filter(
      (task, at) => memory.allTasks || at < SHOWN || task.failed || task.error,
    );
    const showAll = () => ((memory.allTasks = true), redraw());
    patch(
      list,
      shown.map(taskRows),
      shown.length < tasks.length &&
        h("li", {}, h("button.link", { onclick: showAll }, "Show earlier tasks")),
      !tasks.length && h("li.muted", {}, "None in the last week"),
    );
  });
}
