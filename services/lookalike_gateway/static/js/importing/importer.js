// Sends images in batches and follows their tasks. The tally outlasts a reload; unsent files cannot.

import { api, service, sleep } from "../api.js";
import { collection, limits } from "../context.js";
import { bytes } from "../format.js";
import { hasEnded } from "../jobs.js";
import { keywordsIn } from "./sidecars.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 64 * 2 ** 20;
const FAILURES_KEPT = 1000;
const RECENT = 10;
const STORAGE_KEY = `import:${collection.name}`;

const newRun = () => ({
  total: 0,
  added: 0,
  duplicate: 0,
  failed: 0,
  unsent: 0,
  abandoned: 0,
  failures: [],
  recent: [],
  tasks: [], // { id, total, finished } of those that have not ended, oldest first
});

/** Fires `change`. */
class Importer extends EventTarget {
  run = JSON.parse(sessionStorage.getItem(STORAGE_KEY)) ?? newRun();
  /** Why it is waiting, if it is. */
  trouble = null;
  #queue = [];
  #sending = false;
  #watching = false;

  get busy() {
    return this.run.unsent > 0 || this.run.tasks.length > 0;
  }

  get finished() {
    const { added, duplicate, failed, tasks } = this.run;
    return tasks.reduce((sum, task) => sum + task.finished, added + duplicate + failed);
  }

  /** `images` come from `sift`, each with its `tags`. */
  async add(images) {
    if (!this.busy) this.run = newRun();
    this.run.total += images.length;
    this.run.unsent += images.length;
    this.#queue = this.#queue.concat(images);
    this.#changed();
    if (this.#sending) return;
    this.#sending = true;
    while (this.#queue.length) await this.#send(await this.#nextBatch());
    this.#sending = false;
  }

  stop() {
    this.#abandon(this.#queue.splice(0).length);
  }

  resume() {
    addEventListener("beforeunload", (event) => this.run.unsent && event.preventDefault());
    this.#abandon(this.run.unsent);
    this.#watch();
    if (collection.pending && location.pathname !== "/import") this.findRunning();
  }

  /** Takes on the uploads of another tab, an earlier visit or the command. */
  async findRunning() {
    if (this.busy) return;
    const uploads = (await api.get("/tasks", { active: true })).tasks.filter(
      ({ kind }) => kind === "upload",
    );
    if (this.busy || !uploads.length) return;
    this.run = { ...newRun(), total: uploads.reduce((sum, task) => sum + task.total, 0) };
    this.run.tasks = uploads.reverse().map(({ id, total, finished }) => ({ id, total, finished }));
    this.#changed();
    this.#watch();
  }

  #abandon(files) {
    this.run.abandoned += files;
    this.run.unsent -= files;
    this.run.total -= files;
    this.#changed();
  }

  async #nextBatch() {
    const batch = [];
    for (let size = 0; this.#queue.length && batch.length < BATCH_FILES && size < BATCH_BYTES;) {
      const image = this.#queue.shift();
      const error = image.error ?? (await prepare(image));
      if (error) {
        this.#refuse([image], error);
      } else {
        batch.push(image);
        size += image.file.size;
      }
    }
    return batch;
  }

  async #send(batch) {
    if (!batch.length) return;
    const form = new FormData();
    form.set("manifest", JSON.stringify(batch, ["name", "tags", "keywords"]));
    for (const { file } of batch) form.append("files", file, "image");
    try {
      const { task_id: id } = await api.post("/images", form);
      this.run.tasks.push({ id, total: batch.length, finished: 0 });
      this.run.unsent -= batch.length;
      this.trouble = null;
      this.#changed();
      this.#watch();
    } catch (error) {
      if (error.isPassing) return this.#retry(batch, error);
      // One bad name, or a proxy's limit on size, should cost only the file at fault.
      if (batch.length === 1 || ![413, 422].includes(error.status))
        return this.#refuse(batch, error.message);
      await this.#send(batch.slice(0, batch.length >> 1));
      await this.#send(batch.slice(batch.length >> 1));
    }
  }

  /** A file that has vanished fails a request as a lost connection does, so each is now suspect. */
  async #retry(batch, error) {
    this.#queue.unshift(...batch.map((image) => ({ ...image, suspect: true })));
    this.trouble = `${error.message} The import carries on as soon as it can.`;
    this.#changed();
    await sleep(2000);
  }

  #refuse(images, error) {
    this.run.unsent -= images.length;
    for (const { name } of images) this.#tally({ name, error, outcome: "failed" });
    this.#changed();
  }

  #tally({ id, name, outcome, error }) {
    const { run } = this;
    run[outcome] += 1;
    if (outcome === "added") run.recent = [id, ...run.recent].slice(0, RECENT);
    if (outcome === "failed" && run.failures.length < FAILURES_KEPT)
      run.failures.push({ name, error });
  }

  /** Uploads are extracted nearly in order, so only the oldest task is asked about. */
  async #watch() {
    if (this.#watching) return;
    this.#watching = true;
    while (this.run.tasks.length) {
      const [oldest] = this.run.tasks;
      try {
        const task = await service.get(`/tasks/${oldest.id}`);
        oldest.finished = task.finished;
        if (!this.#sending) this.trouble = null;
        if (hasEnded(task)) {
          this.run.tasks.shift();
          for (const item of task.items) this.#tally(item);
        }
      } catch (error) {
        this.trouble = error.message;
        if (error.status === 404) this.run.total -= this.run.tasks.shift().total;
      }
      this.#changed();
      if (this.run.tasks[0] === oldest) await sleep(400);
    }
    this.#watching = false;
  }

  #changed() {
    if (!this.busy) this.trouble = null;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(this.run));
    this.dispatchEvent(new Event("change"));
  }
}

/** Adds the keywords of its sidecars to an image. Gives the reason if it cannot be sent. */
async function prepare(image) {
  if (image.file.size > limits.fileBytes)
    return `The file is larger than the limit of ${bytes(limits.fileBytes)}.`;
  try {
    if (image.suspect) await image.file.slice(0, 1).arrayBuffer();
    const keywords = (await Promise.all(image.sidecars.map(keywordsIn))).flat();
    const usable = keywords
      .map((it) => it.replace(/\p{Cc}+/gu, " ").trim())
      .filter((it) => it && it.length <= limits.tagLength);
    image.keywords = [...new Set(usable)];
  } catch (error) {
    return `It cannot be read: ${error.message}`;
  }
}

export const importer = new Importer();
