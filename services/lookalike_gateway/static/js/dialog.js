// Questions that wait for an answer.

import { Problem } from "./api.js";
import { h, onSubmit, say } from "./dom.js";

/**
 * Runs `act(fields)` once the user agrees, and resolves to whether that happened.
 * If the service refuses, the dialog stays open with the cause, and keeps what was typed.
 */
export function ask({ title, text, fields, action, danger = false, act }) {
  const cause = h("p.notice.bad", { role: "alert", hidden: true });
  const agree = h(danger ? "button.danger" : "button.primary", {}, action);
  const cancel = h("button.quiet", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h(
    "form.stack",
    {},
    h("h2", { id: "question" }, title),
    text && h("p.muted", {}, text),
    fields,
    cause,
    h("div.tools", {}, cancel, agree),
  );
  const dialog = h("dialog.question", { "aria-labelledby": "question" }, form);
  onSubmit(form, async (values) => {
    agree.disabled = true;
    try {
      await act(values);
      dialog.close("done");
    } catch (error) {
      if (!(error instanceof Problem) || !dialog.open) throw error;
      say(cause, error.message);
    } finally {
      agree.disabled = false;
    }
  });
  document.body.appendChild(dialog).showModal();
  addEventListener("popstate", cancel.onclick);
  return new Promise((resolve) => {
    dialog.onclose = () => {
      removeEventListener("popstate", cancel.onclick);
      dialog.remove();
      resolve(dialog.returnValue === "done");
    };
  });
}

export function field(label, attributes, tag = "input") {
  return h(
    "label.field",
    {},
    label,
    h(tag, { required: true, autocomplete: "off", ...attributes }),
  );
}
