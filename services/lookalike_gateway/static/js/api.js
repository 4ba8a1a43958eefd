// Requests to the public API.

import { collection } from "./context.js";

const RETRY_MILLISECONDS = [300, 1000, 2000, 4000];
const POLL_MILLISECONDS = 15_000; // longer than the gateway waits for a store, and then names it

/** A failure whose message is fit to show. Status 0: no answer came. */
export class Problem extends Error {
  /** @param {string} message */
  constructor(message, status = 422) {
    super(message);
    this.status = status;
  }

  get isPassing() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

/** Anything else that was thrown is a fault of the page, and also goes to the console.
 * @param {unknown} error */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  reportError(error);
  return new Problem(`The page failed: ${error}`, 500);
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Arrays repeat their name. What is unset, false or empty is left out.
 * @param {object} values */
export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().map((one) => [name, one]),
  );
  return String(new URLSearchParams(pairs.filter(([, value]) => value || value === 0)));
}

/** @typedef {{ method?: string, body?: object, key?: string, signal?: AbortSignal }} Sending */

/** @param {string} url @param {Sending} sending */
async function once(url, { method, body, key, signal }) {
  const headers = new Headers(key ? { "Idempotency-Key": key } : {});
  if (body && !(body instanceof FormData)) headers.set("Content-Type", "application/json");
  const sent = body instanceof FormData ? body : JSON.stringify(body);
  const unreachable = () => {
    const cause = signal?.aborted ? "does not answer." : "cannot be reached. Is it running?";
    throw new Problem(`Lookalike ${cause}`, 0);
  };
  const response = await fetch(url, { method, headers, body: sent, signal }).catch(unreachable);
  if (response.status === 401) location.reload(); // which brings the sign-in page
  if (response.ok) return response.status === 204 ? null : response.json().catch(unreachable);
  /** @type {Partial<Api["Problem"]>} */
  const { detail, errors } = await response.json().catch(() => ({}));
  throw new Problem(
    errors?.map((it) => `${it.detail}.`).join(" ") ??
      detail ??
      `The server answered with status ${response.status}.`,
    response.status,
  );
}

/** @param {string} url @param {Sending} sending */
async function patiently(url, sending) {
  for (const pause of RETRY_MILLISECONDS) {
    try {
      return await once(url, sending);
    } catch (error) {
      if (!(error instanceof Problem && error.isPassing)) throw error;
      await sleep(pause);
    }
  }
  return once(url, sending);
}

/** @param {string} base @returns {Requests<any>} */
function under(base) {
  /** @param {string} path @param {object} [parameters] */
  const url = (path, parameters) => base + path + (parameters ? `?${queryString(parameters)}` : "");
  /** Its key makes a change safe to send again. A caller that gives the key does that itself.
   * @type {(method: string) => (path: string, body?: object, options?: { key?: string }) => any} */
  const change = (method) => (path, body, options) =>
    (options?.key ? once : patiently)(url(path), {
      method,
      body,
      key: options?.key ?? randomKey(),
    });
  return {
    base,
    get: (path, parameters) => patiently(url(path, parameters), {}),
    poll: (path, parameters) =>
      once(url(path, parameters), { signal: AbortSignal.timeout(POLL_MILLISECONDS) }),
    read: (path, body) => patiently(url(path), { method: "POST", body }),
    post: change("POST"),
    patch: change("PATCH"),
    delete: change("DELETE"),
  };
}

export const description = () => patiently("/openapi.json", {});

/** @type {Requests<"/api/v1">} */
export const service = under("/api/v1");

/** @returns {Requests<"/api/v1/collections/{collection}">} */
export const apiOf = (name = collection.name) =>
  under(`/api/v1/collections/${encodeURIComponent(name)}`);

export const api = apiOf();

/** With its version in the address, the browser may keep the picture.
 * @param {{ id: string, collection?: string, version?: number }} image
 * @param {"thumbnail" | "preview" | "original"} kind */
export function imageUrl({ id, collection, version }, kind = "thumbnail") {
  const kept = kind !== "original" && version !== undefined;
  return `${apiOf(collection).base}/images/${id}/${kind}${kept ? `?v=${version}` : ""}`;
}
