// What has been marked as not duplicates, each with a way to take that back.

import { act } from "../actions.js";
import { api } from "../api.js";
import { h } from "../dom.js";
import { date } from "../format.js";
import { thumbnail } from "../widgets.js";

const SHOWN = 8;

/** @param {Api["Dismissal"]} dismissal */
export function dismissalCard({ id, created, images, apart_from, against }) {
  /** @param {Api["Image"][]} some */
  const names = (some) =>
    some
      .slice(0, SHOWN)
      .map((it) => it.name)
      .join(", ") + (some.length > SHOWN ? ", …" : "");
  const others = against ? `those in “${against}”` : names(apart_from) || "each other";
  const takeBack = () =>
    act({
      what: `take back what was said of ${names(images)}`,
      run: () => api.delete(`/duplicates/dismissals/${id}`),
      done: "They may be duplicates again",
      leaving: [id],
    });
  return h(
    "section.card.dismissal",
    { key: id },
    h(
      "div.strip",
      {},
      [...images, ...apart_from].slice(0, SHOWN).map((it) => thumbnail(it)),
    ),
    h(
      "p.grow.name",
      {},
      h("strong", {}, names(images)),
      h("span.muted.note", {}, `Kept apart from ${others}`, created && ` · ${date(created)}`),
    ),
    h("button.write", { onclick: takeBack }, "Take back"),
  );
}
