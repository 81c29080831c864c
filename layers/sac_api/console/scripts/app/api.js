// Calls the HTTP API.

import { ROOT, heldKey } from "./session.js";

export const BINARY = "application/octet-stream";

class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    this.passing = status === 0 || status === 429 || status > 500;
  }
}

/** A template tag that escapes each value as one segment: path`/v1/runs/${id}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export function search(query) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** Gives the reply's text, or with `accept` its bytes. A refused key dispatches `refused`. */
export async function send(method, route, { query = {}, body, signal, key, ...options } = {}) {
  const headers = { Authorization: `Bearer ${key ?? heldKey()}`, ...options.headers };
  // A gateway passes bytes on only for these two headers.
  if (options.accept) headers.Accept = options.accept;
  if (body) headers["Content-Type"] = body instanceof Blob ? BINARY : "application/json";
  let reply, content;
  try {
    const sent = body instanceof Blob ? body : body && JSON.stringify(body);
    reply = await fetch(ROOT + route + search(query), { method, headers, signal, body: sent });
    content = await (reply.ok && options.accept ? reply.blob() : reply.text());
  } catch {
    signal?.throwIfAborted();
    throw new ApiError("The server did not answer. Check that it is running, and try again.", 0);
  }
  if (reply.ok) return { content, headers: reply.headers };
  if (reply.status === 401 && !key) dispatchEvent(new Event("refused"));
  throw new ApiError(messageOf(content, reply.status), reply.status);
}

export async function call(method, route, options) {
  const { content } = await send(method, route, options);
  return JSON.parse(content, /\d{16}/.test(content) ? keepDigits : undefined);
}

/** A file in parts, since one reply of a hosted stack may not hold it all. */
export async function partsOf(route, { query, accept }) {
  const parts = [];
  for (let cursor = "0"; cursor;) {
    const { content, headers } = await send("GET", route, { query: { ...query, cursor }, accept });
    parts.push(content);
    cursor = headers.get("Sac-Cursor");
  }
  return parts;
}

const callers = new Map();

/** What the key may do, so that a page offers nothing that would be refused. */
export async function caller() {
  const key = heldKey();
  if (!callers.has(key)) callers.set(key, await get("/v1/caller"));
  return callers.get(key);
}

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export const get = (route, options) => call("GET", route, options);

export const post = (route, body, options) => call("POST", route, { ...options, body });

/** Each page of a listing, from `query.cursor` on. */
export async function* pages(route, { query, signal }) {
  let cursor = query?.cursor;
  do {
    const page = await get(route, { query: { ...query, cursor }, signal });
    yield page;
    cursor = page.cursor;
  } while (cursor);
}

/** Each state of a run until it has ended. A passing fault goes to `onFault`, and is waited out. */
export async function* follow(id, { signal, onFault }) {
  for (let wait = 200; ; wait = Math.min(wait * 1.3, 1500)) {
    try {
      const run = await get(path`/v1/runs/${id}`, { signal });
      yield run;
      if (run.ended) return;
    } catch (error) {
      if (!error.passing) throw error;
      onFault?.(error);
    }
    await pause(wait);
  }
}

// A JavaScript number would round a 64-bit id.
function keepDigits(_, value, context) {
  const rounded = typeof value === "number" && !Number.isSafeInteger(value);
  return rounded && /^-?\d+$/.test(context?.source) ? context.source : value;
}

function messageOf(text, status) {
  try {
    return JSON.parse(text).error.message;
  } catch {
    return `The server answered with status ${status}. Try again.`;
  }
}
