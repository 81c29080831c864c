// Fetches a row's document around its quotes: from its collection, or as the run had a web page.

import { path, post } from "../app/api.js";
import { cellOf, isAbsent } from "../table/rows.js";
import { RANGE } from "./reader.js";

export const LOCATED_QUOTES = 50; // as the API allows

/** The cell's own quotes. For a column that has no cell, such as the source, all the row's. */
export function quotesOf(entry, column) {
  const places = entry.evidence?.places ?? [];
  const all = [entry.row.quote ?? []]
    .flat()
    .map((words, n) => ({ words, start: places[n]?.start ?? null }));
  const cell = cellOf(entry, column);
  if (cell?.quotes?.length) return cell.quotes.map((n) => all[n]);
  return isAbsent(cell?.state) ? [] : all;
}

/** Gives what `locate` found, and the `route` of its collection if it has one. */
export async function locate(run, entry, quotes, signal) {
  const { evidence } = entry;
  const { collection, source } = placeOf(entry, run.collections);
  const sought = quotes.slice(0, LOCATED_QUOTES);
  const body = {
    source,
    quotes: sought.map(({ words }) => words),
    starts: sought.map(({ start }) => start),
  };
  if (collection && !evidence?.fetched) {
    const route = path`/v1/collections/${collection}`;
    try {
      return { ...(await post(`${route}/locate`, { ...body, limit: RANGE }, { signal })), route };
    } catch (error) {
      // A citation does not say where its document is from.
      if (error.status !== 404 || !run.web) throw error;
    }
  }
  return post(
    path`/v1/runs/${run.id}/web/locate`,
    { ...body, fetched: evidence?.fetched },
    { signal },
  );
}

/** In a run over several collections, a source may begin with the name of its own. */
function placeOf({ row, evidence, collection }, collections) {
  const source = evidence?.document ?? [row.source].flat()[0]; // a computed row has several
  if (collections.length < 2) return { collection: collections[0], source };
  const named = !evidence?.document && collections.find((name) => source.startsWith(`${name}:`));
  if (named) return { collection: named, source: source.slice(named.length + 1) };
  return { collection: evidence?.collection ?? collection ?? row.collection, source };
}
