// The groups that the last search for duplicates found.

import { api } from "../api.js";
import { fill } from "../dom.js";
import { groupCard } from "../duplicate-group.js";
import { undisturbed } from "../edits.js";
import { ago, count } from "../format.js";
import { offerJob } from "../jobs.js";
import { empty } from "../notices.js";
import { go, hrefWith, refresh } from "../router.js";
import { choice, loadOnScroll } from "../widgets.js";

const PAGE = 12;
const KINDS = { copies: "Copies", similar: "Similar shots" };

export default async function (page) {
  const { parts, params, signal } = page;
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
    done: refresh,
  });

  let found, total;
  function summarise() {
    parts.count.textContent = found ? `${count(total, "group")} · checked ${ago(found)}` : "";
    if (total) return;
    const never =
      "“Find duplicates” groups resized, cropped and edited copies, and similar shots. Nothing is deleted until you say so.";
    const none = empty(
      "review",
      `No ${KINDS[kind].toLowerCase()}`,
      "Look again after your next import.",
    );
    fill(parts.end, found ? none : empty("copies", "Not checked yet", never));
  }
  function settled(card) {
    const next = card.nextElementSibling ?? card.previousElementSibling;
    card.remove();
    next?.querySelector("a").focus({ preventScroll: true });
    total -= 1;
    summarise();
  }
  await loadOnScroll(page, parts.end, async () => {
    const read = () =>
      api.get("/duplicates", { kind, against, k: PAGE, offset: parts.groups.children.length });
    const answer = await undisturbed(read);
    parts.groups.append(
      ...answer.groups.map((group) => groupCard(group, { against, signal, settled })),
    );
    const more = answer.groups.length === PAGE;
    [found, total] = [answer.found, more ? answer.total : parts.groups.children.length];
    summarise();
    return more;
  });
}
