// Views are functions that draw from the store. All of them run again whenever anything changes.

/** @type {Set<() => void>} */
const views = new Set();
let asked = false;

/** The scope of what is there on every page. @type {Scope} */
export const app = new AbortController();

/** Runs `view` now, and after every change for as long as `scope` lasts.
 * @param {Scope} scope @param {() => void} view */
export function draw({ signal }, view) {
  if (signal.aborted) return;
  views.add(view);
  signal.addEventListener("abort", () => views.delete(view));
  view();
}

/** Says that something which a view reads has changed. */
export function redraw() {
  if (asked) return;
  asked = true;
  queueMicrotask(() => {
    asked = false;
    for (const view of views) view();
  });
}
