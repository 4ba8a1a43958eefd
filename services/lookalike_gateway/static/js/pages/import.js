// Choosing what to import, and watching it arrive.

import { Problem } from "../api.js";
import { limits } from "../context.js";
import { fill, h, onSubmit, say } from "../dom.js";
import { bytes, count, number } from "../format.js";
import { fromInput, sift } from "../importing/files.js";
import { importer } from "../importing/importer.js";
import { thumbnail } from "../widgets.js";

const HINT =
  "JPEG, PNG, HEIC, TIFF, raw and more. Keywords in the files and in XMP sidecars become tags.";

const staged = Object.assign(new EventTarget(), { images: [], passed: [], reading: 0 });

function restage(values) {
  Object.assign(staged, values).dispatchEvent(new Event("change"));
}

/** Adds entries, or a promise of them, to what the next import will send. */
export async function stage(entries) {
  restage({ reading: staged.reading + 1 });
  const { images, passed } = await sift(await entries);
  restage({
    images: staged.images.concat(images),
    passed: staged.passed.concat(passed),
    reading: staged.reading - 1,
  });
}

export default async function ({ parts, signal }) {
  const clear = () => restage({ images: [], passed: [] });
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
  parts.clear.onclick = clear;
  parts.stop.onclick = () => importer.stop();
  onSubmit(parts.form, async (fields) => {
    const tags = fields.tags.value
      .split(fields.tags.value.includes(";") ? ";" : ",")
      .map((tag) => tag.trim())
      .filter(Boolean);
    if (tags.some((tag) => tag.length > limits.tagLength)) {
      throw new Problem(`A tag has at most ${limits.tagLength} characters.`);
    }
    const tagsOf = ({ folder }) =>
      fields.byFolder.checked && folder?.trim() ? [...tags, folder] : tags;
    importer.add(staged.images.map((image) => ({ ...image, tags: tagsOf(image) })));
    clear();
    parts.form.reset();
    scrollTo(0, 0);
  });

  for (const [source, show] of [
    [staged, showStaged],
    [importer, showRun],
  ]) {
    source.addEventListener("change", () => show(parts), { signal });
    show(parts);
  }
  await importer.findRunning();
}

function showStaged(parts) {
  const { images, passed, reading } = staged;
  const any = images.length + passed.length > 0;
  const size = images.reduce((sum, { file }) => sum + (file?.size ?? 0), 0);
  const kinds = [...new Set(passed)].map((kind) =>
    count(passed.filter((it) => it === kind).length, kind),
  );
  const ready = images.length
    ? `${count(images.length, "image")} ready, ${bytes(size)}`
    : "No images among those files";
  parts.chosen.textContent = reading ? "Reading…" : any ? ready : "Drop files or folders here";
  parts.passed.textContent = kinds.length ? `Not imported as images: ${kinds.join(", ")}.` : HINT;
  parts.clear.hidden = !any;
  parts.start.disabled = !images.length || reading > 0;
}

function showRun(parts) {
  const { run, busy, finished, trouble } = importer;
  parts.run.hidden = !run.total && !run.abandoned;
  const state = busy ? "Importing" : run.abandoned ? "Import stopped" : "Import finished";
  if (parts.state.textContent !== state) parts.state.textContent = state;
  parts.finished.textContent = `${number(finished)} of ${number(run.total)}`;
  Object.assign(parts.bar, { max: run.total || 1, value: finished });
  parts.stop.hidden = !run.unsent;
  parts.view.hidden = run.unsent > 0;

  const tally = {
    added: run.added,
    "already here": run.duplicate,
    failed: run.failed,
    "still to send": run.unsent,
  };
  const told = Object.entries(tally).filter(([name, files]) => files || name === "added");
  parts.tally.textContent = told.map(([name, files]) => `${number(files)} ${name}`).join(" · ");
  const abandoned = `Not sent: ${count(run.abandoned, "file")}. Choose them again to carry on; no image is stored twice.`;
  say(parts.trouble, trouble ?? (run.abandoned > 0 && abandoned));

  if (busy && !(performance.now() < parts.recent.heldUntil)) {
    fill(
      parts.recent,
      run.recent.map((id) => thumbnail({ id })),
    );
    parts.recent.heldUntil = performance.now() + (run.recent.length ? 3000 : 0); // time to look
  }
  parts.recent.hidden = !busy;

  const row = ({ name, error }) =>
    h("li", {}, h("strong.name", {}, name), h("span.muted", {}, error));
  const unlisted = run.failed - run.failures.length;
  if (parts.failures.dataset.count !== String(run.failed)) {
    parts.failures.dataset.count = run.failed;
    say(
      parts.failures,
      run.failures.map(row),
      unlisted > 0 && h("li.muted", {}, `and ${number(unlisted)} more`),
    );
  }
}
