// The rows of a run or what changed in them, with the chosen row's source beneath.

import { get, pages, path } from "./api.js";
import { button, prose, switcher } from "./controls.js";
import { fill, h } from "./dom.js";
import { exportMenu } from "./export.js";
import { counted, number } from "./format.js";
import { grid } from "./grid.js";
import { runPlace } from "./places.js";
import { changesOf, entriesOf } from "./rows.js";
import { sourcePane } from "./source.js";

const MOST_ROWS = 100_000; // A browser cannot scroll through many more.

export function resultsPane({ id, collection }, signal) {
  const source = sourcePane(collection, signal, arrange);
  const table = grid(source.show);
  const [tabs, count, summary] = [h("div"), h("span.hint", { role: "status" }), h("p.summary")];
  const [empty, fault] = [h("p.empty"), h("p.problem", { role: "alert" })];
  const oninput = () => (table.setFilter(filter.value), describe());
  const filter = h("input", {
    type: "search",
    "aria-label": "Filter",
    placeholder: "Filter",
    oninput,
  });
  const exports = exportMenu(id, () => tab);
  const tools = h("div.tools", tabs, count, filter, exports);
  const sheet = h("div.sheet", { hidden: true }, tools, summary, fault, table.element, empty);
  const element = h(
    "section.results",
    { "aria-label": "Results", hidden: true },
    sheet,
    source.element,
  );
  const lists = { rows: { entries: [], total: 0 }, changes: null };
  let tab = "rows";
  let run, loading;

  function arrange() {
    sheet.hidden = !lists.rows.total && !lists.changes;
    element.hidden = sheet.hidden && source.element.hidden;
  }

  function show(chosen = tab) {
    if (chosen !== tab) source.close();
    tab = chosen;
    table.setEntries(lists[tab].entries);
    arrange();
    describe();
  }

  function describe() {
    const { entries, total } = lists[tab];
    const all = counted(total, tab === "rows" ? "row" : "change") + (run.ended ? "" : " so far");
    const part = table.count() < total && `${number(table.count())} of `;
    const cut = entries.length >= MOST_ROWS && total > entries.length;
    fill(
      count,
      part,
      all,
      cut && `. The table holds ${number(entries.length)}; an export has all.`,
    );
    const none =
      tab === "rows" ? "This run gave no rows." : "No row was added, changed or removed.";
    fill(
      empty,
      !table.count() && (entries.length ? "No row matches. Shorten the filter." : !total && none),
    );
  }

  /** While a run is at work its rows may be replaced, so only their first page is read. */
  async function loadRows(signal) {
    const route = path`/v1/runs/${id}/rows`;
    const first = run.ended ? run : await get(route, { signal });
    const entries = entriesOf(first);
    lists.rows = { entries, total: first.row_count };
    show();
    if (!run.ended || !first.cursor) return;
    const query = { cursor: first.cursor, limit: 10_000 };
    for await (const page of pages(route, { query, signal })) {
      entries.push(...entriesOf(page));
      show();
      if (entries.length >= MOST_ROWS) break;
    }
  }

  async function loadChanges(signal) {
    const entries = [];
    for await (const diff of pages(path`/v1/runs/${id}/diff`, { signal })) {
      fill(summary, compared(diff, run.status));
      if (!diff.since) return;
      entries.push(...changesOf(diff));
      const { added, changed, removed } = diff.counts;
      lists.changes = { entries, total: added + changed + removed };
      if (entries.length >= MOST_ROWS) break;
    }
    fill(tabs, switcher("What to show", { changes: "Changes", rows: "All rows" }, "changes", show));
    show("changes");
  }

  async function load() {
    loading?.abort();
    loading = new AbortController();
    const either = AbortSignal.any([signal, loading.signal]);
    fill(fault);
    try {
      if (run.ended && run.program) await loadChanges(either).catch(unlessAbsent);
      await loadRows(either);
    } catch (error) {
      if (either.aborted) return;
      fill(
        fault,
        "Not all rows were read. ",
        prose(error.message),
        button("link", "Try again", load),
      );
      sheet.hidden = element.hidden = false;
    }
  }

  function update(latest) {
    const stale = latest.ended || latest.row_count !== (run?.row_count ?? 0);
    run = latest;
    exports.hidden = !run.ended;
    if (stale) load();
  }

  return { element, update, showSource: (name) => source.show({ row: { source: name } }, true) };
}

function unlessAbsent(error) {
  if (error.status !== 404) throw error;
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
