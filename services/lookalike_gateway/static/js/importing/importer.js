// Sends images in batches and follows their tasks. The tally outlasts a reload; unsent files cannot.

import { api, asProblem, randomKey, service, sleep } from "../api.js";
import { collection, limits } from "../context.js";
import { bytes } from "../format.js";
import { hasEnded } from "../jobs.js";
import { redraw } from "../store/drawing.js";
import { unreadable } from "./files.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 64 * 2 ** 20;
const REMARKS_KEPT = 1000;
const RECENT = 10;
const STORAGE_KEY = `import:${collection.name}`;

/** @typedef {{ name: string, tags: string[], sidecars: File[], file?: File, error?: string }} Upload */

const newRun = () => ({
  total: 0,
  added: 0,
  duplicate: 0,
  failed: 0,
  /** Waiting to be sent, or on their way. */
  queued: 0,
  /** Given up, by a stop or a reload. */
  notSent: 0,
  /** The batch on its way. @type {{ key: string, total: number } | null} */
  sending: null,
  /** Those that have not ended, oldest first. @type {{ id: string, total: number, finished: number }[]} */
  tasks: [],
  /** The files that failed, or came with a note. @type {Api["Item"][]} */
  remarks: [],
  /** @type {string[]} */
  recent: [],
});

class Importer {
  /** @type {ReturnType<typeof newRun>} */
  run = { ...newRun(), ...JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}") };
  /** Why it is waiting, if it is. @type {string | null} */
  trouble = null;
  /** @type {Upload[]} */
  #queue = [];
  #sent = Promise.resolve();
  #stopped = false;
  #watching = false;

  get busy() {
    return this.run.queued > 0 || this.run.tasks.length > 0;
  }

  get finished() {
    const { added, duplicate, failed, tasks } = this.run;
    return tasks.reduce((sum, task) => sum + task.finished, added + duplicate + failed);
  }

  /** @param {Upload[]} uploads */
  add(uploads) {
    if (!this.busy) this.run = newRun();
    this.run.total += uploads.length;
    this.run.queued += uploads.length;
    [this.#queue, this.#stopped] = [this.#queue.concat(uploads), false];
    this.#changed();
    this.#sent = this.#sent.then(async () => {
      while (this.#queue.length) await this.#send(this.#nextBatch());
    });
  }

  stop() {
    this.#stopped = true;
    this.#giveUp(this.#queue.splice(0).length);
  }

  dismiss() {
    this.run = newRun();
    this.#changed();
  }

  resume() {
    addEventListener("beforeunload", (event) => this.run.queued && event.preventDefault());
    const { queued, sending } = this.run;
    this.#giveUp(queued - (sending?.total ?? 0));
    if (sending)
      this.#sent = this.#hasArrived(sending).then((it) => void (it || this.#giveUp(sending.total)));
    this.#watch();
    if (collection.pending && location.pathname !== "/import") this.findRunning();
  }

  /** Takes on the uploads of another tab or the command, unless it has something left to tell. */
  async findRunning() {
    const isFree = () => !this.busy && !this.run.notSent && !this.run.failed;
    if (!isFree()) return;
    const { tasks } = await api.get("/tasks", { active: true });
    const uploads = tasks.filter(({ kind }) => kind === "upload").reverse();
    if (!isFree() || !uploads.length) return;
    this.run = { ...newRun(), total: uploads.reduce((sum, task) => sum + task.total, 0) };
    this.run.tasks = uploads.map(({ id, total, finished }) => ({ id, total, finished }));
    this.#changed();
    this.#watch();
  }

