// The viewer's picture: the thumbnail at once, the preview over it, zoom and swipe.

import { imageUrl } from "../api.js";
import { cover, fill, h } from "../dom.js";
import { toast } from "../notices.js";
import { thumbnail } from "../widgets.js";

const DWELL_MILLISECONDS = 120; // a preview costs a decode, so one that is skipped past is not fetched
const SWIPE_PIXELS = 60;

export function showPicture({ frame }, image) {
  const preview = h("img.waiting", {
    alt: "",
    draggable: "false",
    onload: () => preview.removeAttribute("class"),
    onerror: () =>
      preview.isConnected && toast("The large preview could not be loaded.", { bad: true }),
  });
  setTimeout(
    () => preview.isConnected && (preview.src = imageUrl(image, "preview")),
    DWELL_MILLISECONDS,
  );
  frame.classList.remove("zoomed");
  const ratio = image.width / image.height || 1;
  frame.style.setProperty("--ratio", ratio);
  frame.style.setProperty("--widest", `${Math.max(2 * image.width, 640 * Math.min(ratio, 1))}px`);
  fill(
    frame,
    thumbnail(image, image.name),
    preview,
    image.match && cover(h("span.region"), image.match.region),
  );
}

export function connectStage({ stage, frame }, step) {
  function aim({ clientX, clientY }) {
    const { left, top } = stage.getBoundingClientRect();
    const [x, y] = [clientX - left - frame.offsetLeft, clientY - top - frame.offsetTop];
    const within = (value, most) => `${Math.min(Math.max(value, 0), most)}px`;
    frame.style.transformOrigin = `${within(x, frame.offsetWidth)} ${within(y, frame.offsetHeight)}`;
  }
  frame.onclick = (event) => frame.classList.toggle("zoomed") && aim(event);
  stage.onpointermove = (event) => frame.matches(".zoomed") && aim(event);

  let startX;
  stage.onpointerdown = (event) => (startX = event.clientX);
  stage.onpointerup = (event) => {
    const moved = startX - event.clientX;
    const swiped = event.pointerType === "touch" && Math.abs(moved) > SWIPE_PIXELS;
    if (swiped && !frame.matches(".zoomed")) step(Math.sign(moved));
  };
}
