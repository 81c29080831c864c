// Rows as the table holds them. An entry is { row, evidence, number, verdicts }. In a diff it has
// `change` in place of the last two, and may have `before` and the `columns` that differ.

import { h } from "../ui/dom.js";
import { asText } from "../ui/format.js";
import { isAmount } from "./order.js";

const EVIDENCE = ["source", "quote", "unquoted"];

export const STATES = {
  unquoted: "not in the quote",
  judged: "judged from the quote",
  computed: "computed",
  not_stated: "Not stated",
  not_found: "Not found",
};

export const ownValue = (row, name) => (Object.hasOwn(row, name) ? row[name] : null);

export const ownColumns = (row) => Object.keys(row).filter((name) => !EVIDENCE.includes(name));

export const cellOf = ({ evidence }, name) => evidence && ownValue(evidence.cells, name);

export const verdictOf = (entry, name) => entry.verdicts?.get(name);

/** A person's correction takes the place of what was read. */
export function cellValue(entry, name) {
  const verdict = verdictOf(entry, name);
  return verdict?.verdict === "corrected" ? verdict.value : ownValue(entry.row, name);
}

export function stateOf(entry, name) {
  const verdict = verdictOf(entry, name);
  if (verdict?.verdict === "corrected") return verdict.value === null ? "not_stated" : "found";
  return cellOf(entry, name)?.state ?? (entry.row.unquoted?.includes(name) ? "unquoted" : null);
}

export const isAbsent = (state) => state === "not_stated" || state === "not_found";

/** `shown` words a value. A column's `text` is what its cell says, and so what a filter finds. */
export function columnOf(name, entries, shown = asText) {
  const value = (entry) => cellValue(entry, name);
  function text(entry) {
    // The first filter comes here for every cell, and most are plain text.
    const read = entry.row[name];
    if (typeof read === "string" && !entry.verdicts) return read;
    const own = value(entry);
    const state = own === null && stateOf(entry, name);
    return isAbsent(state) ? STATES[state] : shown(own);
  }
  const numeric =
    entries.some((entry) => value(entry) !== null) &&
    entries.every((entry) => value(entry) === null || isAmount(value(entry)));
  return { name, value, text, numeric };
}

/** Each column in the order first seen, with the evidence last. */
export function columnsOf(entries) {
  const names = new Set();
  for (const { row } of entries) for (const name in row) names.add(name);
  const own = [...names].filter((name) => !EVIDENCE.includes(name));
  const evidence = ["source", "quote"].filter((name) => names.has(name));
  const columns = [
    ...own.map((name) => columnOf(name, entries)),
    ...evidence.map((name) => ({ ...columnOf(name, entries), kind: "faint" })),
  ];
  const value = (entry) => entry.change;
  const draw = (entry) => h(`span.tag.${entry.change}`, entry.change);
  return entries[0]?.change ? [{ name: "change", value, text: value, draw }, ...columns] : columns;
}

export const entriesOf = ({ rows, evidence }, first) =>
  rows.map((row, n) => ({ row, evidence: evidence[n], number: first + n }));

export const changesOf = ({ added, added_evidence, changed, removed }) => [
  ...added.map((row, n) => ({ change: "added", row, evidence: added_evidence[n] })),
  ...changed.map(({ after, ...rest }) => ({ change: "changed", row: after, ...rest })),
  ...removed.map((row) => ({ change: "removed", row })),
];
