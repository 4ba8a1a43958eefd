// A finger that rests on an element, which is how a selection starts on a touch screen.

const MILLISECONDS = 450;

/** @param {HTMLElement} element @param {(event: Event) => void} pressed */
export function onLongPress(element, pressed) {
  let [timer, byTouch, fired] = [0, false, false];
  element.addEventListener("pointerdown", (event) => {
    [byTouch, fired] = [event.pointerType === "touch", false];
    if (!byTouch) return;
    timer = setTimeout(() => {
      fired = true;
      pressed(event);
    }, MILLISECONDS);
  });
  for (const type of ["pointerup", "pointercancel"])
    element.addEventListener(type, () => clearTimeout(timer));
  element.addEventListener("contextmenu", (event) => byTouch && event.preventDefault());
  element.addEventListener("touchend", (event) => fired && event.preventDefault()); // no click follows
}
