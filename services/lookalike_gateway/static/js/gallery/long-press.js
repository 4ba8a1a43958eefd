// A finger that rests on an element, which is how a selection starts on a touch screen.

const MILLISECONDS = 450;

export function onLongPress(element, pressed) {
  let [timer, byTouch, fired] = [null, false, false];
  element.addEventListener("pointerdown", ({ pointerType, target }) => {
    [byTouch, fired] = [pointerType === "touch", false];
    if (!byTouch) return;
    timer = setTimeout(() => {
      fired = true;
      pressed(target);
    }, MILLISECONDS);
  });
  for (const type of ["pointerup", "pointercancel"])
    element.addEventListener(type, () => clearTimeout(timer));
  element.addEventListener("contextmenu", (event) => byTouch && event.preventDefault());
  element.addEventListener("touchend", (event) => fired && event.preventDefault()); // no click follows
}
