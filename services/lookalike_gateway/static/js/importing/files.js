// Finds the images among chosen or dropped files, by the rules of `lookalike add`.

import { imageExtensions } from "../context.js";
import { sidecarFinder } from "./sidecars.js";

const SYSTEM_FILE = /^(\._.*|\.ds_store|(eh)?thumbs\.db|desktop\.ini)$/is;
const SYSTEM_FOLDER =
  /^(\..*|@eadir|@recycle|#recycle|[#@]snapshot|\$recycle\.bin|__macosx|lost\+found|system volume information|.*\.lrdata)$/is;
const SIDECAR = /^\.(xmp|aae|thm|pp3|dop)$/;
const VIDEO = /^\.(mp4|m4v|mov|avi|mkv|webm|wmv|mpe?g|m2?ts|3gp|lrv)$/;
const SIGNATURE =
  /^(\xff\xd8\xff|\x89PNG|RIFF....WEBP|GIF8[79]a|II[*+]\0|MM\0[*+]|BM.{13}\0\0\0|\xff\n|....JXL |....ftyp(avi[fs]|he[iv][cxms]|m[is]f1|crx ))/s;

/** An entry is { file, path }, where the path starts at the folder that was chosen. */
export const fromInput = (input) =>
  [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));

/** Must be called during the drop event, after which the items are dead. */
export async function fromDrop(items) {
  const roots = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = roots.map(([entry, file]) =>
    entry?.isDirectory ? walk(entry) : { file, path: file.name },
  );
  return (await Promise.all(found)).flat();
}

async function walk(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile)
      return [{ file: await new Promise((...settle) => entry.file(...settle)), path }];
    const [reader, found] = [entry.createReader(), []];
    for (
      let some;
      (some = await new Promise((...settle) => reader.readEntries(...settle))).length;
    ) {
      found.push(...(await Promise.all(some.map(walk))));
    }
    return found.flat();
  } catch (error) {
    return [{ path, error: `It cannot be read: ${error.message}` }];
  }
}

/** Gives `images` as { file, name, folder, sidecars, error? }, and the kinds of what is `passed` over. */
export async function sift(entries) {
  const sidecarsOf = sidecarFinder(entries.filter(({ file }) => file));
  const [images, passed] = [[], []];
  // The folder that holds them all is left out of the names.
  const top = new Set(entries.map(({ path }) => path.split("/")[0]));
  const { compare } = new Intl.Collator("en", { numeric: true });
  for (const { file, path, error } of entries.sort((one, other) => compare(one.path, other.path))) {
    const steps = path.split("/");
    const reason = await reasonToPassOver(file, steps);
    const name = steps.slice(steps.length > 1 && top.size === 1 ? 1 : 0).join("/");
    if (reason) passed.push(reason);
    else images.push({ file, name, folder: steps.at(-2), sidecars: sidecarsOf(path), error });
  }
  return { images, passed };
}

async function reasonToPassOver(file, steps) {
  const name = steps.at(-1);
  const extension = name.match(/\.[^.]*$/)?.[0].toLowerCase() ?? "";
  if (SYSTEM_FILE.test(name) || steps.slice(1, -1).some((it) => SYSTEM_FOLDER.test(it)))
    return "system file";
  if (SIDECAR.test(extension)) return "sidecar";
  if (!file || imageExtensions.includes(extension)) return null;
  if (VIDEO.test(extension)) return "video";
  if (steps.length === 1) return null; // chosen by itself, so it gets the service's answer
  const head = await file
    .slice(0, 32)
    .arrayBuffer()
    .catch(() => []);
  return SIGNATURE.test(String.fromCharCode(...new Uint8Array(head))) ? null : "other file";
}
