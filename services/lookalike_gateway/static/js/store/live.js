// Answers of the API that are asked for again whenever they may have changed.

import { asProblem, sleep } from "../api.js";
import { redraw } from "./drawing.js";
import { catchUp, coalesced, store } from "./images.js";

const TICK_MILLISECONDS = 1000;
const OVERDUE_MILLISECONDS = 3000;
const REST = 5; // times as long as a reading took, so that a costly list cannot hog the service

/** @type {Set<Live<any>>} */
const watched = new Set();

/** @template T */
export class Live {
  /** Undefined until it has been read. @type {T | undefined} */
  value;
  /** Why the last reading failed. @type {import("../api.js").Problem | null} */
  error = null;
  /** @type {unknown} */
  #revision;
  #restsUntil = 0;
  #readAt = 0;
  #readingSince = Infinity;

  /**
   * @param {Scope} scope @param {() => Promise<T>} read
   * @param {{ every?: number }} options `every`: milliseconds, for what the revision does not cover
   */
  constructor({ signal }, read, { every = Infinity } = {}) {
    this.every = every;
    this.reload = coalesced(async () => {
      [this.#restsUntil, this.#readingSince] = [Infinity, performance.now()];
      if (store.revision === undefined && every === Infinity) await catchUp();
      const began = performance.now();
      this.#revision = store.revision;
      try {
        [this.value, this.error] = [await read(), null];
      } catch (error) {
        this.error = asProblem(error);
      }
      [this.#readAt, this.#readingSince] = [performance.now(), Infinity];
      this.#restsUntil = this.#readAt + (this.error ? 0 : REST * (this.#readAt - began));
      redraw();
    });
    if (!signal.aborted) watched.add(this);
    signal.addEventListener("abort", () => watched.delete(this));
    /** Settles once the first reading is there, or has failed. */
    this.ready = this.reload();
  }

  /** Whether `value` is in doubt, since the next reading takes so long. */
  get isOverdue() {
    return performance.now() - this.#readingSince > OVERDUE_MILLISECONDS;
  }

  get isDue() {
    const now = performance.now();
    const isStale = this.#revision !== store.revision || now > this.#readAt + this.every;
    return now > this.#restsUntil && (isStale || Boolean(this.error?.isPassing));
  }
}

/**
 * Gives an answer that stays current, in `value`. Throws if the first reading fails.
 * @template T @param {Scope} scope @param {() => Promise<T>} read @param {{ every?: number }} [options]
 */
export async function live(scope, read, options) {
  const answer = new Live(scope, read, options);
  await answer.ready;
  if (answer.error) throw answer.error;
  return /** @type {Live<T> & { value: T }} */ (answer);
}

export const reloadAll = () => Promise.all([...watched].map((it) => it.reload()));

/** Brings everything on the screen up to date. */
export const refresh = () => catchUp().then(reloadAll);

/** Why what is on the screen may be out of date. That something has gone is for its view to say. */
export const whyStale = () =>
  store.trouble ??
  [...watched].find((it) => it.error && it.error.status !== 404 && it.value)?.error?.message;

export async function followChanges() {
  function readDue() {
    for (const answer of watched) {
      if (answer.isDue) answer.reload();
      if (answer.isOverdue) redraw();
    }
  }
  // Its own timer, so that Status is still read while the changes hang.
  setInterval(() => document.hidden || readDue(), TICK_MILLISECONDS);
  for (;;) {
    await sleep(TICK_MILLISECONDS);
    if (!document.hidden) await catchUp().then(readDue);
  }
}
