// Starts a job on the whole collection, shows its progress, and finds it again after a reload.

import { api, Problem, service, sleep } from "./api.js";
import { fill, h } from "./dom.js";
import { percent } from "./format.js";

export const hasEnded = (task) => task.state === "done" || task.state === "failed";

/** Makes `button` start the job. Progress shows in `page.parts.job`; `done` runs after it. */
export function offerJob(page, { button, kind, label, start, done }) {
  const [text, bar] = [h("span"), h("progress", { "aria-label": label })];

  async function follow(started) {
    button.disabled = true;
    text.textContent = `${label}…`;
    fill(page.parts.job, h("div.notice.job", {}, text, bar));
    try {
      const { task_id: id } = await started;
      for (let pause = 100; !page.signal.aborted; pause = Math.min(2 * pause, 1000)) {
        const task = await service.get(`/tasks/${id}`);
        if (task.state === "failed") throw new Problem(task.error);
        if (task.state === "done") return page.signal.aborted || done();
        if (task.total) {
          bar.value = task.finished / task.total;
          text.textContent = `${label}: ${percent(bar.value)}`;
        }
        await sleep(pause);
      }
    } finally {
      button.disabled = false;
      fill(page.parts.job);
    }
  }

  button.onclick = () => follow(start());
  api.get("/tasks", { active: true }).then(({ tasks }) => {
    const running = tasks.find((task) => task.kind === kind);
    if (running && !button.disabled) return follow({ task_id: running.id });
  });
}
