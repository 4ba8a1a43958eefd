// The files that were chosen or dropped, and what the service says to do with each.

import { api } from "../api.js";

const NAMES_A_REQUEST = 5000;
const HEAD_BYTES = 64;

/** The path starts with the name of the folder that was chosen.
 * @typedef {{ path: string, file?: File, error?: string }} Entry */
/** @typedef {Entry & { sidecars: File[], passedOver: string | null }} Planned */

/** @param {HTMLInputElement} input @returns {Entry[]} */
export const fromInput = (input) =>
  [...(input.files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name }));

/** Must be called during the drop event, after which the items are dead.
 * @param {DataTransferItem[]} items @returns {Promise<Entry[]>} */
export async function fromDrop(items) {
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : file ? [{ file, path: file.name }] : [];
  });
  return (await Promise.all(found)).flat();
}

/** @param {any} entry a FileSystemEntry of either kind @returns {Promise<Entry[]>} */
async function walk(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile)
      return [{ file: await new Promise((...settle) => entry.file(...settle)), path }];
    const reader = entry.createReader();
    const found = [];
    for (;;) {
      const some = await new Promise((...settle) => reader.readEntries(...settle));
      if (!some.length) return found.flat();
      found.push(...(await Promise.all(some.map(walk))));
    }
  } catch (error) {
    return [{ path, error: unreadable(error) }];
  }
}

/** @param {unknown} error */
export const unreadable = (error) =>
  `It cannot be read: ${error instanceof Error ? error.message : error}`;

/** The chosen folder that holds it, or "" for a file that was chosen by itself. @param {Entry} entry */
export const rootOf = ({ path }) => path.slice(0, path.indexOf("/") + 1);

/** @param {Entry} entry */
export const belowRoot = (entry) => entry.path.slice(rootOf(entry).length);

/** @param {Entry[]} entries @returns {Promise<Planned[]>} in the order of their paths */
export async function plan(entries) {
  // Sidecars lie beside their images, so a request holds whole folders, of one root.
  /** @type {Entry[][]} */
  const requests = [];
  for (const ofRoot of Map.groupBy(entries, rootOf).values()) {
    requests.push([]);
    const folders = Map.groupBy(ofRoot, ({ path }) => path.slice(0, path.lastIndexOf("/") + 1));
    for (const folder of folders.values()) {
      const last = requests.pop() ?? [];
      requests.push(...(last.length < NAMES_A_REQUEST ? [last.concat(folder)] : [last, folder]));
    }
  }
  const planned = [];
  for (const some of requests) planned.push(await planSome(some));
  const { compare } = new Intl.Collator("en", { numeric: true });
  return planned.flat().sort((one, other) => compare(one.path, other.path));
}

/** @param {Entry[]} entries @returns {Promise<Planned[]>} */
async function planSome(entries) {
  const names = entries.map(belowRoot);
  const files = new Map(entries.map(({ file }, at) => [names[at], file]));
  let { files: answers } = await api.read("/uploads/plan", { names });
  const sidecars = new Set(answers.flatMap((it) => it.sidecars));
  // A name can hide an image, so the first bytes of what was passed over get a second look.
  const doubtful = answers.filter(({ name, passed_over }) => passed_over && !sidecars.has(name));
  if (doubtful.length) {
    const heads = await Promise.all(
      doubtful.map(async ({ name }) => [name, await headOf(files.get(name))]),
    );
    answers = (await api.read("/uploads/plan", { names, heads: Object.fromEntries(heads) })).files;
  }
  const sent = new Set(answers.flatMap((it) => (it.passed_over ? [] : it.sidecars)));
  return entries.flatMap((entry, at) => {
    const { name, sidecars, passed_over } = answers[at];
    if (sent.has(name)) return [];
    const own = sidecars.flatMap((sidecar) => files.get(sidecar) ?? []);
    return { ...entry, sidecars: own, passedOver: entry.error ? null : passed_over };
  });
}

/** In hexadecimal. @param {File} [file] */
async function headOf(file) {
  const head = await file
    ?.slice(0, HEAD_BYTES)
    .arrayBuffer()
    .catch(() => undefined);
  return Array.from(new Uint8Array(head ?? new ArrayBuffer(0)), (it) =>
    it.toString(16).padStart(2, "0"),
  ).join("");
}
