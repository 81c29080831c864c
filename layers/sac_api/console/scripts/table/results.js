// The rows of a run or what changed in them, with the chosen cell's source.

import { get, pages, path } from "../app/api.js";
import { sourcePane } from "../source/pane.js";
import { button, prose, switcher } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, number } from "../ui/format.js";
import { loadChanges } from "./changes.js";
import { coverageOf, shortfalls } from "./coverage.js";
import { exportMenu } from "./export.js";
import { grid } from "./grid.js";
import { columnsOf, entriesOf } from "./rows.js";
import { checkedShare, checker, stateFilter } from "./verdicts.js";

const MOST_ROWS = 100_000; // A browser cannot scroll through many more.

/**
 * A review gives its own `columns`, `arranged` entries, which show before any row has come, a `tool`
 * for the bar, and an `estimate` of reading everything.
 */
export function resultsPane(
  first,
  signal,
  { columns = columnsOf, arranged, unit = "row", tool, estimate } = {},
) {
  const table = grid(choose);
  const checks = checker(first.id, table, signal, { onLoad: show, onChange: describe });
  const source = sourcePane(first, signal, {
    onToggle: arrange,
    above: checks.element,
    values: !arranged,
  });
  const [tabs, count, summary] = [h("div"), h("span.hint", { role: "status" }), h("p.summary")];
  const [empty, fault, lacks] = [h("p.empty"), h("p.problem", { role: "alert" }), h("div")];
  const oninput = () => (table.setFilter(filter.value, states.test()), describe());
  const filter = h("input", {
    type: "search",
    "aria-label": "Filter",
    placeholder: "Filter",
    oninput,
  });
  const states = stateFilter(oninput);
  const exports = exportMenu(first.id, () => tab);
  const tools = h("div.tools", tabs, count, states.element, filter, exports, tool);
  const sheet = h("div.sheet", tools, lacks, summary, fault, table.element, empty);
  const element = h("section.results", { "aria-label": "Results" }, sheet, source.element);
  const lists = { rows: { entries: [], total: 0 }, changes: null };
  let [tab, run, rowsKnown] = ["rows", first, 0];
  let loading, shown;

  function choose(entry, column) {
    checks.show(entry, column);
    source.show(entry, { column: column?.name });
  }

  function arrange() {
    sheet.hidden =
      !arranged && !lists.rows.total && !lists.changes && !(run.ended && run.coverage.length);
    element.hidden = sheet.hidden && source.element.hidden;
  }

  function show(chosen = tab) {
    if (chosen !== tab) source.close();
    tab = chosen;
    shown = arranged?.(lists[tab].entries, run) ?? lists[tab].entries;
    table.setEntries(shown, columns(shown));
    arrange();
    describe();
  }

  function describe() {
    const total = Math.max(lists[tab].total, shown.length);
    const all =
      counted(total, tab === "rows" ? unit : "change") + (run.ended || arranged ? "" : " so far");
    const part = table.count() < total && `${number(table.count())} of `;
    const cut = shown.length >= MOST_ROWS && total > shown.length;
    const checked = checkedShare(shown);
    fill(
      count,
      h("span", part, all, cut && `. The table holds ${number(shown.length)}; an export has all.`),
      checked && h("span.checked", checked),
    );
    const none =
      tab === "rows" ? "This run gave no rows." : "No row was added, changed or removed.";
    fill(
      empty,
      !table.count() && (shown.length ? "No row matches the filter." : run.ended && !total && none),
    );
  }

  /** While a run is at work its rows may be replaced, so only their first page is read. */
  async function loadRows(signal) {
    const route = path`/v1/runs/${run.id}/rows`;
    const page = run.ended ? run : await get(route, { signal });
    const entries = entriesOf(page, 0);
    lists.rows = { entries, total: page.row_count };
    show();
    if (!run.ended || !run.id) return;
    const query = { cursor: page.cursor, limit: 10_000 };
    for await (const more of page.cursor ? pages(route, { query, signal }) : []) {
      entries.push(...entriesOf(more, entries.length));
      show();
      if (entries.length >= MOST_ROWS) break;
    }
    await checks.load(entries, signal);
  }

  async function load() {
    loading?.abort();
    loading = new AbortController();
    const either = AbortSignal.any([signal, loading.signal]);
    fill(fault);
    try {
      if (run.ended && run.program)
        lists.changes = await loadChanges(run, summary, MOST_ROWS, either);
      if (lists.changes) {
        fill(
          tabs,
          switcher("What to show", { changes: "Changes", rows: "All rows" }, "changes", show),
        );
        show("changes");
      }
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
    const stale = latest.ended || latest.row_count !== rowsKnown;
    [run, rowsKnown] = [latest, latest.row_count];
    exports.hidden = states.element.hidden = !run.ended || !run.id;
    fill(
      lacks,
      run.ended && [(run.row_count > 0 || !arranged) && shortfalls(run), coverageOf(run, estimate)],
    );
    arrange();
    if (stale) load();
  }

  function showSource(name, quote, collection) {
    checks.show();
    source.show({ row: { source: name, quote }, collection }, { takeFocus: true });
  }

  show();
  return { element, update, showSource, redraw: show };
}
