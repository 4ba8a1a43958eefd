// A picture on which a part is chosen, by dragging or with the arrow keys.

import { cover, h } from "../dom.js";

const LEAST = 0.04;
const STEP = 0.05;
/** @type {Record<string, number[]>} */
const ARROWS = {
  ArrowLeft: [-STEP, 0],
  ArrowRight: [STEP, 0],
  ArrowUp: [0, -STEP],
  ArrowDown: [0, STEP],
};

/** @param {number} value */
const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);

/** A crop is [left, top, right, bottom], in fractions.
 * @param {HTMLElement} picture @param {number} ratio @param {number[] | undefined} crop
 * @param {(crop: number[]) => unknown} chosen */
export function cropper(picture, ratio, crop, chosen) {
  const box = h("span.region", { hidden: true });
  const label =
    "Part to search for. Arrow keys move it, Shift and arrow keys resize it, Enter searches.";
  const element = h(
    "div.cropper",
    { id: "cropper", role: "application", tabindex: 0, "aria-label": label },
    picture,
    box,
  );
  element.style.setProperty("--ratio", String(ratio));
  let draft = crop;
  /** @type {number[] | null} */
  let start = null;

  /** @param {number[] | undefined} region */
  function draw(region) {
    draft = region;
    box.hidden = !region;
    if (region) cover(box, region);
  }
  /** @param {PointerEvent} event */
  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return [clamp((clientX - left) / width), clamp((clientY - top) / height)];
  }
  function finish() {
    start = null;
    if (draft && draft !== crop && Math.min(draft[2] - draft[0], draft[3] - draft[1]) >= LEAST)
      chosen(draft.map((edge) => Number(edge.toFixed(3))));
    else draw(crop);
  }

  element.onpointerdown = (event) => {
    if (event.button) return;
    start = pointOf(event);
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = (event) => {
    if (!start) return;
    const [[x, y], [fromX, fromY]] = [pointOf(event), start];
    draw([Math.min(x, fromX), Math.min(y, fromY), Math.max(x, fromX), Math.max(y, fromY)]);
  };
  element.onpointerup = element.onpointercancel = finish;
  element.onkeydown = (event) => {
    if (event.key === "Enter") return finish();
    if (!(event.key in ARROWS) || event.altKey) return;
    event.preventDefault();
    const [[x, y], [left, top, right, bottom]] = [
      ARROWS[event.key],
      draft ?? [0.25, 0.25, 0.75, 0.75],
    ];
    if (event.shiftKey)
      return draw([left, top, clamp(right + x, left + STEP), clamp(bottom + y, top + STEP)]);
    const [across, down] = [clamp(x, -left, 1 - right), clamp(y, -top, 1 - bottom)];
    draw([left + across, top + down, right + across, bottom + down]);
  };
  draw(crop);
  return element;
}
