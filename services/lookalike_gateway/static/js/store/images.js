// The images by id, kept true by the collection's revision.
//
// A record that has not changed is right as its list gave it. One that has changed is here.

import { api, asProblem } from "../api.js";
import { redraw } from "./drawing.js";

const MOST_KEPT = 20_000;

/** Null for an image that is no longer shown. @type {Map<string, Api["Image"] | null>} */
const changed = new Map();
/** The actions under way. @type {Set<{ busy: Set<string>, leaving: Set<string> }>} */
const held = new Set();

export const store = {
  /** Undefined until the service has answered. @type {unknown} */
  revision: undefined,
  /** Counts every change of what `current`, `isBusy` and `isLeaving` say. */
  version: 0,
  /** Why the changes cannot be read. @type {string | null} */
  trouble: null,
};

/** An image from any answer, as it is now. Undefined if it is gone.
 * @template {{ id: string }} T @param {T} image @returns {T | undefined} */
export function current(image) {
  const record = changed.get(image.id);
  return record === null ? undefined : record ? { ...image, ...record } : image;
}

/** Whether an action on it is under way. @param {string} key */
export const isBusy = (key) => [...held].some(({ busy }) => busy.has(key));

/** Whether an action is taking it out of the list on the screen. @param {string} key */
export const isLeaving = (key) => [...held].some(({ leaving }) => leaving.has(key));

/** Marks items for the length of an action. Gives the function that ends it.
 * @param {string[]} busy @param {string[]} leaving */
export function hold(busy, leaving) {
  const marks = { busy: new Set(busy), leaving: new Set(leaving) };
  held.add(marks);
  announce();
  return () => (held.delete(marks), announce());
}

function announce() {
  store.version += 1;
  redraw();
}

/**
 * Makes `work` run one at a time. A call resolves once a run that began after it has ended.
 * @param {() => Promise<void>} work which must not fail
 */
export function coalesced(work) {
  let running = Promise.resolve();
  /** @type {Promise<void> | null} */
  let next = null;
  return () => (next ??= running.then(() => ((next = null), (running = work()))));
}

export const catchUp = coalesced(async () => {
  const before = { ...store };
  try {
    const { revision, images, gone, complete } = await api.poll("/changes", {
      since: store.revision,
    });
    // Every list is read again at a new revision, so what is forgotten here is not missed for long.
    if (!complete || changed.size > MOST_KEPT) changed.clear();
    for (const image of images) changed.set(image.id, image);
    for (const id of gone) changed.set(id, null);
    Object.assign(store, { revision, trouble: null });
  } catch (error) {
    store.trouble = asProblem(error).message;
  }
  if (store.revision !== before.revision || store.trouble !== before.trouble) announce();
});
