// Shows the page that the address names, without a page load, so that an import carries on.
//
// A page is `async (page) => {}`, and fills `page.parts`, a copy of its template. Each visit to a
// page has an id in its history entry. The viewer's entries share the id of the page beneath.

import { queryString, sleep } from "./api.js";
import { collection } from "./context.js";
import { partsOf } from "./dom.js";
import { failure } from "./notices.js";

const HOLD_MILLISECONDS = 250; // the old page stays this long at most, so a quick one never flashes

const main = document.querySelector("main");
const scrolls = new Map();
let routes, leave;

/** Fires `navigated` whenever the address has changed. */
export const router = Object.assign(new EventTarget(), { page: null });

export const href = (path, values = {}) =>
  `${path}?${queryString({ c: collection.name, ...values })}`;

/** This address with some values changed, and no image open unless `changes` names one. */
export function hrefWith(changes) {
  const params = new URLSearchParams(location.search);
  const values = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  return href(location.pathname, { ...values, image: null, ...changes });
}

export function go(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"]({ visit: Math.random() }, "", url);
  return show();
}

export const refresh = () => go(location.href, { replace: true });

export function openImage(id) {
  const url = hrefWith({ image: id });
  if (new URLSearchParams(location.search).has("image"))
    history.replaceState(history.state, "", url);
  else history.pushState({ ...history.state, overPage: true }, "", url);
  show();
}

export function closeImage() {
  if (history.state.overPage) return history.back();
  history.replaceState(history.state, "", hrefWith({}));
  show();
}

export function start(pages) {
  routes = pages;
  history.scrollRestoration = "manual";
  addEventListener(
    "scroll",
    () => router.page?.root.isConnected && scrolls.set(router.page.visit, scrollY),
  );
  addEventListener("popstate", () => {
    if (!history.state) history.replaceState({ visit: router.page.visit }, ""); // a #fragment
    show();
  });
  document.addEventListener("click", follow);
  const image = new URLSearchParams(location.search).get("image");
  go(hrefWith({ image }), { replace: true });
}

function follow(event) {
  const link = event.target.closest("a[href]");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const params = new URLSearchParams(link.search);
  if (link.hash || !(link.pathname in routes) || params.get("c") !== collection.name) return;
  event.preventDefault();
  if (params.has("image")) openImage(params.get("image"));
  else go(link.href, { replace: link.href === location.href });
}

async function show() {
  if (history.state.visit !== router.page?.visit) await mount();
  router.dispatchEvent(new Event("navigated"));
}

async function mount() {
  leave?.abort();
  leave = new AbortController();
  const [name, render] = routes[location.pathname];
  const root = document.importNode(
    document.getElementById(`page-${name}`).content.firstElementChild,
    true,
  );
  const [params, { visit }, { signal }] = [
    new URLSearchParams(location.search),
    history.state,
    leave,
  ];
  const page = (router.page = { root, parts: partsOf(root), params, visit, signal });
  const rendered = render(page).catch((error) => {
    root.replaceChildren(root.querySelector(".heading"), failure(error, refresh));
  });
  if (main.querySelector(":scope > .page"))
    await Promise.race([rendered, sleep(HOLD_MILLISECONDS)]);
  if (signal.aborted) return;

  const focused = main.contains(document.activeElement) && document.activeElement;
  const scrolled = scrolls.get(visit) ?? 0;
  main.replaceChildren(root);
  root.dispatchEvent(new Event("shown"));
  scrollTo(0, scrolled);
  if (focused) (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
  document.title = `${root.querySelector("h1").textContent} · Lookalike`;
}
