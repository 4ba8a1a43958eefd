// Starts a job on the whole collection, shows its progress, and finds it again after a reload.

import { act } from "./actions.js";
import { api, service } from "./api.js";
import { h, patch } from "./dom.js";
import { percent } from "./format.js";
import { toast } from "./notices.js";
import { draw } from "./store/drawing.js";
import { Live, refresh } from "./store/live.js";

/** @param {Api["TaskSummary"]} task */
export const hasEnded = (task) => task.state === "done" || task.state === "failed";

/** Gives a function that says what keeps the service from working, if anything does.
 * @param {Scope} scope @param {() => boolean} isWaiting only then is the service asked */
export function obstacles(scope, isWaiting) {
  const read = async () => (isWaiting() ? (await service.poll("/status")).problems : []);
  const problems = new Live(scope, read, { every: 3000 });
  return () => (isWaiting() && (problems.error?.message ?? problems.value?.join(" "))) || "";
}

/**
 * Makes `button` start a job. Its progress, and why it waits, show in `page.parts.job`. When it
 * ends, everything on the page is read again. Gives `running`, for views.
 * @param {Page} page
 * @param {{ button?: HTMLButtonElement | Part, kind: Api["TaskSummary"]["kind"], label: string,
 *   start: () => Promise<Api["Accepted"]>, done?: string }} job
 */
export function offerJob(page, { button, kind, label, start, done }) {
  /** @type {string | undefined} */
  let followed;

  async function read() {
    const { tasks } = await api.get("/tasks", { active: true });
    const task = tasks.find((it) => it.kind === kind);
    const ended = task?.id !== followed && followed;
    followed = task?.id;
    if (ended) report(ended);
    active.every = task ? 500 : 5000;
    return task;
  }
  /** @param {string} id */
  async function report(id) {
    const task = await service.get(`/tasks/${id}`);
    if (!hasEnded(task)) return void (followed ??= id); // the list was read before it began
    await refresh();
    if (task.error) toast(`${label} failed. ${task.error}`, { bad: true });
    else if (done) toast(done);
  }
  const active = new Live(page, read, { every: 5000 });
  const whyWaiting = obstacles(page, () => Boolean(active.value));
  const run = async () => void (followed = (await start()).task_id);
  const begin = () => act({ what: `start “${label}”`, run });

  if (button) button.onclick = begin;
  draw(page, () => {
    const task = active.value;
    const value = task?.total ? task.finished / task.total : undefined;
    if (button) button.disabled = Boolean(task);
    patch(
      page.parts.job,
      task &&
        h(
          "div.notice.job",
          {},
          h("span", {}, value === undefined ? `${label}…` : `${label}: ${percent(value)}`),
          h("progress", { "aria-label": label, value }),
        ),
      whyWaiting() && h("p.notice.bad", { role: "alert" }, whyWaiting()),
    );
  });
  return {
    begin,
    get running() {
      return Boolean(active.value);
    },
  };
}
