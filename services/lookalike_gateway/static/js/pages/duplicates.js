// The groups that the last search for duplicates found.

import { api } from "../api.js";
import { fill, patch } from "../dom.js";
import { groupCard, groupKey } from "../duplicate-group.js";
import { ago, count } from "../format.js";
import { offerJob } from "../jobs.js";
import { empty } from "../notices.js";
import { go, hrefWith } from "../router.js";
import { draw } from "../store/drawing.js";
import { List } from "../store/list.js";
import { choice, listEnd } from "../widgets.js";

/** @type {Record<string, string>} */
const KINDS = { copies: "Copies", similar: "Similar shots" };

/** @param {Page} page */
export default function (page) {
  const { parts, params, memory } = page;
  const [kind, against] = [params.get("kind") ?? "copies", params.get("against")];
  fill(
    parts.kinds,
    Object.entries(KINDS).map(([it, label]) => choice(label, hrefWith({ kind: it }), it === kind)),
  );
  parts.against.value = against ?? "";
  parts.against.onchange = () => go(hrefWith({ against: parts.against.value }));
  offerJob(page, {
    button: parts.find,
    kind: "duplicates",
    label: "Looking for duplicates",
    start: () => api.post("/duplicates", { against }),
  });

  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const { groups, total, found } = await api.get("/duplicates", { kind, against, k, offset });
    return { items: groups, total, found };
  }
  const list = new List(page, load, { size: 12, keyOf: groupKey });
  const ticks = (memory.ticks ??= {});
  draw(page, () => {
    const found = list.answer?.found;
    patch(parts.count, found && `${count(list.total ?? 0, "group")} · checked ${ago(found)}`);
    patch(
      parts.groups,
      list.items.map((group) => groupCard(group, against, ticks)),
    );
  });
  listEnd(page, list, parts.end, () => {
    const never =
      "“Find duplicates” groups resized, cropped and edited copies, and similar shots. Nothing is deleted until you say so.";
    return list.answer?.found
      ? empty("review", `No ${KINDS[kind].toLowerCase()}`, "Look again after your next import.")
      : empty("copies", "Not checked yet", never);
  });
  return list.ready;
}
