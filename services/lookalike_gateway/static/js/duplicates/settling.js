// Settling one group, or all that can go with no loss after a preview.

import { api } from "../api.js";
import { limits } from "../context.js";
import { ask } from "../dialog.js";
import { h, say } from "../dom.js";
import { bytes, count, number } from "../format.js";
import { toast } from "../notices.js";
import { redraw } from "../store/drawing.js";

const AT_ONCE = 25; // groups that the server takes in one request
const WHAT_HAPPENS =
  "Spare files go to the trash, and those of a writable folder to its holding folder. You can undo this.";

/** @typedef {import("./group.js").Item} Item */

/** @param {Page} page @param {Item} keeper @param {Item[]} doomed */
export function askToSettle(page, keeper, doomed) {
  const group = { keep: keeper.choice, spare: doomed.map((it) => it.choice) };
  return ask({
    title: `Delete ${count(doomed.length, keeper.choice.name ? "file" : "image")}?`,
    text: `Tags, names and attributes pass to ${keeper.path}. ${WHAT_HAPPENS}`,
    agree: "Delete",
    danger: true,
    run: async () => noted(page, await api.post("/duplicates/settle", { groups: [group] })),
    done: ({ files }) => `Moved ${count(files, "file")} to the trash`,
  });
}

/** @param {Page} page @param {"identical" | "copies"} kind @param {string} [folder] */
export async function askToSettleAll(page, kind, folder) {
  /** @type {Api["Planned"][]} */
  const plan = [];
  for (let total = 1, offset = 0; offset < total; offset += limits.pageSize) {
    const part = await api.get("/duplicates/plan", { kind, folder, k: limits.pageSize, offset });
    plan.push(...part.groups);
    total = part.total;
  }
  const spare = plan.flatMap(({ kept, spare }) => spare.map((path) => ({ path, kept })));
  if (!spare.length) return toast("Nothing is spare now.");
  const size = plan.reduce((sum, it) => sum + it.bytes, 0);
  const rows = spare
    .slice(0, limits.pageSize)
    .map(({ path, kept }) => h("li", {}, path, h("span.muted.note", {}, `replaced by ${kept}`)));
  const more = spare.length - rows.length;
  const progress = h("progress", { "aria-label": "Settling", value: 0, hidden: true });

  // After a failure, agreeing again goes on from where it stopped, in the same step.
  /** @type {Api["Settled"]} */
  const total = { step: null, images: 0, files: 0, held: [], left: [], refused: [] };
  let next = 0;
  async function run() {
    for (progress.hidden = false; next < plan.length; next += AT_ONCE) {
      const groups = plan.slice(next, next + AT_ONCE).map((it) => it.settlement);
      const body = { groups, step: total.step, pass_over_refused: true };
      const { step, files, left, refused } = await api.post("/duplicates/settle", body);
      Object.assign(total, { step, files: total.files + files });
      total.left.push(...left);
      total.refused.push(...refused);
      progress.value = (next + groups.length) / plan.length;
    }
    return noted(page, total);
  }
  await ask({
    title: `Delete ${count(spare.length, "spare file")}${size ? ` (${bytes(size)})` : ""}?`,
    text: `Each keeper gains their tags, names and attributes. ${WHAT_HAPPENS}`,
    fields: [
      h("ul.rows.failures", { tabindex: 0, "aria-label": "Spare files" }, rows),
      more > 0 &&
        h("p.muted", {}, `And ${number(more)} more. `, saving(spare.map((it) => it.path))),
      progress,
    ],
    agree: "Delete",
    danger: true,
    run,
    done: ({ files }) => `Moved ${count(files, "file")} to the trash`,
  });
}

/** @param {Page} page @param {Api["Settled"]} answer */
function noted(page, answer) {
  outcomes.set(page, answer);
  return answer;
}

/** @type {WeakMap<Page, Api["Settled"]>} */
const outcomes = new WeakMap();

/** What the last settling has left to the owner. @param {Page} page @param {HTMLElement} host */
export function drawOutcome(page, host) {
  const { left = [], refused = [] } = outcomes.get(page) ?? {};
  const close = () => (outcomes.delete(page), redraw());
  /** @param {string} title @param {string[]} lines */
  const listed = (title, lines) =>
    lines.length > 0 && [
      h("p", {}, title, " ", saving(lines)),
      h("pre", { tabindex: 0 }, lines.slice(0, 200).join("\n")),
    ];
  say(
    host,
    listed("These are in the trash here, but stay on disk: their folder is not writable.", left),
    listed(
      `${count(refused.length, "group")} stayed as it was.`,
      refused.map((it) => it.cause),
    ),
    left.length + refused.length > 0 && h("button.link", { onclick: close }, "Hide"),
  );
}

/** @param {string[]} lines */
function saving(lines) {
  function save() {
    const url = URL.createObjectURL(new Blob([`${lines.join("\n")}\n`], { type: "text/plain" }));
    h("a", { href: url, download: "spare-files.txt" }).click();
    URL.revokeObjectURL(url);
  }
  return h("button.link", { type: "button", onclick: save }, "Save the list");
}
