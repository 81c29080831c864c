// What a saved program's run changed since the last good one.

import { pages, path } from "../app/api.js";
import { runPlace } from "../app/places.js";
import { fill, h } from "../ui/dom.js";
import { counted, number } from "../ui/format.js";
import { changesOf } from "./rows.js";

/** Gives the entries and their total, or null if there is nothing to compare with. */
export async function loadChanges({ id, status }, summary, most, signal) {
  const entries = [];
  let total;
  try {
    for await (const diff of pages(path`/v1/runs/${id}/diff`, { signal })) {
      fill(summary, compared(diff, status));
      if (!diff.since) return null;
      entries.push(...changesOf(diff));
      total = diff.counts.added + diff.counts.changed + diff.counts.removed;
      if (entries.length >= most) break;
    }
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
  return { entries, total };
}

function compared({ since, counts }, status) {
  if (!since) return "There is no earlier good run to compare with.";
  const tag = (kind) =>
    h(counts[kind] ? `span.tag.${kind}` : "span.tag", `${number(counts[kind])} ${kind}`);
  const unread = `${counted(counts.unread, "row")} went unread, and none of those counts as removed.`;
  return [
    ["added", "changed", "removed"].map((kind) => [tag(kind), " "]),
    h("span", "since ", h("a", { href: runPlace(since) }, "the last good run"), ". "),
    status !== "completed" && h("span", `This run is ${status}, so there may be more. `),
    counts.unread > 0 && h("span", unread),
  ];
}
