// Choosing what to import, and watching it arrive.

import { Problem } from "../api.js";
import { limits } from "../context.js";
import { h, onSubmit, patch, say } from "../dom.js";
import { bytes, count, number } from "../format.js";
import { belowRoot, fromInput, plan, rootOf } from "../importing/files.js";
import { importer } from "../importing/importer.js";
import { obstacles } from "../jobs.js";
import { draw, redraw } from "../store/drawing.js";
import { typedTags } from "../tags.js";
import { remarkRows } from "../tasks.js";
import { thumbnail } from "../widgets.js";

/** @import { Entry, Planned } from "../importing/files.js" */

const NAMED = 500;
const RECENT_MILLISECONDS = 3000; // time to look at the latest pictures

/** What the next import will send. It is kept while other pages are visited. */
const staged = {
  /** @type {Planned[]} */
  images: [],
  /** @type {Planned[]} */
  passed: [],
  size: 0,
  reading: 0,
  tags: "",
  byFolder: false,
};

/** @param {Entry[] | Promise<Entry[]>} entries */
export async function stage(entries) {
  staged.reading += 1;
  redraw();
  try {
    for (const planned of await plan(await entries)) {
      staged[planned.passedOver ? "passed" : "images"].push(planned);
      if (!planned.passedOver) staged.size += planned.file?.size ?? 0;
    }
  } finally {
    staged.reading -= 1;
    redraw();
  }
}

function clear() {
  Object.assign(staged, { images: [], passed: [], size: 0 });
  redraw();
}

async function start() {
  const tags = await typedTags(staged.tags);
  if (tags.some((tag) => tag.length > limits.tagLength))
    throw new Problem(`A tag has at most ${limits.tagLength} characters.`);
  // As with `lookalike add`, a folder that holds them all is left out of the names.
  const hasOneRoot = new Set(staged.images.map(rootOf)).size === 1;
  const uploads = staged.images.map((image) => {
    const folder = staged.byFolder && image.path.split("/").at(-2)?.trim();
    return {
      ...image,
      name: hasOneRoot ? belowRoot(image) : image.path,
      tags: folder ? [...tags, folder] : tags,
    };
  });
  if (!uploads.length) return; // it was started twice
  importer.add(uploads);
  Object.assign(staged, { tags: "", byFolder: false });
  clear();
  scrollTo(0, 0);
}

/** @param {Page} page */
export default async function (page) {
  const { parts } = page;
  for (const [button, input] of [
    [parts.chooseFiles, parts.files],
    [parts.chooseFolder, parts.folder],
  ]) {
    button.onclick = () => input.click();
    input.onchange = () => {
      stage(fromInput(input));
      input.value = "";
    };
  }
  parts.form.oninput = () =>
    Object.assign(staged, { tags: parts.tags.value, byFolder: parts.byFolder.checked });
  parts.clear.onclick = clear;
  parts.stop.onclick = () => importer.stop();
  parts.dismiss.onclick = () => importer.dismiss();
  onSubmit(parts.form, start);

  const whyWaiting = obstacles(page, () => importer.busy);
  let recentUntil = 0;
  draw(page, () => {
    showStaged(parts);
    showRun(parts, whyWaiting());
    if (performance.now() < recentUntil) return;
    patch(
      parts.recent,
      importer.run.recent.map((id) => thumbnail({ id })),
    );
    if (importer.run.recent.length) recentUntil = performance.now() + RECENT_MILLISECONDS;
  });
  await importer.findRunning();
}

/** @param {Parts} parts */
function showStaged(parts) {
  const { images, passed, size, reading, tags, byFolder } = staged;
  const any = images.length + passed.length > 0;
  const ready = images.length
    ? `${count(images.length, "image")} ready, ${bytes(size)}`
    : "No images among those files";
  patch(parts.chosen, reading ? "Reading…" : any ? ready : "Drop files or folders here");
  parts.clear.hidden = !any;
  parts.start.disabled = !images.length || reading > 0;
  if (parts.tags.value !== tags) parts.tags.value = tags;
  parts.byFolder.checked = byFolder;

  parts.passedOver.hidden = !passed.length;
  patch(parts.passedCount, `${count(passed.length, "file")} passed over`);
  patch(
    parts.passed,
    passed
      .slice(0, NAMED)
      .map(({ path, passedOver }) =>
        h("li", {}, h("span.name", {}, path), h("span.muted", {}, passedOver)),
      ),
    passed.length > NAMED && h("li.muted", {}, `and ${number(passed.length - NAMED)} more`),
  );
}

/** @param {Parts} parts @param {string} obstacle */
function showRun(parts, obstacle) {
  const { run, busy, finished, trouble } = importer;
  parts.run.hidden = !run.total;
  const ending = run.notSent
    ? "Import stopped"
    : run.failed === run.total
      ? "Import failed"
      : "Import finished";
  patch(parts.state, busy ? "Importing" : ending);
  patch(parts.finished, `${number(finished)} of ${number(run.total)}`);
  Object.assign(parts.bar, { max: run.total || 1, value: finished });
  parts.stop.hidden = !run.queued;
  parts.view.hidden = run.queued > 0;
  parts.dismiss.hidden = busy;
  parts.recent.hidden = !busy || !run.recent.length;

  const tally = {
    added: run.added,
    "already here": run.duplicate,
    failed: run.failed,
    "still to send": run.queued,
    "not sent": run.notSent,
  };
  const told = Object.entries(tally).filter(([name, files]) => files || name === "added");
  patch(parts.tally, told.map(([name, files]) => `${number(files)} ${name}`).join(" · "));
  say(parts.trouble, trouble ?? obstacle);
  parts.notSent.hidden = !run.notSent;
  say(parts.failures, remarkRows(run.remarks, run.failed));
}
