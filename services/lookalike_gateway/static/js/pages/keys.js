// The keys that the owner has given out.

import { service } from "../api.js";
import { collection as current } from "../context.js";
import { ask, checkbox, field } from "../dialog.js";
import { h, iconButton, patch } from "../dom.js";
import { date } from "../format.js";
import { empty, toast } from "../notices.js";
import { draw, redraw } from "../store/drawing.js";
import { live } from "../store/live.js";
import { row } from "../widgets.js";

/** @param {Page} page */
export default async function (page) {
  const { parts } = page;
  /** Kept only while this page is open. @type {Api["IssuedKey"] | undefined} */
  let issued;
  /** @param {Api["IssuedKey"]} key */
  const show = (key) => ((issued = key), redraw());
  parts.create.onclick = () => create(show);
  parts.createStorefront.onclick = () => createStorefront(show);
  parts.secret.onfocus = () => parts.secret.select();
  parts.copy.hidden = !navigator.clipboard; // which a browser offers only on HTTPS or loopback
  parts.copy.onclick = () =>
    navigator.clipboard.writeText(parts.secret.value).then(() => toast("Copied"));

  const listed = await live(page, () => service.get("/keys"), { every: 5000 });
  draw(page, () => {
    const { keys } = listed.value;
    const shown = keys.some(({ id }) => id === issued?.id) ? issued : undefined;
    parts.issued.hidden = !shown;
    parts.secret.value = shown?.key ?? "";
    patch(parts.issuedName, shown && `The key for “${shown.name}”`);
    parts.list.hidden = !keys.length;
    patch(parts.keys, keys.map(keyRow));
    const text = "Give each person and program a key of its own, so that you can revoke it alone.";
    patch(parts.end, !keys.length && empty("key", "Only the owner's key exists", text));
  });
}

/** @param {Api["Key"]} key */
function keyRow({ id, name, read_only, collection, storefront, created }) {
  const revoke = () =>
    ask({
      title: `Revoke the key “${name}”?`,
      text: "Whoever uses it is locked out at once. You can make them a new one.",
      agree: "Revoke",
      danger: true,
      run: () => service.delete(`/keys/${id}`),
      done: `Revoked “${name}”`,
    });
  const facts = [
    storefront && `Storefront for ${storefront.origins.join(", ")}`,
    storefront && `sees ${storefront.attributes.join(", ") || "no attributes"}`,
    !storefront && (read_only ? "Read-only" : "Can make changes"),
    collection ? `only in ${collection}` : "all collections",
    `made ${date(created)}`,
  ];
  return row(id, name, facts, iconButton("trash", `Revoke ${name}`, revoke));
}

/** @param {(key: Api["IssuedKey"]) => void} issued */
async function create(issued) {
  const { collections } = await service.get("/collections");
  const name = field("Who or what it is for", {});
  const readOnly = checkbox("Read-only: it can search, list and download", { checked: true });
  const collection = field(
    "Collection",
    { required: false },
    "select",
    h("option", { value: "" }, "All collections"),
    collections.map((it) => h("option", { value: it.name }, it.name)),
  );
  const asked = () => ({
    name: name.control.value,
    read_only: readOnly.control.checked,
    collection: collection.control.value || null,
  });
  await ask({
    title: "New key",
    fields: [name, collection, readOnly],
    agree: "Make the key",
    run: () => service.post("/keys", asked()).then(issued),
  });
}

/** @param {(key: Api["IssuedKey"]) => void} issued */
function createStorefront(issued) {
  const name = field("Name", {});
  const origins = field("Sites that may use it, with commas between", {
    placeholder: "https://shop.example",
  });
  const attributes = field("Attributes that it sees", {
    required: false,
    placeholder: "key, title, price",
  });
  const rate = field("Searches a minute, by all visitors", { type: "number", min: 1, value: 600 });
  /** @param {{ control: Part }} input @returns {string[]} */
  const listed = ({ control }) => control.value.split(",").flatMap((it) => it.trim() || []);
  const asked = () => ({
    name: name.control.value,
    collection: current.name,
    storefront: {
      origins: listed(origins),
      attributes: listed(attributes),
      per_minute: Number(rate.control.value),
    },
  });
  return ask({
    title: `New storefront key for “${current.name}”`,
    text: "It is safe to publish in a page. Anyone can then search this collection and see its thumbnails, but no names, tags, places or originals.",
    fields: [name, origins, attributes, rate],
    agree: "Make the key",
    run: () => service.post("/keys", asked()).then(issued),
  });
}
