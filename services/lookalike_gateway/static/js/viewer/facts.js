// What the file says about the picture. Each fact that can be filtered by leads to its like.

import { h } from "../dom.js";
import { partialDate } from "../format.js";
import { href } from "../router.js";

/** The rows of a `dl.pairs`. @param {Image} image */
export function factRows({ facts, name }) {
  const { taken, latitude, longitude, rating, frames } = facts;
  /** @param {string} text @param {object} filter */
  const link = (text, filter) => h("a", { href: href("/", filter) }, text);
  /** @param {"camera" | "lens" | "city" | "region" | "country"} fact */
  const named = (fact) => facts[fact] && link(facts[fact], { [fact]: facts[fact] });
  const place = [named("city"), facts.region !== facts.city && named("region"), named("country")];
  const [day, folder] = [taken?.slice(0, 10), name.slice(0, Math.max(name.lastIndexOf("/"), 0))];

  /** @type {Record<string, Child>} */
  const rows = {
    Title: facts.title,
    Caption: facts.caption,
    Taken: taken &&
      day && [link(partialDate(day), { from: day, to: day }), ` ${taken.slice(11, 16)}`],
    Place:
      place.some(Boolean) && place.filter(Boolean).flatMap((part, at) => [at > 0 && ", ", part]),
    Position: latitude != null && `${latitude.toFixed(5)}, ${longitude?.toFixed(5)}`,
    Camera: named("camera"),
    Lens: named("lens"),
    Rating: rating && link(rating < 0 ? "Rejected" : "★".repeat(rating), { rating }),
    Frames: (frames ?? 1) > 1 && String(frames),
    Folder: folder && link(folder, { folder, show: "folder" }),
  };
  return Object.entries(rows).map(
    ([key, value]) =>
      value && h("div", { key }, h("dt", {}, key), h("dd", {}, h("span.name", {}, value))),
  );
}
