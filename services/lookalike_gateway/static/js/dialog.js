// Questions that wait for an answer.

import { perform } from "./actions.js";
import { asProblem } from "./api.js";
import { h, onSubmit, say } from "./dom.js";

/**
 * Runs an action once the user agrees, and resolves to whether that happened.
 * If it fails, the dialog stays open with the cause, and keeps what was typed.
 * @template T
 * @param {Omit<import("./actions.js").Action<T>, "run"> & { title: string, text?: Child, fields?: Child,
 *   agree: string, danger?: boolean, run: (fields: Parts) => Promise<T> }} question
 * @returns {Promise<boolean>}
 */
export function ask({ title, text, fields, agree, danger = false, run, ...action }) {
  const cause = h("p.notice.bad", { role: "alert", hidden: true });
  const yes = h(danger ? "button.danger" : "button.primary", {}, agree);
  const close = () => void dialog.close();
  const no = h("button.quiet", { type: "button", onclick: close }, "Cancel");
  const form = h(
    "form.stack",
    {},
    h("h2", { id: "question" }, title),
    text && h("p.muted", {}, text),
    fields,
    cause,
    h("div.tools", {}, no, yes),
  );
  const dialog = h("dialog.question", { "aria-labelledby": "question" }, form);
  onSubmit(form, async (values) => {
    if (yes.disabled) return;
    yes.disabled = no.disabled = true; // what has been sent cannot be cancelled
    try {
      await perform({ ...action, run: () => run(values) });
      dialog.close("done");
    } catch (error) {
      if (!dialog.open) throw error;
      say(cause, asProblem(error).message);
    } finally {
      yes.disabled = no.disabled = false;
    }
  });
  document.body.appendChild(dialog).showModal();
  addEventListener("popstate", close);
  return new Promise((resolve) => {
    dialog.onclose = () => {
      removeEventListener("popstate", close);
      dialog.remove();
      resolve(dialog.returnValue === "done");
    };
  });
}

/** A labelled input, which is its `control`.
 * @param {string} label @param {Attributes} attributes @param {Child[]} options of a select */
export function field(label, attributes, tag = "input", ...options) {
  const control = h(tag, { required: true, autocomplete: "off", ...attributes }, options);
  return /** @type {HTMLLabelElement & { control: Part }} */ (h("label.field", {}, label, control));
}

/** @param {Child} label @param {Attributes} attributes */
export function checkbox(label, attributes) {
  const box = h("input", { type: "checkbox", ...attributes });
  return /** @type {HTMLLabelElement & { control: Part }} */ (h("label.check", {}, box, label));
}
