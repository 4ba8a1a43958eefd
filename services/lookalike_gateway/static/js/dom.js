// Building elements. A string child becomes a text node, so no text is ever read as markup.

const SVG = "http://www.w3.org/2000/svg";
const SET_BY_USE = ["aria-busy", "aria-disabled", "open"]; // a patch leaves these as they are

/** @type {WeakMap<Element, Record<string, unknown>>} */
const handlers = new WeakMap();

/**
 * h("button.primary", { onclick, "aria-label": "Save" }, "Save"). Falsy children are left out.
 * The attribute `key` says which item an element stands for: see `patch`.
 * @template {string} Selector
 * @param {Selector} selector @param {Attributes} attributes @param {Child[]} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function")
      handlers.set(element, { ...handlers.get(element), [name]: value });
    else if (value !== false && value != null)
      element.setAttribute(name === "key" ? "data-key" : name, value === true ? "" : String(value));
  }
  Object.assign(element, handlers.get(element));
  return /** @type {ElementOf<Selector>} */ (fill(element, children));
}

/** @param {Child} child @returns {Node[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return child ? [typeof child === "string" ? new Text(child) : child] : [];
}

/** Replaces what an element holds.
 * @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...nodesOf(children));
  return element;
}

/** @param {Node} node */
const identity = (node) => `${node.nodeName} ${node instanceof HTMLElement && node.dataset.key}`;

/**
 * Makes what an element holds equal to `children`, and keeps the elements that are there already,
 * with their focus and typed text. One with a `key` only ever stands for that key.
 * @template {Element} E @param {E} element @param {Child[]} children
 */
export function patch(element, ...children) {
  const spare = Map.groupBy([...element.childNodes], identity);
  const kept = nodesOf(children).map((wanted) => {
    const old = spare.get(identity(wanted))?.shift();
    return old ? update(old, wanted) : wanted;
  });
  for (const node of [...spare.values()].flat()) discard(node);
  // Moving an element takes the focus from it, so the others move around the one that has it.
  let next = null;
  for (const node of kept.reverse()) {
    const inPlace = node.parentNode === element && node.nextSibling === next;
    if (!inPlace && !node.contains(document.activeElement)) element.insertBefore(node, next);
    next = node;
  }
  return element;
}

/** @param {Node} old @param {Node} wanted */
function update(old, wanted) {
  if (!(old instanceof HTMLElement || old instanceof SVGElement) || !(wanted instanceof Element)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (value === old.getAttribute(name) || SET_BY_USE.includes(name)) continue;
    if (value === null) old.removeAttribute(name);
    else if (name === "style")
      old.style.cssText = value; // the policy forbids the attribute
    else old.setAttribute(name, value);
  }
  for (const name in handlers.get(old)) Object.assign(old, { [name]: null });
  handlers.set(old, handlers.get(wanted) ?? {});
  Object.assign(old, handlers.get(old), "checked" in wanted && { checked: wanted.checked });
  return patch(old, [...wanted.childNodes]);
}

/** The focus passes to what holds the element, so that a repeated key hits no neighbour.
 * @param {ChildNode} node */
function discard(node) {
  const holder = node.contains(document.activeElement) && node.parentElement;
  node.remove();
  if (!holder) return;
  holder.tabIndex = Math.max(holder.tabIndex, -1);
  holder.focus({ preventScroll: true });
}

/** Patches an element, and hides it if there is nothing to say.
 * @param {HTMLElement} element @param {Child[]} children */
export function say(element, ...children) {
  element.hidden = !patch(element, children).hasChildNodes();
}

/** @param {string} name one of those in templates/icons.html */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#icon-${name}`);
  return svg;
}

/** @param {string} name @param {string} label @param {() => unknown} onclick */
export function iconButton(name, label, onclick, classes = "") {
  const attributes = { type: "button", "aria-label": label, title: label, onclick };
  return h(`button.round${classes}`, attributes, icon(name));
}

/** An element of the shell. @param {string} id */
export const byId = (id) => /** @type {Part} */ (document.getElementById(id));

/** The elements under `root` that have a `data-part`, by its value.
 * @param {Element} root @returns {Parts} */
export function partsOf(root) {
  const found = [...root.querySelectorAll("[data-part]")];
  return Object.fromEntries(found.map((it) => [it.getAttribute("data-part"), it]));
}

/** The nearest element around an event's target that matches.
 * @param {Event} event @param {string} selector @returns {HTMLElement | null} */
export const around = ({ target }, selector) =>
  target instanceof Element ? target.closest(selector) : null;

/** @param {HTMLElement & { elements: object }} form @param {(fields: Parts) => unknown} handle */
export function onSubmit(form, handle) {
  form.onsubmit = (event) => {
    event.preventDefault();
    handle(/** @type {Parts} */ (form.elements));
  };
}

/** Lays an element over a region.
 * @param {HTMLElement} element @param {number[]} region in fractions of its parent */
export function cover(element, [left, top, right, bottom]) {
  element.style.inset = [top, 1 - right, 1 - bottom, left]
    .map((edge) => `${100 * edge}%`)
    .join(" ");
  return element;
}

/** @param {Event} event */
export const isTyping = (event) =>
  Boolean(around(event, "input:not([type=checkbox]), textarea, select"));

/** Whether a key press is meant for the page, not for a field or a dialog.
 * @param {KeyboardEvent} event */
export const isShortcut = (event) =>
  !isTyping(event) && !event.altKey && !document.querySelector("dialog[open]");
