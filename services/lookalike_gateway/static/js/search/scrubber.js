// The years and months beside the library. It shows where the screen is, and leads anywhere else.

import { api } from "../api.js";
import { h, say } from "../dom.js";
import { count, monthName, partialDate } from "../format.js";
import { hrefWith } from "../router.js";
import { draw, redraw } from "../store/drawing.js";
import { Live } from "../store/live.js";
import { filterOf } from "./filter.js";

export const UNDATED = "undated";

/** @param {Api["FacetValue"][]} months */
const sum = (months) => months.reduce((images, month) => images + month.count, 0);

/** How many images the list has before a month. Those without a date come last.
 * @param {Api["FacetValue"][]} months @param {string} at @param {string} sort */
export const imagesBefore = (months, at, sort) =>
  sum(months.filter(({ value }) => at === UNDATED || (sort === "taken" ? value < at : value > at)));

/** @param {Page} page @param {import("../store/list.js").List<Image>} list @param {string} sort */
export function showScrubber(page, list, sort) {
  const { parts, params } = page;
  const counted = new Live(page, () =>
    api.read("/facets", { ...filterOf(params), by: "facts.month" }),
  );

  function monthOnScreen() {
    const edge = document.querySelector(".top")?.clientHeight ?? 0;
    const tiles = /** @type {HTMLElement[]} */ ([...parts.results.querySelectorAll(".tile")]);
    const id = tiles.find((tile) => tile.getBoundingClientRect().bottom > edge + 40)?.dataset.id;
    const image = list.items.find((it) => it.id === id) ?? list.items[0];
    return image?.facts.taken?.slice(0, 7) ?? UNDATED;
  }
  let now = "";
  addEventListener("scroll", () => monthOnScreen() !== now && redraw(), page);

  /** @param {string} kind @param {string} label @param {string} at @param {string} title */
  const stop = (kind, label, at, title, isCurrent = at === now) =>
    h(
      `a.${kind}`,
      { key: `${kind} ${at}`, href: hrefWith({ at }), title, "aria-current": isCurrent && "true" },
      label,
    );

  draw(page, () => {
    const { facets, total = 0 } = counted.value ?? {};
    const newestFirst = facets?.["facts.month"] ?? [];
    const months = sort === "taken" ? newestFirst.toReversed() : newestFirst;
    const before = now;
    now = monthOnScreen();
    const years = Map.groupBy(months, ({ value }) => String(value).slice(0, 4));
    const stops = [...years].map(([year, own]) => [
      stop("year", year, String(own[0].value), count(sum(own), "image"), now.startsWith(year)),
      now.startsWith(year) &&
        own.map(({ value, count: images }) => {
          const title = `${partialDate(String(value))}: ${count(images, "image")}`;
          return stop("month", monthName(String(value)), String(value), title);
        }),
    ]);
    const undated = total - sum(months);
    say(
      parts.scrubber,
      months.length && [
        stops,
        undated && stop("year", "No date", UNDATED, count(undated, "image")),
      ],
    );
    if (now !== before) keepInView(parts.scrubber);
  });
  return counted.ready;
}

/** Scrolls the scrubber alone, where `scrollIntoView` would move the page too.
 * @param {HTMLElement} scrubber */
function keepInView(scrubber) {
  requestAnimationFrame(() => {
    const current = [...scrubber.querySelectorAll("[aria-current]")].at(-1);
    if (!(current instanceof HTMLElement)) return;
    scrubber.scrollTo(
      current.offsetLeft - scrubber.clientWidth / 2,
      current.offsetTop - scrubber.clientHeight / 2,
    );
  });
}
