// Toasts, and what stands in for content that is loading, missing or broken.

import { Problem } from "./api.js";
import { byId, h, icon, iconButton } from "./dom.js";

/**
 * Replaces the last toast. Those that are `bad` stay, each until it is dismissed.
 * @param {string} text
 * @param {{ bad?: boolean, button?: false | { label: string, run: () => unknown } }} options
 */
export function toast(text, { bad, button } = {}) {
  const dismiss = () => void element.remove();
  const element = h(
    bad ? "div.toast.bad" : "div.toast",
    {},
    h("span", {}, text),
    button && h("button.link", { onclick: () => void (dismiss(), button.run()) }, button.label),
    iconButton("close", "Dismiss", dismiss),
  );
  for (const old of byId("toasts").querySelectorAll(".toast"))
    if (!old.matches(".bad") || old.firstChild?.textContent === text) old.remove();
  byId("toasts").append(element);
  if (!bad) setTimeout(dismiss, button ? 10_000 : 4000);
}

/** @param {string} symbol @param {string} title @param {Child} text @param {Child[]} actions */
export function empty(symbol, title, text, ...actions) {
  return h(
    "div.empty",
    { key: title },
    icon(symbol),
    h("h2", {}, title),
    h("p", {}, text),
    h("div.tools", {}, actions),
  );
}

/** @param {Problem} problem @param {() => unknown} retry */
export function failure(problem, retry) {
  const again = h("button", { onclick: retry }, "Try again");
  return h("div", { role: "alert" }, empty("warning", "That did not work", problem.message, again));
}

export const loading = () => h("div.loading", { role: "progressbar", "aria-label": "Loading" });

/** A `Problem` that nothing catches becomes a toast. */
export function reportProblems() {
  addEventListener("unhandledrejection", (event) => {
    if (!(event.reason instanceof Problem)) return;
    event.preventDefault();
    toast(event.reason.message, { bad: true });
  });
}
