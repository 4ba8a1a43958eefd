// The one way to change anything: in order, marked as pending, with a plain error or an undo.

import { api, asProblem, Problem, sleep } from "./api.js";
import { collection } from "./context.js";
import { around } from "./dom.js";
import { toast } from "./notices.js";
import { redraw } from "./store/drawing.js";
import { catchUp, hold } from "./store/images.js";
import { reloadAll } from "./store/live.js";

const SETTLE_MILLISECONDS = 1500; // a list that is slow to reload holds up no message for longer
const UNDOS_KEPT = 100;
const UNDOS_KEY = `undos:${collection.name}`;

/**
 * An action names its items by id when it is made, never by place or selection.
 * @template T
 * @typedef {object} Action
 * @property {() => Promise<T>} run An answer with `step` or `steps` can be undone.
 * @property {string} [what] Completes "Could not ...", and names the items.
 * @property {string | ((answer: T) => string)} [done] What to say afterwards.
 * @property {(answer: T) => Promise<unknown>} [undo] For a change that is not a step.
 * @property {boolean} [isUndo] It is then not what the next undo means.
 * @property {string[]} [busy] Keys of the items that it changes.
 * @property {string[]} [leaving] Keys of those that it takes out of the list. They go at once.
 */
/** @typedef {{ path: string, text?: string, steps: string[] }} Undo */

/** Oldest first. @type {Undo[]} */
let undos = JSON.parse(sessionStorage.getItem(UNDOS_KEY) ?? "[]");
/** @type {Promise<unknown>} */
let latest = Promise.resolve();
let unsaved = 0;
/** The last click: what it hit, and whether that started an action. */
let click = { control: /** @type {HTMLElement | null} */ (null), acted: false, ended: true };

/** Resolves to whether it worked. A failure stays on the screen, with a way to try again.
 * @template T @param {Action<T> & { what: string }} action @returns {Promise<boolean>} */
export async function act(action) {
  try {
    await perform(action);
    return true;
  } catch (error) {
    const { message, isPassing } = asProblem(error);
    const again = isPassing && { label: "Try again", run: () => act(action) };
    toast(`Could not ${action.what}. ${message}`, { bad: true, button: again });
    return false;
  }
}

/** As `act`, for a caller that shows the failure itself.
 * @template T @param {Action<T>} action */
export async function perform({ run, done, undo: reverse, isUndo, busy = [], leaving = [] }) {
  const [endBusy, endLeaving] = [hold(busy, []), hold([], leaving)];
  // Items that leave at once cannot be hit twice, so their control is free for the next ones.
  const control = click.ended || leaving.length ? null : click.control;
  click.acted ||= !click.ended;
  markPending(control, true);
  /** Listed now, so that an undo asked for while this is under way means this. @type {Undo} */
  const entry = { path: location.pathname, steps: [] };
  if (!isUndo) keepUndos([...undos, entry]);

  unsaved += 1;
  const answered = latest.then(run).then((answer) => ((entry.steps = stepsOf(answer)), answer));
  latest = answered.catch(() => {}).finally(() => (unsaved -= 1));
  const shown = latest.then(catchUp).then(endBusy).then(reloadAll).then(endLeaving);
  try {
    const answer = await answered;
    entry.text = typeof done === "function" ? done(answer) : done;
    await Promise.race([shown, sleep(SETTLE_MILLISECONDS)]);
    const back = reverse
      ? () => act({ what: "undo that", run: () => reverse(answer), done: "Undone" })
      : entry.steps.length > 0 && (() => undo(entry));
    if (entry.text && (isUndo || undos.includes(entry)))
      toast(entry.text, { button: back && { label: "Undo", run: back } });
    return answer;
  } finally {
    markPending(control, false);
    keepUndos(undos.filter((it) => it !== entry || it.steps.length));
  }
}

/** @param {any} answer @returns {string[]} */
const stepsOf = (answer) => [answer?.steps ?? answer?.step].flat().filter(Boolean);

/** The last action made on this page that has not been undone. It outlasts a reload. */
export const lastUndo = () => undos.findLast(({ path }) => path === location.pathname);

/** @param {Undo | undefined} entry */
export async function undo(entry = lastUndo()) {
  if (!entry || !undos.includes(entry)) return;
  keepUndos(undos.filter((it) => it !== entry));
  async function run() {
    try {
      for (; entry?.steps.length; entry.steps.pop())
        await api.delete(`/steps/${entry.steps.at(-1)}`);
    } catch (error) {
      if (entry && error instanceof Problem && error.isPassing) keepUndos([...undos, entry]);
      throw error;
    }
  }
  await act({
    what: "undo that",
    isUndo: true,
    run,
    done: () => ["Undone", entry.text].filter(Boolean).join(": "),
  });
}

/** @param {Undo[]} entries */
function keepUndos(entries) {
  undos = entries.slice(-UNDOS_KEPT);
  sessionStorage.setItem(UNDOS_KEY, JSON.stringify(undos.filter((it) => it.steps.length)));
  redraw();
}

/** @param {HTMLElement | null} control @param {boolean} pending */
function markPending(control, pending) {
  if (control) control.ariaBusy = control.ariaDisabled = pending ? "true" : null;
}

/** Stops a click on a pending control, and one that would hit what slid under the pointer. */
export function guardGestures() {
  /** @param {MouseEvent} event */
  function guard(event) {
    const control = around(event, "button, a, label, summary");
    const isSecond = event.detail > 1 && (click.acted || control !== click.control);
    if (control && (control.ariaBusy || isSecond)) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    click = { control, acted: false, ended: false };
    const own = click;
    setTimeout(() => (own.ended = true));
  }
  addEventListener("click", guard, { capture: true });
  addEventListener("keydown", () => (click.ended = true), { capture: true });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}
