// The clusters as a mosaic, or one cluster's images.

import { api } from "../api.js";
import { collection } from "../context.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { feedFor, watch } from "../gallery/feed.js";
import { Gallery } from "../gallery/gallery.js";
import { selectAll, selectionBar } from "../gallery/selection-bar.js";
import { offerJob } from "../jobs.js";
import { empty } from "../notices.js";
import { href, refresh } from "../router.js";
import { loadOnScroll, modeChoices, noImages, thumbnail } from "../widgets.js";

const PAGE = 30;

const titleOf = (cluster, rank) => cluster.tags.join(", ") || `Cluster ${rank + 1}`;

let lastShown = { visit: null, clusters: 0 }; // so that going back finds the mosaic as long as it was

export default function (page) {
  const descriptor = page.params.get("by") ?? collection.descriptors[0];
  return page.params.has("cluster") ? showCluster(page, descriptor) : showMosaic(page, descriptor);
}

async function showMosaic(page, descriptor) {
  const { parts, visit } = page;
  const [mosaic, end] = [h("ul.mosaic", { "aria-label": "Clusters" }), h("div")];
  fill(parts.modes, modeChoices(descriptor));
  fill(parts.content, mosaic, end);

  await loadOnScroll(page, end, async () => {
    const offset = mosaic.children.length;
    const k = Math.max(PAGE, lastShown.visit === visit ? lastShown.clusters - offset : 0);
    const { clusters, total, version } = await api.get("/clusters", { descriptor, offset, k });
    if (!total) {
      fill(parts.content, await nothing(page));
      return false;
    }
    parts.count.textContent = count(total, "cluster");
    const card = (cluster, rank) =>
      h(
        "a",
        { href: href("/explore", { by: descriptor, cluster: cluster.id, rank, version }) },
        h(
          "span.typical",
          {},
          cluster.typical.slice(0, 3).map((image) => thumbnail(image)),
        ),
        h("strong.clip", {}, titleOf(cluster, rank)),
        h("span.muted", {}, count(cluster.size, "image")),
      );
    mosaic.append(...clusters.map((cluster, at) => h("li", {}, card(cluster, offset + at))));
    lastShown = { visit, clusters: mosaic.children.length };
    return mosaic.children.length < total;
  });
}

async function nothing(page) {
  if (!(await api.get("")).images) return noImages();
  const button = h("button.primary.write", {}, "Cluster now");
  page.parts.job = h("div");
  offerJob(page, {
    button,
    kind: "recluster",
    label: "Clustering",
    start: () => api.post("/recluster"),
    done: refresh,
  });
  return [
    page.parts.job,
    empty(
      "explore",
      "No clusters yet",
      "They are made by themselves soon after an import.",
      button,
    ),
  ];
}

async function showCluster(page, descriptor) {
  const { parts, params } = page;
  const [cluster, rank, version] = ["cluster", "rank", "version"].map((name) =>
    Number(params.get(name)),
  );
  parts.back.href = href("/explore", { by: descriptor });
  parts.back.hidden = parts.selectAll.hidden = false;
  parts.modes.hidden = true;
  const back = () => h("a.button", { href: parts.back.href }, "All clusters");

  const now = await api.get("/clusters", { descriptor, offset: rank, k: 1 });
  if (now.version !== version) {
    parts.selectAll.hidden = true;
    return fill(
      parts.content,
      empty("explore", "This cluster is gone", "The clusters have been refitted since.", back()),
    );
  }
  parts.title.textContent =
    now.clusters[0]?.id === cluster ? titleOf(now.clusters[0], rank) : "Cluster";
  const feed = feedFor(page, (offset, k) => api.get("/images", { cluster, descriptor, offset, k }));
  const gallery = new Gallery(page, parts.content, {
    empty: () => empty("explore", "This cluster is empty", "Its images have been deleted.", back()),
  });
  selectionBar(page);
  watch(page, () => (parts.count.textContent = count(feed.total, "image")));
  parts.selectAll.onclick = () => selectAll(gallery);
  await gallery.ready;
}
