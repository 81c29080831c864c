// A review's rows and columns: each document of the plan, whether or not it has been read yet.

import { pages, path } from "../app/api.js";
import { whereIs } from "../source/values.js";
import { STATES, columnOf } from "../table/rows.js";
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { asText } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const MOST_DOCUMENTS = 50_000; // as `review` allows
export const FIRST_HEADINGS = ["Document", "Collection"];

/** How a run names a document. Over several collections, that begins with its own. */
const keyOf = (collection, id) => (collection ? `${collection}:${id}` : id);

export async function documentsOf({ collections, query }, signal) {
  const options = { query: { q: query || null, limit: 1000 }, signal };
  const documents = [];
  let total = 0;
  for (const name of collections) {
    const collection = collections.length > 1 ? name : null;
    let size;
    for await (const page of pages(path`/v1/collections/${name}/documents`, options)) {
      documents.push(
        ...page.documents.map((each) => ({ ...each, collection, key: keyOf(collection, each.id) })),
      );
      if (total + (size = page.total) > MOST_DOCUMENTS) break;
    }
    total += size;
  }
  return { documents, total, areTooMany: total > MOST_DOCUMENTS };
}

/** An uploaded file goes by its file's name, which is what its owner knows. */
const nameOf = ({ id, title, uploaded_file: file }) =>
  (/^upload:[^#]+$/.test(id) ? file?.split("/").at(-1) : title) || whereIs({ id });

/**
 * Gives the run's entries, named, and one for each document that has no row. While the run is at
 * work those have the cells that it has filled `soFar`, which have no evidence yet.
 */
export function withDocuments(entries, documents, soFar) {
  const unread = new Map(documents.map((each) => [each.key, each]));
  for (const entry of entries) {
    const id = entry.evidence?.document ?? entry.row.source;
    entry.collection = entry.evidence?.collection;
    entry.title = nameOf(unread.get(keyOf(entry.collection, id)) ?? { id });
    unread.delete(keyOf(entry.collection, id));
  }
  const known = (id) =>
    Object.entries(soFar).flatMap(([name, cells]) =>
      Object.hasOwn(cells, id) ? [[name, cells[id]]] : [],
    );
  const pending = [...unread.values()].map((each) => ({
    row: { ...Object.fromEntries(known(each.key)), source: each.id },
    title: nameOf(each),
    collection: each.collection,
    isPending: true,
  }));
  return [...entries, ...pending];
}

function shown(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  // A year has no comma.
  const isLarge = typeof value === "number" && Math.abs(value) >= 10_000;
  return isLarge ? value.toLocaleString("en", { maximumFractionDigits: 10 }) : asText(value);
}

export function reviewColumns(plan, entries, { isRunning, onChange }) {
  const title = (entry) => entry.title;
  const draw = (entry) => [icon("file"), h("span", { title: entry.title }, entry.title)];
  const first = { name: FIRST_HEADINGS[0], value: title, text: title, draw };

  function column(each) {
    const plain = columnOf(each.name, entries, shown);
    function pending(entry) {
      if (!entry.isPending) return null;
      if (Object.hasOwn(entry.row, each.name))
        return h("span.faint", plain.text(entry) || STATES.not_stated);
      return isRunning
        ? h("span.filling", { role: "img", "aria-label": "Being read" })
        : h("span.faint", "Not read yet");
    }
    const tool = iconButton("edit", `Change ${each.name}`, () => onChange(each));
    return { ...plain, type: each.type, hint: each.question, draw: pending, tool };
  }

  const from = (entry) => entry.collection ?? "";
  const second = { name: FIRST_HEADINGS[1], value: from, text: from, kind: "faint" };
  return [first, ...(plan.collections.length > 1 ? [second] : []), ...plan.columns.map(column)];
}
