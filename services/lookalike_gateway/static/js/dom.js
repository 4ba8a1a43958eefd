// Building elements. A string child becomes a text node, so no text is ever read as markup.

const SVG = "http://www.w3.org/2000/svg";

/** h("button.primary", { onclick, "aria-label": "Save" }, "Save"). Falsy children are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Fills an element, and hides it if there is nothing to say. */
export function say(element, ...children) {
  element.hidden = !fill(element, children).hasChildNodes();
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#icon-${name}`);
  return svg;
}

export function iconButton(name, label, onclick, classes = "") {
  const attributes = { type: "button", "aria-label": label, title: label, onclick };
  return h(`button.round${classes}`, attributes, icon(name));
}

/** The elements under `root` that have a `data-part`, by its value. */
export function partsOf(root) {
  return Object.fromEntries(
    [...root.querySelectorAll("[data-part]")].map((it) => [it.dataset.part, it]),
  );
}

export function onSubmit(form, handle) {
  form.onsubmit = (event) => {
    event.preventDefault();
    handle(form.elements);
  };
}

/** Lays an element over [left, top, right, bottom], in fractions of its parent. */
export function cover(element, [left, top, right, bottom]) {
  element.style.inset = [top, 1 - right, 1 - bottom, left]
    .map((edge) => `${100 * edge}%`)
    .join(" ");
  return element;
}

export const isTyping = (event) =>
  event.target.matches?.("input:not([type=checkbox]), textarea, select");

/** Whether a key press is meant for the page, not for a field or a dialog. */
export const isShortcut = (event) =>
  !isTyping(event) && !event.altKey && !document.querySelector("dialog[open]");
