// Downloads a run's rows, or its changes, as the server writes them.

import { BINARY, partsOf, path, send } from "../app/api.js";
import { download, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { menu } from "../ui/menu.js";

const FORMATS = { xlsx: "Excel", csv: "CSV", json: "JSON", jsonl: "JSON Lines" };
const NOTE = "Every row, whatever the filter. Only Excel has your verdicts.";
const CSV_HEADER = /^(?:"[^"]*"|[^"\n])*\n/;
const JOIN = {
  csv: (pages) => pages.map((page, n) => (n ? page.replace(CSV_HEADER, "") : page)),
  json: (pages) => ["[", pages.map((page) => page.trim().slice(1, -1).trimEnd()).join(), "\n]\n"],
  jsonl: (pages) => pages,
};

/** `shown()` is "rows" or "changes". */
export function exportMenu(id, shown) {
  async function whole(route, format) {
    const options = { query: { format }, accept: BINARY };
    if (format === "xlsx") return partsOf(route, options);
    return [(await send("GET", route, options)).content];
  }

  async function save(format) {
    const [rows, diff] = [path`/v1/runs/${id}/rows`, path`/v1/runs/${id}/diff`];
    if (shown() === "changes")
      return download(`${id}-changes.${format}`, await whole(diff, format));
    if (!JOIN[format]) return download(`${id}.${format}`, await whole(rows, format));
    const pages = await partsOf(rows, { query: { format, limit: 10_000 } });
    download(`${id}.${format}`, JOIN[format](pages));
  }

  const actions = Object.entries(FORMATS).map(([format, name]) => [name, () => save(format)]);
  const opener = h("summary.button.plain", icon("download"), "Export");
  return menu(opener, Object.fromEntries(actions), NOTE);
}
