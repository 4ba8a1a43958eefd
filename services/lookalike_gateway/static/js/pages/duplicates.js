// Identical files, copies, versions and similar shots, and what has been dismissed.

import { api } from "../api.js";
import { ask, field } from "../dialog.js";
import { h, patch, say } from "../dom.js";
import { dismissalCard } from "../duplicates/dismissals.js";
import { groupCard, groupKey } from "../duplicates/group.js";
import { askToSettleAll, drawOutcome } from "../duplicates/settling.js";
import { ago, bytes, count, number } from "../format.js";
import { offerJob } from "../jobs.js";
import { empty } from "../notices.js";
import { go, hrefWith } from "../router.js";
import { draw } from "../store/drawing.js";
import { List } from "../store/list.js";
import { Live } from "../store/live.js";
import { choice, listEnd, row } from "../widgets.js";

/** Each tab's name, and what it holds. @type {Record<string, string[]>} */
const KINDS = {
  identical: ["Identical files", "The same bytes in several places."],
  copies: ["Copies", "One picture in several files. Only what the keeper can replace is unticked."],
  versions: ["Versions", "Made on purpose, such as a crop or a RAW file’s JPEG. All are ticked."],
  similar: ["Similar shots", "Different pictures that look alike. All are ticked."],
  dismissed: ["Dismissals", "What you have marked as not duplicates."],
};

/** @param {Page} page */
export default async function (page) {
  const { parts, params } = page;
  const against = params.get("against");
  const kinds = Object.keys(KINDS).filter((it) => !against || it !== "identical");
  const summary = new Live(page, () => api.get("/duplicates", { against, k: 1 }), {
    every: 10_000,
  });
  await summary.ready;
  const has = (/** @type {string} */ kind) => summary.value?.kinds[kind]?.groups;
  const first = (page.memory.kind ??= ["copies", ...kinds].find(has) ?? "copies");
  const kind = kinds.find((it) => it === params.get("kind")) ?? first;

  parts.against.value = against ?? "";
  parts.against.onchange = () => go(hrefWith({ against: parts.against.value }));
  parts.prefer.onclick = () => askForFolder(summary.value?.preferred_folder);
  offerJob(page, {
    button: parts.find,
    kind: "duplicates",
    label: "Looking for duplicates",
    start: () => api.post("/duplicates", { against }),
  });

  draw(page, () => {
    const { found, preferred_folder, kinds: tallies } = summary.value ?? {};
    const label = (/** @type {string} */ it) => (has(it) ? ` ${number(has(it) ?? 0)}` : "");
    const tabs = kinds.map((it) => choice(KINDS[it][0], hrefWith({ kind: it }), it === kind));
    tabs.forEach((tab, at) => tab.append(label(kinds[at])));
    patch(parts.kinds, tabs);
    patch(parts.count, found && `checked ${ago(found)}`);
    patch(parts.about, KINDS[kind][1]);
    patch(parts.prefer, preferred_folder ? `Keeping ${preferred_folder}` : "Prefer a folder");
    const { spare_files: spare = 0, bytes: size = 0 } = tallies?.[kind] ?? {};
    say(
      parts.all,
      spare > 0 && `Delete ${count(spare, "spare file")}${size ? ` (${bytes(size)})` : ""}…`,
    );
    drawOutcome(page, parts.outcome);
  });
  parts.all.onclick = () => askToSettleAll(page, kind);
  if (kind === "identical") listCopiedFolders(page);

  const list = kind === "dismissed" ? listDismissals(page) : listGroups(page, kind, against);
  listEnd(page, list, parts.end, () => {
    const soon = "New pictures are checked as they arrive. Nothing is deleted until you say so.";
    if (summary.value?.found || ["identical", "dismissed"].includes(kind))
      return empty("review", `No ${KINDS[kind][0].toLowerCase()}`, against ? "" : soon);
    return empty(
      "copies",
      "Not checked yet",
      against ? "“Find duplicates” compares the two." : soon,
    );
  });
  return list.ready;
}

/** @param {Page} page @param {Api["Group"]["kind"]} kind @param {string | null} against */
function listGroups(page, kind, against) {
  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const { groups, total } = await api.get("/duplicates", { kind, against, k, offset });
    return { items: groups, total };
  }
  const list = new List(page, load, { size: 12, keyOf: groupKey });
  draw(page, () =>
    patch(
      page.parts.groups,
      list.items.map((it) => groupCard(page, it, against)),
    ),
  );
  return list;
}

/** @param {Page} page */
function listDismissals(page) {
  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const { dismissals, total } = await api.get("/duplicates/dismissals", { k, offset });
    return { items: dismissals, total };
  }
  const list = new List(page, load, { size: 24, keyOf: ({ id }) => id });
  draw(page, () => patch(page.parts.groups, list.items.map(dismissalCard)));
  return list;
}

/** @param {Page} page */
function listCopiedFolders(page) {
  const copied = new Live(page, () => api.get("/duplicates/folders", { k: 20 }));
  /** @param {Api["CopiedFolder"]} folder */
  const folderRow = ({ path, copy_of, files, bytes: size }) =>
    row(
      path,
      path,
      [`all in ${copy_of} too`, count(files, "picture"), bytes(size)],
      h(
        "button.write",
        { onclick: () => askToSettleAll(page, "identical", path) },
        "Delete these…",
      ),
    );
  draw(page, () => {
    const { folders = [] } = copied.value ?? {};
    const title = h("h2", {}, "Folders whose pictures are all elsewhere too");
    say(
      page.parts.folders,
      folders.length > 0 && [title, h("ul.rows", {}, folders.map(folderRow))],
    );
  });
}

/** @param {string | null | undefined} current */
function askForFolder(current) {
  return ask({
    title: "Prefer a folder",
    text: "Its files are never spare, and are kept before others that are as good. Leave it empty for none.",
    fields: field("Folder", {
      name: "folder",
      value: current,
      required: false,
      placeholder: "Originals",
    }),
    agree: "Save",
    run: ({ folder }) =>
      api.patch("/duplicates/preference", { folder: folder.value.trim() || null }),
  });
}
