// Requests to the public API.

import { collection } from "./context.js";

const RETRY_MILLISECONDS = [300, 1000, 2000, 4000];

/** A failure whose message is fit to show. Status 0: no answer came. */
export class Problem extends Error {
  constructor(message, status = 422) {
    super(message);
    this.status = status;
  }

  get isPassing() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Arrays repeat their name. What is unset, false or empty is left out. */
export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().map((one) => [name, one]),
  );
  return String(new URLSearchParams(pairs.filter(([, value]) => value || value === 0)));
}

async function once(method, url, body) {
  const isJson = body && !(body instanceof FormData);
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  const response = await fetch(url, {
    method,
    headers,
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Problem("Lookalike cannot be reached. Is it running?", 0);
  });
  if (response.status === 401) location.reload(); // which brings the sign-in page
  if (response.ok) return response.status === 204 ? null : response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Problem(
    problem.detail ?? `The server answered with status ${response.status}.`,
    response.status,
  );
}

async function patiently(method, url, body) {
  for (const pause of RETRY_MILLISECONDS) {
    try {
      return await once(method, url, body);
    } catch (error) {
      if (!error.isPassing) throw error;
      await sleep(pause);
    }
  }
  return once(method, url, body);
}

/** Only requests that are safe to repeat are tried again; `read` is a POST that changes nothing. */
function under(base) {
  return {
    base,
    get: (path, parameters) =>
      patiently("GET", base + path + (parameters ? `?${queryString(parameters)}` : "")),
    read: (path, body) => patiently("POST", base + path, body),
    patch: (path, body) => patiently("PATCH", base + path, body),
    post: (path, body) => once("POST", base + path, body),
    delete: (path) => once("DELETE", base + path),
  };
}

export const gateway = under("");
export const service = under("/api/v1");
export const apiOf = (name = collection.name) =>
  under(`/api/v1/collections/${encodeURIComponent(name)}`);
export const api = apiOf();

/** `kind` is thumbnail, preview or original. */
export const imageUrl = (image, kind = "thumbnail") =>
  `${apiOf(image.collection).base}/images/${image.id}/${kind}`;
