// The keywords in XMP sidecars: `a.jpg.xmp` and `a.xmp`.

import { tagKey } from "../tags.js";

const RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
const HIERARCHIES = [
  ["http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject", "|"],
  ["http://www.digikam.org/ns/1.0/", "TagsList", "/"],
];
const BOOKKEEPING = ["darktable", "_Digikam_Internal_Tags_"];

/** Gives a function from an image's path to its sidecar files. */
export function sidecarFinder(entries) {
  const sidecars = entries.filter(({ path }) => /\.xmp$/i.test(path));
  const byOwner = new Map(sidecars.map(({ path, file }) => [tagKey(path.slice(0, -4)), file]));
  return (path) =>
    [...new Set([path, path.replace(/\.[^./]*$/, "")])].flatMap(
      (it) => byOwner.get(tagKey(it)) ?? [],
    );
}

/** The subjects as typed, then every level of each hierarchical subject. */
export async function keywordsIn(file) {
  // Writers leave padding around the packet.
  const text = (await file.text()).replaceAll("\0", "").trim();
  if (!text) return [];
  const packet = new DOMParser().parseFromString(text, "application/xml");
  if (packet.doctype || packet.querySelector("parsererror"))
    throw new Error(`${file.name} is not valid XMP`);

  function values(namespace, name) {
    const ofImage = ({ parentNode }) => parentNode.parentNode?.localName === "RDF"; // not of a face in it
    return [...packet.getElementsByTagNameNS(namespace, name)]
      .filter(ofImage)
      .flatMap((property) => {
        const items = [...property.getElementsByTagNameNS(RDF, "li")];
        return (items.length ? items : [property]).map((item) => item.textContent.trim());
      });
  }
  const subjects = values("http://purl.org/dc/elements/1.1/", "subject");
  const levels = HIERARCHIES.flatMap(([namespace, name, separator]) =>
    values(namespace, name)
      .filter((path) => !subjects.includes(path)) // "AC/DC" among the subjects is no hierarchy
      .map((path) => path.split(separator))
      .filter(([root]) => !BOOKKEEPING.includes(root)),
  );
  return [...subjects, ...levels.flat()];
}
