// Shows the page that the address names, without a page load, so that an import carries on.
//
// A page is the default export of pages/NAME.js, and fills `page.parts`, a copy of its template.
// Each visit to a page has an id in its history entry. The viewer's entries share that id.

import { asProblem, queryString, randomKey, sleep } from "./api.js";
import { collection, pages } from "./context.js";
import { around, byId, fill, partsOf } from "./dom.js";
import { failure, loading } from "./notices.js";
import { redraw } from "./store/drawing.js";

const HOLD_MILLISECONDS = 250; // the old page stays this long at most, so a quick one never flashes
const VISITS_KEPT = 30;

const main = byId("main");
/** The `memory` of recent visits. @type {Map<string, Page["memory"]>} */
const memories = new Map(JSON.parse(sessionStorage.getItem("visits") ?? "[]"));
let [visit, leave, goingBack] = ["", new AbortController(), false];

export const router = { page: /** @type {Page | null} */ (null) };

/** The id of the image that is open. */
export const openId = () => new URLSearchParams(location.search).get("image");

/** @param {string} path @param {object} values */
export const href = (path, values = {}) =>
  `${path}?${queryString({ c: collection.name, ...values })}`;

/** This address with some values changed, and no image open unless `changes` names one.
 * @param {object} changes */
export function hrefWith(changes) {
  const params = new URLSearchParams(location.search);
  const values = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  return href(location.pathname, { ...values, image: null, ...changes });
}

/** @param {string} url */
export function go(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"]({ visit: randomKey() }, "", url);
  return show();
}

/** Changes the address, and leaves the page as it is. @param {object} changes */
export function amend(changes) {
  history.replaceState(history.state, "", hrefWith({ image: openId(), ...changes }));
  redraw();
}

/** @param {string} id */
export function openImage(id) {
  if (!openId()) history.pushState({ ...history.state, overPage: true }, "");
  amend({ image: id });
}

export function closeImage() {
  if (!history.state.overPage) return amend({ image: null });
  if (!goingBack) history.back(); // twice would leave the page too
  goingBack = true;
}

export function start() {
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => {
    const { page } = router;
    if (page?.root.isConnected && !main.ariaBusy) page.memory.scroll = scrollY;
  });
  addEventListener("pagehide", () =>
    sessionStorage.setItem("visits", JSON.stringify([...memories])),
  );
  addEventListener("popstate", () => {
    goingBack = false;
    if (!history.state) history.replaceState({ visit }, ""); // a #fragment
    show();
  });
  document.addEventListener("click", follow);
  history.replaceState(history.state ?? { visit: randomKey() }, "", hrefWith({ image: openId() }));
  show();
}

/** @param {MouseEvent} event */
function follow(event) {
  const link = around(event, "a[href]");
  if (!(link instanceof HTMLAnchorElement) || event.defaultPrevented) return;
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const params = new URLSearchParams(link.search);
  if (link.hash || !(link.pathname in pages) || params.get("c") !== collection.name) return;
  event.preventDefault();
  const image = params.get("image");
  if (image) openImage(image);
  else go(link.href, { replace: link.href === location.href });
}

async function show() {
  if (history.state.visit !== visit) await mount();
  redraw();
}

/** @param {string} name @returns {Page} */
function newPage(name) {
  leave.abort();
  [visit, leave] = [history.state.visit, new AbortController()];
  const memory = memories.get(visit) ?? {};
  memories.delete(visit);
  memories.set(visit, memory);
  for (const old of [...memories.keys()].slice(0, -VISITS_KEPT)) memories.delete(old);

  const { content } = /** @type {HTMLTemplateElement} */ (document.getElementById(`page-${name}`));
  const root = /** @type {HTMLElement} */ (document.importNode(content.children[0], true));
  const params = new URLSearchParams(location.search);
  return { root, parts: partsOf(root), params, memory, signal: leave.signal };
}

async function mount() {
  const name = pages[location.pathname];
  const page = (router.page = newPage(name));
  const { root, signal, memory } = page;
  const spinner = root.appendChild(loading());
  main.ariaBusy = "true";
  redraw();
  const rendered = import(`./pages/${name}.js`)
    .then((module) => module.default(page))
    .catch((error) => {
      const again = () => go(location.href, { replace: true });
      fill(root, root.querySelector(".heading"), failure(asProblem(error), again));
    })
    .finally(() => spinner.remove());
  if (main.querySelector(":scope > .page"))
    await Promise.race([rendered, sleep(HOLD_MILLISECONDS)]);
  if (signal.aborted) return;

  const focused = main.contains(document.activeElement) && document.activeElement;
  main.replaceChildren(root);
  scrollTo(0, 0);
  if (focused) (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
  redraw();
  await rendered;
  if (signal.aborted) return;
  if (memory.scroll) scrollTo(0, memory.scroll);
  main.ariaBusy = null;
  document.title = `${root.querySelector("h1")?.textContent} · Lookalike`;
}
