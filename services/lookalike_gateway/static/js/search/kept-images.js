// The service never stores a query image, so the browser keeps the last few for back and reload.

const KEPT = 20;

/** @type {Promise<IDBDatabase> | undefined} */
let opened;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @param {IDBTransactionMode} mode */
async function store(mode) {
  if (!opened) {
    const request = indexedDB.open("lookalike");
    request.onupgradeneeded = () => request.result.createObjectStore("queries");
    opened = settled(request);
  }
  return (await opened).transaction("queries", mode).objectStore("queries");
}

/** Gives the key to find it by. Keys sort by time. @param {File} file */
export async function keepImage(file) {
  const kept = { name: file.name, bytes: await file.arrayBuffer() }; // private windows store no files
  const [queries, key] = [await store("readwrite"), Date.now().toString(36)];
  await settled(queries.put(kept, key));
  for (const old of (await settled(queries.getAllKeys())).slice(0, -KEPT)) queries.delete(old);
  return key;
}

/** @param {string} key @returns {Promise<File | undefined>} */
export async function keptImage(key) {
  const kept = await settled((await store("readonly")).get(key));
  return kept && new File([kept.bytes], kept.name);
}

export async function forgetImages() {
  await settled((await store("readwrite")).clear());
}
