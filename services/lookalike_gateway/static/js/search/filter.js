// The filter as it stands in the address, as the API takes it, and in words.

import { api } from "../api.js";
import { partialDate } from "../format.js";

/** The facts that the address holds by name, each any number of times. */
const LISTED_FACTS = ["country", "region", "city", "camera", "lens"];
/** @type {Record<string, string>} */
export const OPERATORS = {
  is: "is",
  not: "is not",
  gte: "is at least",
  lte: "is at most",
  prefix: "starts with",
};

/** A condition on an attribute, as one value in the address.
 * @param {string} name @param {string} operator @param {unknown} value */
export const condition = (name, operator, value) => JSON.stringify([name, operator, value]);

/** @param {string} text @returns {[string, string, unknown]} */
function readCondition(text) {
  try {
    const [name, operator, value] = JSON.parse(text);
    return [name, operator, value];
  } catch {
    return [text, "exists", true];
  }
}

/** The API's filter. The service judges whether it is well formed.
 * @param {URLSearchParams} params @param {string[]} ignored names in the address */
export function filterOf(params, ignored = []) {
  const all = (/** @type {string} */ name) => (ignored.includes(name) ? [] : params.getAll(name));
  /** @type {Record<string, unknown>} */
  const facts = {};
  for (const name of LISTED_FACTS) if (all(name).length) facts[name] = all(name);
  const [[gte], [lte], [rating]] = [all("from"), all("to"), all("rating")];
  if (gte || lte) facts.taken = { gte, lte };
  if (rating) facts.rating = rating === "-1" ? rating : { gte: rating };

  const byName = Map.groupBy(all("where").map(readCondition), ([name]) => name);
  const where = [...byName].map(([name, conditions]) => {
    /** @param {string} wanted */
    const values = (wanted) => conditions.filter((it) => it[1] === wanted).map((it) => it[2]);
    const operators = Object.fromEntries(conditions.map((it) => it.slice(1)));
    if ("not" in operators) operators.not = values("not");
    return [name, "is" in operators ? values("is") : operators];
  });
  return {
    facts,
    where: Object.fromEntries(where),
    folder: all("folder")[0],
    tags: all("tag"),
    without_tags: all("without"),
    untagged: all("untagged").length > 0,
  };
}

/** The address's conditions with one more. The API takes either values or operators for a name.
 * @param {URLSearchParams} params @param {string} name @param {string} operator @param {unknown} value */
export function withCondition(params, name, operator, value) {
  const staying = params.getAll("where").filter((text) => {
    const [other, its] = readCondition(text);
    if (other !== name) return true;
    return its === operator ? ["is", "not"].includes(its) : ![its, operator].includes("is");
  });
  return [...new Set([...staying, condition(name, operator, value)])];
}

/** @param {string | number} rating */
export const ratingInWords = (rating) =>
  Number(rating) < 0 ? "Rejected" : `${rating} ★${Number(rating) < 5 ? " or more" : ""}`;

/** @type {Record<string, (value: string) => string>} */
const IN_WORDS = {
  from: (date) => `from ${partialDate(date)}`,
  to: (date) => `to ${partialDate(date)}`,
  ...Object.fromEntries(LISTED_FACTS.map((name) => [name, String])),
  rating: ratingInWords,
  folder: (path) => `${path}/`,
  tag: String,
  without: (tag) => `not ${tag}`,
  where(text) {
    const [name, operator, value] = readCondition(text);
    return operator === "exists" ? `has ${name}` : `${name} ${OPERATORS[operator]} ${value}`;
  },
};

/** The values in the address that make up the filter. @param {URLSearchParams} params */
export const filterInAddress = (params) =>
  Object.fromEntries([...Object.keys(IN_WORDS), "untagged"].map((it) => [it, params.getAll(it)]));

/** Each part of the filter in words, and the change of address that takes it away.
 * @param {URLSearchParams} params @returns {{ words: string, removal: object }[]} */
export function partsOfFilter(params) {
  const date = params.get("from") === params.get("to") && params.get("from");
  const names = Object.keys(IN_WORDS).slice(date ? 2 : 0);
  return [
    ...(date ? [{ words: partialDate(date), removal: { from: null, to: null } }] : []),
    ...names.flatMap((name) =>
      params.getAll(name).map((value, _, values) => ({
        words: IN_WORDS[name](value),
        removal: { [name]: values.filter((other) => other !== value) },
      })),
    ),
  ];
}

/** @param {object} filter @param {string[]} by */
export const countsOf = async (filter, by, k = 60) =>
  (await api.read("/facets", { ...filter, by, k })).facets;

/** By each fact's name. It never gives way to an attribute of the same name.
 * @param {object} filter @param {string[]} names */
export async function factCounts(filter, ...names) {
  const counted = await countsOf(
    filter,
    names.map((name) => `facts.${name}`),
  );
  return Object.fromEntries(names.map((name) => [name, counted[`facts.${name}`]]));
}

/** @param {{ unknown?: string[], near?: Record<string, string[]> }} answer */
export const unknownInWords = ({ unknown = [], near = {} }) =>
  unknown.map((name) => {
    const offered = near[name]?.length ? ` Did you mean “${near[name].join("” or “")}”?` : "";
    return `No image has the attribute “${name}”.${offered} `;
  });
