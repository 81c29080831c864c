// Named values beside a document: those of the chosen row, and the document's own fields.

import { change } from "../table/cells.js";
import { STATES, ownColumns, stateOf } from "../table/rows.js";
import { h } from "../ui/dom.js";
import { asText } from "../ui/format.js";

const NOT_FIELDS = [
  "id",
  "url",
  "site",
  "title",
  "published",
  "first_seen",
  "changed",
  "collection",
  "fetched",
  "snippet",
  "uploaded_file",
];

export function rowValues(entry) {
  const names = new Set([...ownColumns(entry.row), ...(entry.columns ?? [])]);
  function value(name) {
    const state = STATES[stateOf({ ...entry, verdicts: null }, name)];
    return [
      h("dt", name, state && h("span.tag", state.toLowerCase())),
      h("dd", change(entry, name) || "–"),
    ];
  }
  const attributes = { tabindex: 0, role: "group", "aria-label": "The row" };
  return names.size > 0 && h("div.values", attributes, h("dl", [...names].map(value)));
}

export function fieldsOf(document) {
  const fields = Object.entries(document).filter(
    ([name, value]) => !NOT_FIELDS.includes(name) && value !== null,
  );
  const label = (name) => (name === "ocr_pages" ? "Pages read by OCR" : name);
  const line = ([name, value]) => [h("dt", label(name)), h("dd", asText(value))];
  return fields.length > 0 && h("dl.fields", { "aria-label": "Fields" }, fields.map(line));
}

/** Where a document is, as its user would write it. */
export function whereIs({ id, url }) {
  const address = url ?? id;
  if (!/^(upload|file):/.test(address)) return address;
  const escaped = address.replace(/^upload:\/\/\/|^file:\/\/|#row-.*/g, "").replaceAll("+", "%2B");
  return new URLSearchParams(`path=${escaped.replaceAll("&", "%26")}`).get("path"); // which never throws
}
