// How a cell looks: its value, its state, and a person's verdict on it.

import { fill, h } from "../ui/dom.js";
import { asText, clipped } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { ownValue, stateOf, verdictOf } from "./rows.js";

const CHARACTERS = 300;
const MARKS = {
  confirmed: ["check", "Confirmed"],
  corrected: ["edit", "Corrected"],
  unquoted: ["flag", "Flagged: the value is not in its quote"],
};

export function cell(entry, column) {
  const element = document.createElement("div");
  element.setAttribute("role", "gridcell");
  const own = column.draw?.(entry);
  if (own) return fill(element, own);
  const [state, verdict] = [stateOf(entry, column.name), verdictOf(entry, column.name)?.verdict];
  element.className = [column.numeric && "numeric", column.kind, state, verdict]
    .filter(Boolean)
    .join(" ");
  const [name, label] = MARKS[verdict ?? state] ?? [];
  const mark =
    name && h("span.mark", { role: "img", "aria-label": label, title: label }, icon(name));
  const text = entry.columns
    ? change(entry, column.name, CHARACTERS)
    : clipped(column.text(entry), CHARACTERS);
  return fill(element, mark, text);
}

/** A value, after what it replaced if it has changed. */
export function change(entry, name, most = Infinity) {
  const text = (row) => clipped(asText(ownValue(row, name)), most);
  if (!entry.columns?.includes(name)) return text(entry.row);
  return [h("del", text(entry.before)), " → ", h("ins", text(entry.row))];
}

/** A column is as wide as nine in ten of its first values, within bounds. */
export function track(column, entries) {
  if (column.width) return column.width;
  const first = entries.slice(0, 200);
  const lengths = first.map((entry) => column.text(entry).length).sort((a, b) => a - b);
  const changed =
    entries[0]?.change && entries.some((entry) => entry.columns?.includes(column.name));
  const length = lengths[Math.floor(lengths.length * 0.9)] ?? 0;
  const usual = changed ? length * 2 + 3 : length;
  const characters = Math.min(
    Math.max(usual + 3, column.name.length + (column.tool ? 8 : 3)),
    usual > 60 ? 46 : 36,
  );
  return `minmax(${Math.round(characters * 7) + 28}px, ${characters}fr)`;
}
