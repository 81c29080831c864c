// The document that a row or a citation comes from, beside the row's own values.

import { path, post } from "./api.js";
import { button, facts, iconButton, notice, prose, waiting } from "./controls.js";
import { fill, h, webLink } from "./dom.js";
import { counted } from "./format.js";
import { change } from "./grid.js";
import { icon } from "./icons.js";
import { marked, RANGE, reader } from "./reader.js";
import { ownColumns } from "./rows.js";

const LOCATED_QUOTES = 50; // as the API allows
const SETTLE = 80; // milliseconds, so that an arrow key held down asks for one document

export function sourcePane(collection, signal, onToggle) {
  const [title, tools, values] = [h("div.title"), h("div.actions"), h("div")];
  const text = h("div.text", { tabindex: 0, role: "group", "aria-label": "Text" });
  const head = h("header", title, tools, iconButton("close", "Close the source", close));
  const attributes = { "aria-label": "Source", hidden: true };
  const element = h("section.source", attributes, head, h("div.panes", text, values));
  let loading, opener;

  function onkeydown({ key, target }) {
    if (key === "Escape" && !target.closest("input, textarea, dialog")) close();
  }
  addEventListener("keydown", onkeydown, { signal });

  function close() {
    loading?.abort();
    if (element.contains(document.activeElement)) opener?.focus();
    element.hidden = true;
    onToggle();
  }

  async function show(entry, takeFocus = false) {
    const [source] = [entry.row.source].flat(); // a computed row has several
    const quotes = [entry.row.quote ?? []].flat();
    loading?.abort();
    loading = new AbortController();
    const either = AbortSignal.any([signal, loading.signal]);
    if (!element.contains(document.activeElement)) opener = document.activeElement;
    fill(title, h("h2", source), facts("…"));
    fill(tools);
    fill(text, waiting("Opening the document"));
    fill(values, valuesOf(entry));
    element.hidden = false;
    onToggle();
    element.parentElement.scrollIntoView({ block: "nearest" });
    if (takeFocus) text.focus();
    await new Promise((resolve) => setTimeout(resolve, SETTLE));
    const route = path`/v1/collections/${collection}`;
    const body = {
      source: entry.evidence?.document ?? source,
      quotes: quotes.slice(0, LOCATED_QUOTES),
      starts: (entry.evidence?.places ?? []).slice(0, LOCATED_QUOTES).map(({ start }) => start),
      limit: RANGE,
    };
    try {
      draw(await post(`${route}/locate`, body, { signal: either }), quotes, route, either);
    } catch (error) {
      if (either.aborted) return;
      const again = error.passing && button("link", "Try again", () => show(entry));
      const reason = h("p", prose(error.message), again);
      fill(title, h("h2", source));
      fill(text, notice("calm", "The document cannot be shown", reason, quotes.map(quoted)));
    }
  }

  function draw(found, quotes, route, signal) {
    const { id, url, title: name, published } = found.document;
    const link = webLink(url, {}, h("span", url), icon("leave"));
    const heading = name ? marked([...name], 0, found.title_spans.filter(Boolean), []) : id;
    fill(title, h("h2", heading), facts(link ?? h("span", url ?? id), published));
    const lost = quotes.filter((_, n) => found.spans[n] === null && !found.title_spans[n]);
    const unsought = quotes.slice(LOCATED_QUOTES);
    const notes = [
      lost.length > 0 &&
        notice("warn", "The document has changed, and no longer says this", lost.map(quoted)),
      unsought.length > 0 &&
        notice(
          "calm",
          `Not highlighted: ${counted(unsought.length, "more quote")}`,
          unsought.map(quoted),
        ),
    ];
    fill(tools, reader(text, found, notes, `${route}/document`, signal));
  }

  return { element, show, close };
}

const quoted = (quote) => h("blockquote", quote);

const TAGS = {
  unquoted: "not in the quote",
  computed: "computed",
  not_stated: "not stated",
  not_found: "not found in what was read",
};

function tagOf({ row, evidence }, name) {
  const state = evidence?.cells[name]?.state ?? (row.unquoted?.includes(name) && "unquoted");
  return TAGS[state] && h("span.tag", TAGS[state]);
}

function valuesOf(entry) {
  const names = new Set([...ownColumns(entry.row), ...(entry.columns ?? [])]);
  const value = (name) => [
    h("dt", name, tagOf(entry, name)),
    h("dd", change(entry, name) || "–"),
  ];
  const attributes = { tabindex: 0, role: "group", "aria-label": "The row" };
  return names.size > 0 && h("div.values", attributes, h("dl", [...names].map(value)));
}
