// A search as it stands in the address, and as the API takes it.

import { api, Problem } from "../api.js";
import { collection, limits, wordsDescriptor } from "../context.js";
import { filterOf } from "./filter.js";

const LIKELY = 0.5; // the relevance from which a result is a match
const MOST_MARKS = 30; // each is 70 characters of an address, which servers limit to 4,000

const RELATIONS = {
  same: "Same picture",
  "query-is-crop": "Contains the query",
  "result-is-crop": "Part of the query",
  overlap: "Overlaps the query",
};

/** @typedef {ReturnType<typeof readSearch>} Search */

/** @param {URLSearchParams} params */
export function readSearch(params) {
  const [words, like, file] = ["q", "like", "file"].map((name) => params.get(name));
  const [more, less] = [params.getAll("more"), params.getAll("less")];
  const hasImage = Boolean(like || file);
  const isOneImage = hasImage && !(words || more.length || less.length || params.has("copies"));
  return {
    words,
    like,
    file,
    more,
    less,
    hasImage,
    isOneImage,
    isSearch: Boolean(hasImage || words || more.length),
    descriptor: (words ? wordsDescriptor : params.get("by")) ?? collection.descriptors[0],
    crop: params.get("crop")?.split(",").map(Number),
    copies: params.has("copies"),
    regions: isOneImage && params.has("regions"),
    tags: params.getAll("tag"),
    filter: filterOf(params),
    looser: params.has("looser"),
    teaching: params.has("teaching"),
  };
}

/** @param {string[]} more @param {string[]} less */
export function checkedMarks(more, less) {
  if (more.length + less.length > MOST_MARKS)
    throw new Problem(`A search takes at most ${MOST_MARKS} marked images.`);
  return { more, less };
}

/** @param {Image} result */
export const isLoose = ({ relevance = 1 }) => relevance < LIKELY;

/** One page of results.
 * @param {Search} search @param {File | undefined} image the query's file
 * @param {number} offset @param {number} k */
export async function runSearch(search, image, offset, k) {
  // A mark whose image has been deleted since is left out.
  const ids = [...search.more, ...search.less];
  const there = ids.length ? (await api.read("/lookup", { ids })).images : [];
  const [more, less] = [search.more, search.less].map((marks) =>
    marks.filter((mark) => there.some(({ id }) => id === mark)),
  );
  const query = {
    text: search.words,
    like: [search.like ?? [], more].flat(),
    unlike: less,
    descriptor: search.descriptor,
    crop: search.crop,
    copies: search.copies,
    regions: search.regions,
    ...search.filter,
    annotate: offset === 0,
    offset,
    k,
  };
  const form = new FormData();
  form.set("query", JSON.stringify(query));
  if (image) form.set("image", image);
  const answer = await api.read("/search", image ? form : query);
  const items = answer.results.filter((result) => search.looser || !isLoose(result));
  return {
    ...answer,
    total: undefined,
    marks: { more, less },
    items,
    hasLooser: items.length < answer.results.length,
    last: offset + k > limits.searchOffset,
  };
}

/** How a copy relates to the query, the main thing first. @param {Api["Copy"]} match */
export function describeMatch(match) {
  const turn = Math.round(match.rotation) % 360;
  return [
    RELATIONS[match.relation],
    match.mirrored && "mirrored",
    Math.abs(turn) > 1 && Math.abs(turn) < 359 && `turned by ${turn}°`,
    match.altered && "altered",
    match.likely_original && "likely the original",
  ].filter(Boolean);
}
