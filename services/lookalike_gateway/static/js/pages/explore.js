// The clusters as a mosaic, or one cluster's images.

import { api } from "../api.js";
import { collection } from "../context.js";
import { fill, h, patch } from "../dom.js";
import { noImages } from "../first-steps.js";
import { count } from "../format.js";
import { Gallery } from "../gallery/gallery.js";
import { selectAll, selectionBar } from "../gallery/selection-bar.js";
import { offerJob } from "../jobs.js";
import { empty } from "../notices.js";
import { href } from "../router.js";
import { draw } from "../store/drawing.js";
import { imageList, List } from "../store/list.js";
import { listEnd, modeChoices, thumbnail } from "../widgets.js";

/** @param {Api["Cluster"]} cluster @param {number} rank */
const titleOf = (cluster, rank) => cluster.tags.join(", ") || cluster.name || `Cluster ${rank + 1}`;

/** @param {Page} page */
export default function (page) {
  const descriptor = page.params.get("by") ?? collection.descriptors[0];
  return page.params.has("cluster") ? showCluster(page, descriptor) : showMosaic(page, descriptor);
}

/** @param {Page} page @param {string} descriptor */
function showMosaic(page, descriptor) {
  const { parts } = page;
  const [mosaic, end] = [h("ul.mosaic", { "aria-label": "Clusters" }), h("div")];
  fill(parts.modes, modeChoices(descriptor));
  fill(parts.content, mosaic, end);
  const job = offerJob(page, {
    kind: "recluster",
    label: "Clustering",
    start: () => api.post("/recluster"),
  });

  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const { clusters, total, version } = await api.get("/clusters", { descriptor, offset, k });
    return { items: clusters, total, version, hasImages: total || (await api.get("")).images };
  }
  const list = new List(page, load, { size: 30, keyOf: ({ id }) => String(id) });

  /** @param {Api["Cluster"]} cluster @param {number} rank */
  function card(cluster, rank) {
    const { id, typical, size } = cluster;
    const link = h(
      "a",
      {
        href: href("/explore", {
          by: descriptor,
          cluster: id,
          rank,
          version: list.answer?.version,
        }),
      },
      h(
        "span.typical",
        {},
        typical.slice(0, 3).map((image) => thumbnail(image)),
      ),
      h("strong.clip", {}, titleOf(cluster, rank)),
      h("span.muted", {}, count(size, "image")),
    );
    return h("li", { key: id }, link);
  }
  draw(page, () => {
    patch(parts.count, list.total && count(list.total, "cluster"));
    patch(mosaic, list.items.map(card));
  });
  listEnd(page, list, end, () => {
    if (!list.answer?.hasImages) return noImages();
    const start = h(
      "button.primary.write",
      { onclick: job.begin, disabled: job.running },
      "Cluster now",
    );
    return empty(
      "explore",
      "No clusters yet",
      "They are made by themselves soon after an import.",
      start,
    );
  });
  return list.ready;
}

/** @param {Page} page @param {string} descriptor */
function showCluster(page, descriptor) {
  const { parts, params } = page;
  const [cluster, rank, version] = ["cluster", "rank", "version"].map((name) =>
    Number(params.get(name)),
  );
  parts.back.href = href("/explore", { by: descriptor });
  parts.back.hidden = false;
  parts.modes.hidden = true;

  /** A refit gives its number to another cluster. @param {number} offset @param {number} k */
  async function load(offset, k) {
    const { images, total } = await api.get("/images", { cluster, descriptor, offset, k });
    const now = await api.get("/clusters", { descriptor, offset: rank, k: 1 });
    if (now.version !== version) return { items: [], total: 0, isRefitted: true };
    return {
      items: images,
      total,
      title: now.clusters[0]?.id === cluster && titleOf(now.clusters[0], rank),
    };
  }
  const list = imageList(page, load);
  const back = () => h("a.button", { href: parts.back.href }, "All clusters");
  const gallery = new Gallery(page, parts.content, list, {
    empty: () =>
      list.answer?.isRefitted
        ? empty("explore", "This cluster is gone", "The clusters have been refitted since.", back())
        : empty("explore", "This cluster is empty", "Its images have been deleted.", back()),
  });
  selectionBar(page, gallery);
  draw(page, () => {
    patch(parts.title, list.answer?.title || "Cluster");
    patch(parts.count, list.total && count(list.total, "image"));
    parts.selectAll.hidden = !list.total;
  });
  parts.selectAll.onclick = () => selectAll(gallery);
  return list.ready;
}
