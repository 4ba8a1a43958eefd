// Files dragged over any page can be searched with, or imported.

import { Problem } from "./api.js";
import { mayWrite } from "./context.js";
import { around, byId, partsOf } from "./dom.js";
import { fromDrop } from "./importing/files.js";
import { stage } from "./pages/import.js";
import { go, href } from "./router.js";
import { searchWithFile } from "./search/box.js";

export function acceptDrops() {
  const overlay = byId("drop");
  const zones = partsOf(overlay);
  let timer = 0;

  /** @param {DragEvent} event */
  function hover(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    overlay.hidden = false;
    zones.search.hidden = mayWrite && location.pathname === "/import";
    for (const zone of Object.values(zones))
      zone.classList.toggle("over", zone === around(event, "#drop > div"));
    // No event says that a drag has been given up, but dragover repeats for as long as it lasts.
    clearTimeout(timer);
    timer = setTimeout(() => (overlay.hidden = true), 600);
  }
  addEventListener("dragenter", hover);
  addEventListener("dragover", hover);

  addEventListener("drop", async (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    overlay.hidden = true;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const oneFile =
      items.length === 1 && !items[0].webkitGetAsEntry()?.isDirectory && items[0].getAsFile();
    const toImport =
      location.pathname === "/import" || zones.import === around(event, "#drop > div") || !oneFile;
    if (mayWrite && toImport) {
      const found = fromDrop(items);
      if (location.pathname !== "/import") go(href("/import"));
      await stage(found);
    } else if (oneFile) await searchWithFile(oneFile);
    else throw new Problem("Drop one image to search with it.");
  });
}