  /** @param {number} files */
  #giveUp(files) {
    this.run.notSent += files;
    this.run.queued -= files;
    this.#changed();
  }

  #nextBatch() {
    let size = 0;
    const isFull = (/** @type {Upload} */ { file }, /** @type {number} */ at) =>
      at === BATCH_FILES || (size += file?.size ?? 0) - (file?.size ?? 0) >= BATCH_BYTES;
    const end = this.#queue.findIndex(isFull);
    return this.#queue.splice(0, end < 0 ? Infinity : end);
  }

  /** @param {Upload[]} wanted @returns {Promise<void>} */
  async #send(wanted) {
    if (this.#stopped) return this.#giveUp(wanted.length);
    const causes = await Promise.all(wanted.map(whyUnfit));
    wanted.forEach((upload, at) => causes[at] && this.#refuse([upload], causes[at]));
    const batch = wanted.filter((_, at) => !causes[at]);
    if (!batch.length) return;

    const sending = (this.run.sending = { key: randomKey(), total: batch.length });
    this.#changed();
    try {
      this.#accepted(sending, await api.post("/images", formOf(batch), { key: sending.key }));
    } catch (error) {
      const { message, isPassing, status } = asProblem(error);
      if (isPassing) {
        this.#wait(message);
        await sleep(2000);
        return (await this.#hasArrived(sending)) ? undefined : this.#send(batch);
      }
      this.run.sending = null;
      // One bad name, or a proxy's limit on size, should cost only the file at fault.
      if (batch.length === 1 || ![413, 422].includes(status)) return this.#refuse(batch, message);
      await this.#send(batch.slice(0, batch.length >> 1));
      await this.#send(batch.slice(batch.length >> 1));
    }
  }

  /** Asks again under the batch's key, with no files: only a batch that arrived is accepted.
   * @param {{ key: string, total: number }} sending */
  async #hasArrived(sending) {
    for (; ; await sleep(2000)) {
      try {
        this.#accepted(sending, await api.post("/images", undefined, { key: sending.key }));
        return true;
      } catch (error) {
        const { message, status } = asProblem(error);
        if (![0, 502, 504].includes(status)) return ((this.run.sending = null), false);
        this.#wait(message);
      }
    }
  }

  /** @param {{ total: number }} sending @param {Api["Accepted"]} answer */
  #accepted({ total }, { task_id: id }) {
    this.run.tasks.push({ id, total, finished: 0 });
    this.run.queued -= total;
    this.run.sending = this.trouble = null;
    this.#changed();
    this.#watch();
  }

  /** @param {string} cause */
  #wait(cause) {
    this.trouble = `${cause} The import carries on as soon as it can.`;
    this.#changed();
  }

  /** @param {Upload[]} uploads @param {string} error */
  #refuse(uploads, error) {
    this.run.queued -= uploads.length;
    for (const { name } of uploads) this.#tally({ id: null, name, error, outcome: "failed" });
    this.#changed();
  }

  /** @param {Api["Item"]} item */
  #tally(item) {
    const { run } = this;
    if (item.outcome !== "pending") run[item.outcome] += 1;
    if (item.outcome === "added" && item.id) run.recent = [item.id, ...run.recent].slice(0, RECENT);
    if ((item.error || item.notes?.length) && run.remarks.length < REMARKS_KEPT)
      run.remarks.push(item);
  }

  /** Uploads are extracted nearly in order, so only the oldest task is asked about. */
  async #watch() {
    if (this.#watching) return;
    this.#watching = true;
    while (this.run.tasks.length) {
      const [oldest] = this.run.tasks;
      try {
        const task = await service.poll(`/tasks/${oldest.id}`);
        oldest.finished = task.finished;
        if (!this.run.queued) this.trouble = null;
        if (hasEnded(task)) {
          this.run.tasks.shift();
          for (const item of task.items) this.#tally(item);
        }
      } catch (error) {
        const { message, status } = asProblem(error);
        this.trouble = message;
        if (status === 404) this.run.total -= this.run.tasks.shift()?.total ?? 0;
      }
      this.#changed();
      if (this.run.tasks[0] === oldest) await sleep(400);
    }
    this.#watching = false;
  }

  #changed() {
    if (!this.busy) this.trouble = null;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(this.run));
    redraw();
  }
}

/** A file that has vanished would fail its whole request, as a lost connection does.
 * @param {Upload} upload */
async function whyUnfit({ file, sidecars, error }) {
  if (!file) return error;
  if (file.size > limits.fileBytes)
    return `The file is larger than the limit of ${bytes(limits.fileBytes)}.`;
  const tries = [file, ...sidecars].map((it) => it.slice(0, 1).arrayBuffer());
  return Promise.all(tries).then(() => undefined, unreadable);
}

/** @param {Upload[]} batch */
function formOf(batch) {
  const [form, sidecars] = [new FormData(), [...new Set(batch.flatMap((it) => it.sidecars))]];
  const manifest = batch.map(({ name, tags, sidecars: own }) => ({
    name,
    tags,
    sidecars: own.map((sidecar) => sidecars.indexOf(sidecar)),
  }));
  form.set("manifest", JSON.stringify(manifest));
  for (const { file } of batch) if (file) form.append("files", file, "image");
  for (const sidecar of sidecars) form.append("sidecars", sidecar);
  return form;
}

export const importer = new Importer();
