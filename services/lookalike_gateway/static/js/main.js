// Wires the app together.

import { isShortcut } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { importer } from "./importing/importer.js";
import { reportProblems } from "./notices.js";
import docs from "./pages/docs.js";
import duplicates from "./pages/duplicates.js";
import explore from "./pages/explore.js";
import importPage from "./pages/import.js";
import review from "./pages/review.js";
import search from "./pages/search.js";
import status from "./pages/status.js";
import vocabulary from "./pages/vocabulary.js";
import { href, router, start } from "./router.js";
import { connectSearchBox } from "./search/box.js";
import { connectViewer } from "./viewer/viewer.js";

reportProblems();
connectSearchBox();
connectViewer();
acceptDrops();

router.addEventListener("navigated", () => {
  for (const link of document.querySelectorAll(".side a, #import-link")) {
    link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  }
});

importer.addEventListener("change", () => {
  const bar = document.querySelector("#import-link progress");
  Object.assign(bar, {
    hidden: !importer.busy,
    max: importer.run.total || 1,
    value: importer.finished,
  });
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || !isShortcut(event)) return;
  event.preventDefault();
  document.querySelector("#search input").select();
});

document.getElementById("collection").onchange = ({ target }) => {
  location.assign(href(location.pathname, { c: target.value }));
};

document.getElementById("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = system === "dark" ? "light" : "dark";
  dataset.theme = dataset.theme === other ? "system" : other;
  localStorage.setItem("theme", dataset.theme);
};

start({
  "/": ["search", search],
  "/explore": ["explore", explore],
  "/review": ["review", review],
  "/vocabulary": ["vocabulary", vocabulary],
  "/duplicates": ["duplicates", duplicates],
  "/import": ["import", importPage],
  "/status": ["status", status],
  "/docs": ["docs", docs],
});
importer.resume();
