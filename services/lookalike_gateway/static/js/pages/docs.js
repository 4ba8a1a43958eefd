// The API reference, drawn from the OpenAPI description.

import { api, description } from "../api.js";
import { fill, h } from "../dom.js";

/** @typedef {Record<string, any>} Json a part of the description */

const BOUNDS = {
  minimum: "at least #",
  maximum: "at most #",
  maxLength: "up to # characters",
  maxItems: "up to # items",
};

/** @param {Page} page */
export default async function ({ parts }) {
  const url = `${location.origin}${api.base.replaceAll("'", "%27")}/search`;
  parts.example.textContent = `curl -H "Authorization: Bearer $KEY" -F image=@photo.jpg \\\n  '${url}'`;
  const { info, paths, components } = await description();
  parts.version.textContent = `version ${info.version}`;

  const groups = new Map();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const [group] = operation.tags;
      groups.set(group, [
        ...(groups.get(group) ?? []),
        entry(method, path, operation, components.schemas),
      ]);
    }
  }
  fill(
    parts.groups,
    [...groups].map(([name, entries]) => h("section", {}, h("h2", {}, name), entries)),
  );
}

/** A disclosure whose content is made when it is first opened.
 * @param {Child} summary @param {() => Child} content */
function lazily(summary, content) {
  const details = h("details", {}, h("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(h("div", {}, content())), { once: true });
  return details;
}

/** @param {string} method @param {string} path @param {Json} operation @param {Json} schemas */
function entry(method, path, operation, schemas) {
  const { summary, description, parameters, requestBody, responses, security } = operation;
  /** @param {string} title @param {Json} content */
  const bodies = (title, content = {}) =>
    Object.entries(content).map(([media, { schema }]) => [
      h("h3", {}, title, h("code", {}, media)),
      schema && fieldsOf(schema, schemas),
    ]);
  const [status, answer] = Object.entries(responses).find(([code]) => code.startsWith("2")) ?? [];
  const answers = () => bodies(`Answer ${status}`, answer.content);
  /** @param {Json} parameter */
  const parameter = ({ name, schema, required }) => fieldRow(name, schema, required, schemas);
  const line = [
    h(`span.method.${method}`, {}, method.toUpperCase()),
    h("code.name", {}, path),
    h("span.muted", {}, summary),
  ];
  return lazily(line, () => [
    description && h("p", {}, prose(description)),
    security?.length === 0 && h("p", {}, "Needs no key."),
    parameters.length > 0 && [
      h("h3", {}, "Parameters"),
      h("ul.fields", {}, parameters.map(parameter)),
    ],
    bodies("Body", requestBody?.content),
    answers().length ? answers() : h("h3", {}, `Answer ${status}, with no body`),
  ]);
}

/** @param {Json} schema */
const nameOf = (schema) => schema.$ref.split("/").at(-1);

/** The objects that a schema is made of, through references, lists and unions.
 * @param {Json} schema @param {Json} schemas @returns {Json[]} */
function objectsIn(schema, schemas) {
  if (schema.$ref) return objectsIn(schemas[nameOf(schema)], schemas);
  if (schema.properties) return [schema];
  return [schema.items ?? schema.anyOf ?? []].flat().flatMap((part) => objectsIn(part, schemas));
}

/** @param {Json} schema @param {Json} schemas @returns {Child} */
function fieldsOf(schema, schemas) {
  return objectsIn(schema, schemas).map(({ description, properties, required = [] }) => [
    description && h("p.muted", {}, prose(description)),
    h(
      "ul.fields",
      {},
      Object.entries(properties).map(([name, it]) =>
        fieldRow(name, it, required.includes(name), schemas),
      ),
    ),
  ]);
}

/** @param {string} name @param {Json} schema @param {boolean} required @param {Json} schemas */
function fieldRow(name, schema, required, schemas) {
  const bounds = { ...schema.anyOf?.[0], ...schema };
  const notes = [
    typeOf(schema),
    required && "required",
    schema.default != null && `default ${JSON.stringify(schema.default)}`,
    ...Object.entries(BOUNDS).map(
      ([key, label]) => key in bounds && label.replace("#", bounds[key]),
    ),
  ];
  return h(
    "li",
    {},
    h("code", {}, name),
    h("span.muted", {}, notes.filter(Boolean).join(" · ")),
    schema.description && h("p", {}, prose(schema.description)),
    objectsIn(schema, schemas).length > 0 &&
      lazily(`Fields of ${name}`, () => fieldsOf(schema, schemas)),
  );
}

/** @param {Json} schema @returns {string} */
function typeOf(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  if (schema.enum)
    return schema.enum.map((/** @type {unknown} */ value) => JSON.stringify(value)).join(" or ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.format === "binary" ? "file" : (schema.type ?? "any");
}

/** @param {string} text */
const prose = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));
