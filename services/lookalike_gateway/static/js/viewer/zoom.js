// Zooming and panning the viewer's picture, by wheel, pinch, drag, click or key. Also the swipe.

import { around } from "../dom.js";

const MOST = 16;
const STEP = 1.6;
const CLICK_ZOOM = 2.5;
const CLICK_PIXELS = 6;
const SWIPE_PIXELS = 60;

/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {Parts} parts @param {(direction: number) => unknown} swiped */
export function connectZoom({ stage, frame, zoomIn, zoomOut }, swiped) {
  let [scale, x, y] = [1, 0, 0]; // x and y: the picture's middle, from the stage's
  /** The fingers that are down. @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  let start = { x: 0, y: 0, onPicture: false, pinched: false };

  function place() {
    const spare = (/** @type {"offsetWidth" | "offsetHeight"} */ side) =>
      Math.max(frame[side] * scale - stage[side], 0) / 2;
    x = clamp(x, -spare("offsetWidth"), spare("offsetWidth"));
    y = clamp(y, -spare("offsetHeight"), spare("offsetHeight"));
    frame.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
    stage.classList.toggle("zoomed", scale > 1);
    if (scale > 1) frame.dispatchEvent(new Event("zoomed"));
  }

  /** The point under `at` stays there. @param {number} factor @param {{ x: number, y: number }} [at] */
  function zoom(factor, at) {
    const { left, top, width, height } = stage.getBoundingClientRect();
    const [fromX, fromY] = at ? [at.x - left - width / 2, at.y - top - height / 2] : [0, 0];
    const by = clamp(scale * factor, 1, MOST) / scale;
    [scale, x, y] = [
      Number((scale * by).toFixed(4)),
      fromX + (x - fromX) * by,
      fromY + (y - fromY) * by,
    ];
    place();
  }

  stage.onwheel = (event) => (event.preventDefault(), zoom(2 ** (-event.deltaY / 300), event));
  stage.onpointerdown = (event) => {
    if (event.button || around(event, "a, button")) return;
    stage.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    start = {
      x: event.x,
      y: event.y,
      onPicture: Boolean(around(event, ".frame")),
      pinched: pointers.size > 1,
    };
  };
  stage.onpointermove = (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((it) => it !== event);
    if (other) {
      const apart = (/** @type {PointerEvent} */ it) =>
        Math.hypot(it.x - other.x, it.y - other.y) || 1;
      return zoom(apart(event) / apart(before), other);
    }
    [x, y] = [x + event.x - before.x, y + event.y - before.y];
    place();
  };
  stage.onpointercancel = (event) => pointers.delete(event.pointerId);
  stage.onpointerup = (event) => {
    if (!pointers.delete(event.pointerId) || start.pinched) return;
    const [across, down] = [start.x - event.x, start.y - event.y];
    const isClick = Math.hypot(across, down) < CLICK_PIXELS;
    if (isClick && start.onPicture) zoom(scale > 1 ? 0 : CLICK_ZOOM, event);
    else if (scale === 1 && event.pointerType === "touch" && Math.abs(across) > SWIPE_PIXELS)
      swiped(Math.sign(across));
  };

  const [closer, further, reset] = [STEP, 1 / STEP, 0].map((factor) => () => zoom(factor));
  [zoomIn.onclick, zoomOut.onclick] = [closer, further];
  return { reset, keys: { "+": closer, "=": closer, "-": further, 0: reset } };
}
