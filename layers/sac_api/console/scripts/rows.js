// Columns, filtering and sorting. An entry is { row, evidence }; in a diff it has `change`, and
// may have `before` and the `columns` that differ.

import { asText } from "./format.js";

const EVIDENCE = ["source", "quote", "unquoted"];
const DECIMAL = /^-?\d+(\.\d+)?$/;
const collator = new Intl.Collator(undefined, { numeric: true });

export const valueOf = (row, name) => (Object.hasOwn(row, name) ? row[name] : null);

export const ownColumns = (row) => Object.keys(row).filter((name) => !EVIDENCE.includes(name));

/** Each column in the order first seen, with the evidence last. */
export function columnsOf(entries) {
  const names = new Set();
  for (const { row } of entries) for (const name of ownColumns(row)) names.add(name);
  const evidence = ["source", "quote"].filter((name) => entries.some(({ row }) => row[name]));
  const columns = [...names, ...evidence].map((name) => {
    const value = ({ row }) => valueOf(row, name);
    const isNumber = (each) => each == null || typeof each === "number" || isDecimal(each);
    return { name, value, numeric: entries.every((entry) => isNumber(value(entry))) };
  });
  const change = { name: "change", value: (entry) => entry.change, isChange: true };
  return entries[0]?.change ? [change, ...columns] : columns;
}

const isDecimal = (value) => typeof value === "string" && DECIMAL.test(value);

/** The entries that hold every word. `column:word` looks in that column alone. */
export function filtered(entries, columns, filter) {
  const tests = (filter.toLowerCase().match(/\S+/g) ?? []).map((word) => {
    const column = columns.find(({ name }) => word.startsWith(`${name.toLowerCase()}:`));
    if (!column) return (entry) => wordsOf(entry, columns).includes(word);
    const wanted = word.slice(column.name.length + 1);
    return (entry) => asText(column.value(entry)).toLowerCase().includes(wanted);
  });
  return entries.filter((entry) => tests.every((test) => test(entry)));
}

function wordsOf(entry, columns) {
  entry.words ??= columns.map((column) => asText(column.value(entry)).toLowerCase()).join("\n");
  return entry.words;
}

/** `direction` is 1 or -1. Empty cells come last either way. */
export function sorted(entries, column, direction) {
  const keyed = entries.map((entry) => ({ entry, text: asText(column.value(entry)) }));
  const byText = (a, b) => collator.compare(a.text, b.text);
  const compare = column.numeric ? (a, b) => a.text - b.text || byText(a, b) : byText;
  keyed.sort((a, b) => !a.text - !b.text || direction * compare(a, b));
  return keyed.map(({ entry }) => entry);
}

export const entriesOf = ({ rows, evidence }) =>
  rows.map((row, n) => ({ row, evidence: evidence[n] }));

export const changesOf = ({ added, added_evidence, changed, removed }) => [
  ...added.map((row, n) => ({ change: "added", row, evidence: added_evidence[n] })),
  ...changed.map(({ after, ...rest }) => ({ change: "changed", row: after, ...rest })),
  ...removed.map((row) => ({ change: "removed", row })),
];
