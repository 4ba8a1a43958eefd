// Toasts, and what stands in for content that is loading, missing or broken.

import { Problem } from "./api.js";
import { h, icon, iconButton } from "./dom.js";

/** Replaces the last toast. One that is `bad` stays until it is dismissed. */
export function toast(text, { undo, bad } = {}) {
  const dismiss = () => element.remove();
  const element = h(
    bad ? "div.toast.bad" : "div.toast",
    {},
    h("span", {}, text),
    undo && h("button.link", { onclick: () => (dismiss(), undo()) }, "Undo"),
    iconButton("close", "Dismiss", dismiss),
  );
  const region =
    document.querySelector("#viewer[open] .toasts") ?? document.getElementById("toasts");
  region.replaceChildren(element);
  if (!bad) setTimeout(dismiss, undo ? 10_000 : 4000);
}

export function empty(symbol, title, text, ...actions) {
  return h(
    "div.empty",
    {},
    icon(symbol),
    h("h2", {}, title),
    h("p", {}, text),
    h("div.tools", {}, actions),
  );
}

export function failure(error, retry) {
  if (!(error instanceof Problem)) reportError(error);
  const again = h("button", { onclick: retry }, "Try again");
  return h("div", { role: "alert" }, empty("warning", "That did not work", error.message, again));
}

export const loading = () => h("div.loading", { role: "progressbar", "aria-label": "Loading" });

/** An action needs no error handling of its own: whatever the service refuses becomes a toast. */
export function reportProblems() {
  addEventListener("unhandledrejection", (event) => {
    if (!(event.reason instanceof Problem)) return;
    event.preventDefault();
    toast(event.reason.message, { bad: true });
  });
}
