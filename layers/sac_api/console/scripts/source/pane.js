// The document that a cell or a citation comes from, opened at its quote.

import { BINARY, partsOf, pause } from "../app/api.js";
import { recall, remember } from "../app/session.js";
import { button, facts, iconButton, notice, prose, switcher, waiting } from "../ui/controls.js";
import { download, fill, h, webLink } from "../ui/dom.js";
import { ago, counted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { LOCATED_QUOTES, locate, quotesOf } from "./locating.js";
import { isPrintable, printed } from "./printed.js";
import { marker, reader } from "./reader.js";
import { fieldsOf, rowValues, whereIs } from "./values.js";

const SETTLE = 80; // milliseconds, so that an arrow key held down asks for one document

/** `above` goes between the title and the text. `values` shows the row's values beside it. */
export function sourcePane(run, signal, { onToggle, above, values } = {}) {
  const [title, tools, beside] = [h("div.title"), h("div.actions"), h("div")];
  const text = h("div.text", { tabindex: 0, role: "group", "aria-label": "Text" });
  const head = h("header", title, tools, iconButton("close", "Close the source", close));
  const attributes = { "aria-label": "Source", hidden: true };
  const element = h("section.source", attributes, head, above, h("div.panes", text, beside));
  let loading, opener, shown;

  function onkeydown({ key, target }) {
    if (key === "Escape" && !target.closest("input, textarea, select, dialog")) close();
  }
  addEventListener("keydown", onkeydown, { signal });

  function close() {
    loading?.abort();
    if (element.contains(document.activeElement)) opener?.focus();
    element.hidden = true;
    onToggle?.();
  }

  async function show(entry, { column, takeFocus } = {}) {
    const [source] = [entry.row.source].flat(); // a computed row has several
    const quotes = quotesOf(entry, column);
    loading?.abort();
    loading = new AbortController();
    const either = AbortSignal.any([signal, loading.signal]);
    if (!element.contains(document.activeElement)) opener = document.activeElement;
    // Between cells of one row the document stays, dimmed, so that stepping along it is steady.
    if (entry === shown && !element.hidden) text.setAttribute("aria-busy", "true");
    else {
      fill(title, h("h2", entry.title ?? whereIs({ id: source })), facts("…"));
      fill(tools);
      fill(text, waiting("Opening the document"));
    }
    shown = entry;
    fill(beside, values && rowValues(entry));
    element.hidden = false;
    onToggle?.();
    element.parentElement.scrollIntoView({ block: "nearest" });
    if (takeFocus) text.focus();
    await pause(SETTLE);
    try {
      await draw(await locate(run, entry, quotes, either), entry.evidence ?? {}, quotes, either);
    } catch (error) {
      if (either.aborted) return;
      const again = error.passing && button("link", "Try again", () => show(entry, { column }));
      const reason = h("p", prose(error.message), again);
      fill(text, notice("calm", "The document cannot be shown", reason, quotes.map(quoted)));
    }
    if (!either.aborted) text.removeAttribute("aria-busy");
  }

  async function draw(found, { fetched, snippet }, quotes, signal) {
    const { document, route, title_spans: inTitle } = found;
    const spans = found.spans.filter(Boolean);
    const above = [
      snippet && notice("warn", "Only this snippet of a search result was seen, and not its page"),
      unmarked(found, quotes),
      fieldsOf(document),
    ];
    const link = webLink(document.url, {}, h("span", document.url), icon("leave"));
    const name = document.title
      ? marker([...document.title], inTitle.filter(Boolean), 0)()
      : document.id;
    fill(
      title,
      h("h2", name),
      facts(
        link ?? h("span", whereIs(document)),
        document.published,
        fetched && `as fetched ${ago(fetched)}`,
      ),
    );
    let view, viewing;
    let current = 0;

    function open(how) {
      viewing?.abort();
      viewing = new AbortController();
      const options = { above, signal: AbortSignal.any([signal, viewing.signal]) };
      view =
        how === "page"
          ? printed(text, document, spans, { ...options, route: `${route}/page` })
          : reader(text, found, spans, { ...options, route: route && `${route}/document` });
      return turnTo(current);
    }

    function turnTo(n) {
      current = n;
      fill(next, `Quote ${n + 1} of ${spans.length}`);
      return view.show(n);
    }

    const next = button("quiet", "", () => turnTo((current + 1) % spans.length), {
      title: "Go to the next quote",
    });
    const how = (isPrintable(document) && recall("view")) || "text";
    const onView = (chosen) => (remember("view", chosen), open(chosen));
    const save = async () => {
      const parts = await partsOf(`${route}/original`, {
        query: { source: document.id },
        accept: BINARY,
      });
      download(document.uploaded_file.split("/").at(-1), parts);
    };
    fill(
      tools,
      spans.length > 1 && next,
      isPrintable(document) &&
        switcher("How to show it", { text: "Text", page: "Page" }, how, onView),
      document.uploaded_file && iconButton("download", "Download the original", save),
    );
    await open(how);
  }

  return { element, show, close };
}

function unmarked(found, quotes) {
  const lost = quotes.filter((_, n) => found.spans[n] === null && !found.title_spans[n]);
  const unsought = quotes.slice(LOCATED_QUOTES);
  const more = `Not highlighted: ${counted(unsought.length, "more quote")}`;
  return [
    lost.length > 0 &&
      notice("warn", "The document has changed, and no longer says this", lost.map(quoted)),
    unsought.length > 0 && notice("calm", more, unsought.map(quoted)),
  ];
}

const quoted = ({ words }) => h("blockquote", words);
