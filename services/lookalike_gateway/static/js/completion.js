// Completes tags from the vocabulary, as an ARIA combobox.

import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { number } from "./format.js";
import { matching } from "./tags.js";

const SHOWN = 7;
let made = 0;

/** Choosing a tag submits the input's form, unless `submit` is false.
 * @param {HTMLInputElement} input */
export function completeTags(input, { submit = true } = {}) {
  const list = h("ul.options", {
    id: `options-${++made}`,
    role: "listbox",
    "aria-label": "Known tags",
  });
  /** @type {Promise<{ tags: Api["TagCount"][] }> | null} */
  let vocabulary;
  /** @type {Api["TagCount"][]} */
  let options;
  let active = -1;

  /** @param {Api["TagCount"][]} found */
  function offer(found, at = -1) {
    [options, active] = [found, at];
    /** @param {Api["TagCount"]} entry @param {number} index */
    const option = ({ tag, images }, index) =>
      h(
        "li",
        {
          id: `${list.id}-${index}`,
          role: "option",
          "aria-selected": String(index === at),
          onclick: () => choose(tag),
        },
        h("span.clip", {}, tag),
        h("span.muted", {}, number(images)),
      );
    fill(list, found.map(option)).hidden = !found.length;
    input.setAttribute("aria-expanded", String(found.length > 0));
    input.setAttribute("aria-activedescendant", at < 0 ? "" : `${list.id}-${at}`);
  }

  /** @param {string} tag */
  function choose(tag) {
    input.value = tag;
    offer([]);
    if (submit) input.form?.requestSubmit();
  }

  async function update() {
    const typed = input.value;
    vocabulary ??= api.get("/tags").catch(() => ({ tags: [] }));
    const { tags } = await vocabulary;
    if (document.activeElement === input && input.value === typed)
      offer(matching(tags, typed).slice(0, SHOWN));
  }

  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && !options.length) update();
    else if (step)
      offer(options, (Math.max(active, -step) + step + options.length) % options.length);
    else if (event.key === "Enter" && active >= 0) choose(options[active].tag);
    else if (event.key === "Escape" && options.length) offer([]);
    else return event.key === "Enter" ? offer([]) : undefined;
    event.preventDefault();
  };
  input.addEventListener("input", update);
  input.onblur = () => {
    vocabulary = null; // it may have changed by next time
    offer([]);
  };
  for (const type of ["mousedown", "click"])
    list.addEventListener(type, (event) => event.preventDefault()); // the input keeps the focus

  Object.assign(input, { role: "combobox", autocomplete: "off" });
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  input.parentElement?.classList.add("completing");
  input.after(list);
  offer([]);
}
