// A review's rows and columns: each document of the plan, whether or not it has been read yet.

import { pages, path } from "../app/api.js";
import { whereIs } from "../source/values.js";
import { STATES, columnOf } from "../table/rows.js";
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { asText } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const MOST_DOCUMENTS = 50_000; // as `review` allows

export async function documentsOf({ collection, query }, signal) {
  const documents = [];
  const options = { query: { q: query || null, limit: 1000 }, signal };
  for await (const page of pages(path`/v1/collections/${collection}/documents`, options)) {
    if (page.total > MOST_DOCUMENTS) return { documents: page.documents, total: page.total };
    documents.push(...page.documents);
  }
  return { documents, total: documents.length };
}

/** An uploaded file goes by its file's name, which is what its owner knows. */
const nameOf = ({ id, title, uploaded_file: file }) =>
  (/^upload:[^#]+$/.test(id) ? file?.split("/").at(-1) : title) || whereIs({ id });

/**
 * Gives the run's entries, named, and one for each document that has no row. While the run is at
 * work those have the cells that it has filled `soFar`, which have no evidence yet.
 */
export function withDocuments(entries, documents, soFar) {
  const unread = new Map(documents.map((each) => [each.id, each]));
  for (const entry of entries) {
    const id = entry.evidence?.document ?? entry.row.source;
    entry.title = nameOf(unread.get(id) ?? { id });
    unread.delete(id);
  }
  const known = (id) =>
    Object.entries(soFar).flatMap(([name, cells]) =>
      Object.hasOwn(cells, id) ? [[name, cells[id]]] : [],
    );
  const pending = [...unread.values()].map((each) => ({
    row: { ...Object.fromEntries(known(each.id)), source: each.id },
    title: nameOf(each),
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
  const first = { name: "Document", value: title, text: title, draw };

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

  return [first, ...plan.columns.map(column)];
}
