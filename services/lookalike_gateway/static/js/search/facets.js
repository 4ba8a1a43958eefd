// The filter's chips, and a panel with the choices for one kind of filter and their counts.

import { completeTags } from "../completion.js";
import { fill, h, icon, onSubmit, patch } from "../dom.js";
import { baseName, number, partialDate } from "../format.js";
import { go, href, hrefWith } from "../router.js";
import { draw } from "../store/drawing.js";
import { Live } from "../store/live.js";
import { chip } from "../widgets.js";
import {
  condition,
  countsOf,
  factCounts,
  filterOf,
  OPERATORS,
  partsOfFilter,
  ratingInWords,
  withCondition,
} from "./filter.js";

/** @typedef {Api["FacetValue"]} Counted */
/** Reads its counts, and gives the function that draws them.
 * @typedef {(params: URLSearchParams) => Promise<() => Child>} Panel */

/** Another filter is another list, which starts at its top. @param {object} changes */
const filtered = (changes) => hrefWith({ at: null, teaching: null, ...changes });

/** @param {string} label @param {number} images @param {object} changes */
function option(label, images, changes, chosen = false) {
  const link = { href: filtered(changes), title: label, "aria-current": chosen && "true" };
  const words = [h("span.clip", {}, label), h("span.muted", {}, number(images))];
  return h("li", { key: label }, h("a.chip", link, words));
}

/** @param {string} title @param {Child[]} options */
const group = (title, options) =>
  options.length > 0 &&
  h(
    "div.facet",
    { key: title },
    h("h2", {}, title),
    h("ul.chips", { "aria-label": title }, options),
  );

/** Choosing a value adds it to the address, or takes it away again.
 * @param {URLSearchParams} params @param {string} name @param {Counted[]} values */
function toggles(params, name, values) {
  const chosen = params.getAll(name);
  return values.map(({ value, count }) => {
    const others = chosen.filter((it) => it !== value);
    const isChosen = others.length < chosen.length;
    return option(
      String(value),
      count,
      { [name]: isChosen ? others : [...others, value] },
      isChosen,
    );
  });
}

/** Each fact is counted as if it and those after it were not chosen, so that others can be.
 * @param {Record<string, string>} titles by fact @returns {Panel} */
const factsPanel = (titles) => async (params) => {
  const names = Object.keys(titles);
  const counted = await Promise.all(
    names.map((name, at) => factCounts(filterOf(params, names.slice(at)), name)),
  );
  return () =>
    names.map((name, at) => group(titles[name], toggles(params, name, counted[at][name])));
};

/** @type {Panel} */
async function datePanel(params) {
  const { year, month } = await factCounts(filterOf(params, ["from", "to"]), "year", "month");
  const [from, to] = [params.get("from") ?? "", params.get("to") ?? ""];
  /** @param {Counted} counted */
  const date = ({ value, count }) =>
    option(
      partialDate(String(value)),
      count,
      { from: value, to: value },
      value === from && from === to,
    );
  const months = month.filter(({ value }) => String(value).slice(0, 4) === from.slice(0, 4));
  return () => [group("Year", year.map(date)), group("Month", months.reverse().map(date))];
}

/** @type {Panel} */
async function ratingPanel(params) {
  const { rating } = await factCounts(filterOf(params, ["rating"]), "rating");
  const options = [5, 4, 3, 2, 1, -1].flatMap((least) => {
    const passing = rating.filter(({ value }) => (least < 0 ? value === least : +value >= least));
    const images = passing.reduce((sum, { count }) => sum + count, 0);
    return images ? { least, images, chosen: params.get("rating") === String(least) } : [];
  });
  return () =>
    group(
      "Rating",
      options.map((it) =>
        option(ratingInWords(it.least), it.images, { rating: !it.chosen && it.least }, it.chosen),
      ),
    );
}

/** @type {Panel} */
async function tagsPanel(params) {
  const { tags } = await countsOf(filterOf(params), ["tags"]);
  return () => group("Tags", toggles(params, "tag", tags));
}

/** The tree is open along the path of the chosen folder. @type {Panel} */
async function folderPanel(params) {
  const names = (params.get("folder") ?? "").split("/").filter(Boolean);
  const path = ["", ...names.map((_, at) => names.slice(0, at + 1).join("/"))];
  const levels = await Promise.all(
    path.map((folder) => countsOf({ ...filterOf(params), folder }, ["folder"], 1000)),
  );
  /** @param {number} depth @returns {Child} */
  function branch(depth) {
    const folders = levels[depth].folder
      .map(({ value, count }) => ({ folder: String(value), count }))
      .sort((one, other) => one.folder.localeCompare(other.folder, "en", { numeric: true }));
    const items = folders.map(({ folder, count }) => {
      const chosen = folder === path.at(-1);
      const link = h(
        "a",
        {
          href: filtered({ folder: chosen ? path[depth] : folder }),
          "aria-current": chosen && "true",
        },
        icon("folder"),
        h("span.clip", {}, baseName(folder)),
        h("span.muted", {}, number(count)),
      );
      return h("li", { key: folder }, link, folder === path[depth + 1] && branch(depth + 1));
    });
    return items.length > 0 && h("ul.tree", { "aria-label": path[depth] || "Folders" }, items);
  }
  return () => branch(0);
}

