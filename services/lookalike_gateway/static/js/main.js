// Wires the app together.

import { guardGestures, undo } from "./actions.js";
import { collection } from "./context.js";
import { around, byId, isShortcut, isTyping, partsOf, say } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { importer } from "./importing/importer.js";
import { reportProblems } from "./notices.js";
import { href, start } from "./router.js";
import { connectSearchBox } from "./search/box.js";
import { app, draw } from "./store/drawing.js";
import { followChanges, whyStale } from "./store/live.js";
import { connectViewer } from "./viewer/viewer.js";

reportProblems();
guardGestures();
start();
followChanges();
connectSearchBox();
connectViewer();
acceptDrops();
importer.resume();

draw(app, () => {
  for (const link of document.querySelectorAll("a")) {
    if (link.matches(".side a, #import-link"))
      link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  }
  Object.assign(partsOf(byId("import-link")).bar, {
    hidden: !importer.busy,
    max: importer.run.total || 1,
    value: importer.finished,
  });
  const cause = whyStale();
  say(byId("stale"), cause && `What you see may be out of date. ${cause}`);
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && isShortcut(event)) partsOf(byId("search")).words.select();
  else if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.repeat) {
    if (isTyping(event) || document.querySelector("dialog.question")) return;
    undo();
  } else return;
  event.preventDefault();
});

byId("collection").onchange = () => {
  const chosen = byId("collection").value;
  byId("collection").value = collection.name; // as Back must find it
  location.assign(href(location.pathname, { c: chosen }));
};

byId("more").addEventListener(
  "click",
  (event) => around(event, "a") && byId("more").togglePopover(false),
);

byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = system === "dark" ? "light" : "dark";
  dataset.theme = dataset.theme === other ? "system" : other;
  localStorage.setItem("theme", dataset.theme);
};
