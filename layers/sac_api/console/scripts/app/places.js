// The console's own addresses. They are in the fragment, so they work under any prefix.

import { path, post, search } from "./api.js";
import { draft } from "./session.js";

export const HOME = "#/";

/** `mends` names the saved program that the run repairs. */
export const runPlace = (id, mends) => path`#/runs/${id}` + search({ mends });

/** Names some collections in a query, the console's or the API's. */
export const among = (collections) => ({ collections: collections.join() || null });

export const programPlace = (name, collections, version) =>
  path`#/programs/${name}` + search({ ...among(collections), version });

export const documentsPlace = (collection = "", list) =>
  path`#/documents/${collection}` + search({ list });

export const reviewPlace = (id) => path`#/review/${id}`;

export const newReviewPlace = (collections = [], words) =>
  `#/review${search({ ...among(collections), words })}`;

export function here() {
  const [route, query] = location.hash.slice(2).split("?");
  const [kind, name = ""] = route.split("/");
  const decoded = new URLSearchParams(`name=${name}`).get("name"); // which never throws
  return { kind, name: decoded, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function go(place = location.hash) {
  if (place === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = place;
}

/** The same request, sent again after its reply was lost, gets the run that it first started. */
export async function startRun(request, { route = "/v1/runs", mends, place = runPlace } = {}) {
  const unanswered = draft(`${route} ${JSON.stringify(request)}`);
  const key = unanswered.read() ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.write(key);
  const headers = { "Idempotency-Key": key };
  const run = await post(route, { ...request, background: true }, { headers });
  unanswered.clear();
  go(place(run.id, mends));
}