/** @type {Panel} */
async function attributesPanel(params) {
  const [filter, name] = [filterOf(params), params.get("attribute")];
  const { attributes } = await countsOf(filter, ["attributes"], 100);
  const others = Object.entries(filter.where).filter(([other]) => other !== name);
  const by = `attributes.${name}`;
  const values = name
    ? (await countsOf({ ...filter, where: Object.fromEntries(others) }, [by]))[by]
    : [];
  /** @param {Counted} counted */
  function valueOption({ value, count }) {
    const [all, own] = [params.getAll("where"), condition(name ?? "", "is", value)];
    const where = all.includes(own)
      ? all.filter((it) => it !== own)
      : withCondition(params, name ?? "", "is", value);
    return option(String(value) || "(empty)", count, { where }, all.includes(own));
  }
  return () => [
    group(
      "Attribute",
      attributes.map((it) =>
        option(String(it.value), it.count, { attribute: it.value }, it.value === name),
      ),
    ),
    group("Value", values.map(valueOption)),
  ];
}

/** By the address's `show`: its title, what it says when empty, and the panel.
 * @type {Record<string, [string, string, Panel]>} */
const PANELS = {
  date: ["Date", "has a date", datePanel],
  place: [
    "Place",
    "has a position",
    factsPanel({ country: "Country", region: "Region", city: "City" }),
  ],
  camera: ["Camera", "names its camera", factsPanel({ camera: "Camera", lens: "Lens" })],
  rating: ["Rating", "has a rating", ratingPanel],
  tags: ["Tags", "has a tag", tagsPanel],
  folder: ["Folder", "is in a folder", folderPanel],
  attributes: ["Attributes", "has an attribute", attributesPanel],
};

/** @param {Page} page */
export function showFilters(page) {
  const { parts, params } = page;
  const open = params.get("show") ?? "";
  fill(
    parts.kinds,
    Object.entries(PANELS).map(([show, [title]]) => {
      const link = hrefWith({ show: show !== open && show, attribute: null });
      return h(
        "a",
        { href: link, id: `filter-by-${show}`, "aria-current": show === open && "true" },
        title,
      );
    }),
  );
  fill(
    parts.filters,
    partsOfFilter(params).map(({ words, removal }) =>
      chip(h("span.clip", { title: words }, words), `Remove the filter ${words}`, () =>
        go(filtered(removal)),
      ),
    ),
  );
  connectForms(page, open);
  if (!Object.hasOwn(PANELS, open)) return;
  const [, lacking, read] = PANELS[open];
  const counted = new Live(page, () => read(params));
  parts.facets.hidden = false;
  draw(page, () => {
    const { value, error } = counted;
    if (!patch(parts.options, value?.()).firstChild && (value || error))
      patch(parts.options, h("p.muted", {}, error?.message ?? `None of these images ${lacking}.`));
  });
  return counted.ready;
}

/** @param {Page} page @param {string} open */
function connectForms({ parts, params }, open) {
  for (const [name, form] of Object.entries({ tag: parts.withTag, without: parts.withoutTag })) {
    completeTags(form.elements.tag);
    onSubmit(form, ({ tag }) =>
      go(
        filtered({
          [name]: [...new Set([...params.getAll(name), tag.value.trim()])],
          untagged: null,
        }),
      ),
    );
  }
  parts.untagged.ariaPressed = String(params.has("untagged"));
  parts.untagged.onclick = () => go(filtered({ untagged: !params.has("untagged"), tag: null }));
  parts.teaching.ariaPressed = String(params.has("teaching"));
  parts.teaching.onclick = () => go(href("/", { teaching: !params.has("teaching") }));

  parts.dates.hidden = open !== "date";
  for (const name of ["from", "to"]) parts.dates.elements[name].value = params.get(name) ?? "";
  onSubmit(parts.dates, ({ from, to }) =>
    go(filtered({ from: from.value.trim(), to: to.value.trim() })),
  );

  parts.compare.hidden = open !== "attributes";
  const { attribute, operator } = parts.compare.elements;
  attribute.value = params.get("attribute") ?? "";
  fill(
    operator,
    Object.entries(OPERATORS).map(([value, words]) => h("option", { value }, words)),
  );
  onSubmit(parts.compare, ({ operand }) =>
    go(
      filtered({
        where: withCondition(params, attribute.value.trim(), operator.value, operand.value),
      }),
    ),
  );
}
