// What the last audit found, worst first, to fix or dismiss with one key each.

import { act, lastUndo, undo } from "../actions.js";
import { api } from "../api.js";
import { mayWrite } from "../context.js";
import { h, isShortcut, patch } from "../dom.js";
import { ago, count, number, percent } from "../format.js";
import { offerJob } from "../jobs.js";
import { empty } from "../notices.js";
import { hrefWith } from "../router.js";
import { draw, redraw } from "../store/drawing.js";
import { List } from "../store/list.js";
import { choice, listEnd, thumbnail } from "../widgets.js";

/** @typedef {Api["AuditFinding"]} Finding */

/** Each kind's name, and what a finding of it says.
 * @type {Record<string, [string, (finding: Finding) => string]>} */
const KINDS = {
  "wrong-tag": ["Wrong tags", ({ tag }) => `Probably not “${tag}”`],
  "missing-tag": ["Missing tags", ({ tag }) => `Probably lacks “${tag}”`],
  conflict: ["Conflicts", (it) => `One picture as “${it.tag}” and “${it.likelier}”`],
  leak: ["Leaks", ({ splits }) => `One picture in “${splits.join("” and “")}”`],
  blurred: ["Blurred", () => "Blurred"],
  blank: ["Blank", () => "Blank"],
  outlier: ["Outliers", () => "Unlike the other pictures"],
};

/** @param {Finding} finding */
const keyOf = ({ kind, id, tag, other }) => [kind, id, tag, other?.id].join(" ");

/** @param {Page} page */
export default function (page) {
  const { parts, params, memory } = page;
  const kind = params.get("kind");
  offerJob(page, {
    button: parts.start,
    kind: "audit",
    label: "Auditing",
    start: () => api.post("/audit"),
  });

  /** @param {number} offset @param {number} k */
  async function load(offset, k) {
    const { findings, ...answer } = await api.get("/audit", { kind, k, offset });
    return { items: findings, ...answer };
  }
  const list = new List(page, load, { size: 24, keyOf });
  /** The mark follows its finding, and once that has gone, goes to the one that was next. */
  const marked = () => list.items.find((it) => keyOf(it) === memory.marked) ?? list.items[0];
  /** @param {Finding | undefined} finding */
  const mark = (finding) => finding && ((memory.marked = keyOf(finding)), redraw());
  /** @param {Finding} finding @param {number} step */
  const beside = (finding, step) => list.items[list.items.indexOf(finding) + step];

  /** @param {Finding | undefined} finding @param {"fix" | "dismiss"} decision */
  function decide(finding, decision) {
    if (!finding || !mayWrite) return;
    const { kind, id, tag, fix, image } = finding;
    mark(beside(finding, 1) ?? beside(finding, -1));
    act({
      what: `${decision} the finding for ${image.name}`,
      run: () => api.post("/audit/decisions", { decision, findings: [{ kind, id, tag }] }),
      done: `${image.name}: ${decision === "fix" ? fix : "Dismissed"}`,
      leaving: [keyOf(finding)],
    });
  }

  draw(page, () => {
    const { audited, counts = {} } = list.answer ?? { items: [] };
    patch(parts.count, audited && `${count(list.total ?? 0, "finding")} · checked ${ago(audited)}`);
    patch(parts.kinds, kindChoices(kind, counts));
    const current = marked();
    patch(
      parts.findings,
      list.items.map((it) => card(it, mayWrite && it === current, decide)),
    );
    parts.keys.hidden = !list.items.length;
    parts.undo.disabled = !lastUndo();
  });
  listEnd(page, list, parts.end, () => nothing(Boolean(list.answer?.audited)));
  parts.undo.onclick = () => undo();

  /** @type {Record<string, () => unknown>} */
  const keys = {
    f: () => decide(marked(), "fix"),
    d: () => decide(marked(), "dismiss"),
    u: () => undo(),
    arrowright: () => mark(beside(marked(), 1)),
    arrowleft: () => mark(beside(marked(), -1)),
  };
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const run = keys[event.key.toLowerCase()];
    const isHeld = event.repeat && !event.key.startsWith("Arrow");
    if (!run || !isShortcut(event) || isHeld || event.ctrlKey || event.metaKey) return;
    run();
    requestAnimationFrame(() =>
      parts.findings.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }),
    );
  }
  addEventListener("keydown", onKey, page);
  return list.ready;
}

/** @param {string | null} chosen @param {Record<string, number>} counts */
function kindChoices(chosen, counts) {
  const kinds = Object.entries(KINDS).filter(([kind]) => counts[kind] || kind === chosen);
  return [
    choice("All", hrefWith({ kind: null }), !chosen),
    kinds.map(([kind, [label]]) =>
      choice(`${label} ${number(counts[kind] ?? 0)}`, hrefWith({ kind }), kind === chosen),
    ),
  ];
}

/** @param {Finding} finding @param {boolean} isMarked
 * @param {(finding: Finding, decision: "fix" | "dismiss") => void} decide */
function card(finding, isMarked, decide) {
  const images = [finding.image, finding.other ?? []].flat();
  const names = images.flatMap((image) => image.names).join(", ");
  /** @param {"fix" | "dismiss"} decision */
  const deciding = (decision) => ({ type: "button", onclick: () => decide(finding, decision) });
  return h(
    "li.card.finding",
    { key: keyOf(finding), "aria-current": isMarked && "true" },
    h(
      "div.pictures",
      {},
      images.map((it) => h("a", { href: hrefWith({ image: it.id }) }, thumbnail(it, it.name))),
    ),
    h(
      "h2",
      {},
      KINDS[finding.kind][1](finding),
      h("span.muted.number", {}, percent(finding.score)),
    ),
    h("span.muted.note.clip", { title: names }, names),
    h(
      "div.tools.write",
      {},
      h("button.quiet", deciding("dismiss"), "Dismiss"),
      h("button.primary", deciding("fix"), h("span.clip", { title: finding.fix }, finding.fix)),
    ),
  );
}

/** @param {boolean} hasRun */
function nothing(hasRun) {
  const never =
    "“Run audit” looks for wrong and missing tags, pictures that are in two splits, and blurred, blank or odd ones. Nothing changes until you say so.";
  return hasRun
    ? empty("review", "Nothing to fix", "Run it again after your next import.")
    : empty("warning", "Not audited yet", never);
}
