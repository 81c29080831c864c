// Confirming and correcting cells, with buttons or with single keys.

import { call, caller, pages, path } from "../app/api.js";
import { button, field, form, select, submit, toast } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { ago, asText, counted, number } from "../ui/format.js";
import { cellOf, cellValue, stateOf, verdictOf } from "./rows.js";

const FILTERS = {
  "": "All rows",
  unchecked: "Unchecked",
  unquoted: "Flagged",
  judged: "Judged yes or no",
  not_found: "Not found",
  not_stated: "Not stated",
  corrected: "Corrected",
};

const takesVerdict = (entry, name) => entry.number !== undefined && Boolean(cellOf(entry, name));

const isUnchecked = (entry, name) => takesVerdict(entry, name) && !verdictOf(entry, name);

const namesOf = (entry) => Object.keys(entry.evidence?.cells ?? {});

/** `onLoad` is called if the run has verdicts, and `onChange` when a cell gains or loses one. */
export function checker(id, table, signal, { onLoad, onChange }) {
  const route = path`/v1/runs/${id}/verdicts`;
  const element = h("div.checker", { role: "group", "aria-label": "This cell" });
  let [entry, column, keys, mayWrite] = [null, null, {}, false];
  let [isLoaded, isNextAwaited] = [false, false];
  let saving = Promise.resolve();

  /** Puts each verdict with its entry. Until then, and while a run is at work, none is taken. */
  async function load(entries, signal) {
    for await (const { verdicts } of pages(route, { signal })) {
      for (const each of verdicts)
        if (entries[each.row]) attach(entries[each.row], each.column, each);
    }
    mayWrite = !(await caller()).read_only;
    isLoaded = true;
    draw();
    if (checkedShare(entries)) onLoad();
    if (isNextAwaited) next();
  }

  function attach(entry, name, verdict) {
    entry.verdicts ??= new Map();
    if (verdict) entry.verdicts.set(name, verdict);
    else entry.verdicts.delete(name);
    entry.words = undefined;
  }

  /** It shows at once, and goes back if it could not be saved. Saves keep their order. */
  function give(verdict) {
    const [given, cell] = [entry, { row: entry.number, column: column.name }];
    const before = verdictOf(given, cell.column);
    const set = (to) => (attach(given, cell.column, to), table.redraw(), onChange());
    const save = () =>
      verdict
        ? call("PUT", route, { body: { ...cell, ...verdict } })
        : call("DELETE", route, { query: cell });
    set(verdict);
    saving = saving.then(save).then(
      (saved) => verdict && Object.assign(verdict, saved),
      (error) => (set(before), draw(), toast(`Not saved. ${error.message}`, { error: true })),
    );
    if (!verdict || !next()) draw();
  }

  function next() {
    isNextAwaited = !isLoaded;
    if (!isLoaded) return toast("The first unchecked cell will open once the table is ready.");
    if (!mayWrite) return toast("This key is read-only, so it gives no verdicts.");
    const moved = table.chooseNext((entry, { name }) => isUnchecked(entry, name));
    if (!moved) toast("No cell that is shown is waiting to be checked.");
    return moved;
  }

  function correct() {
    const read = cellValue(entry, column.name);
    const { input, value } = correctionInput(column, read);
    const save = () => (table.element.focus(), give({ verdict: "corrected", value: value() }));
    const cancel = () => (table.element.focus(), draw());
    const tools = h("div.actions", submit("Save"), button("quiet", "Cancel", cancel));
    const hint = h("p.hint", "Leave it empty if the document does not say.");
    const editing = form("stack", save, field(`Correct ${column.name}`, input), hint, tools);
    editing.addEventListener("keydown", ({ key }) => key === "Escape" && cancel());
    keys = {};
    fill(element, editing);
    input.focus();
    input.select?.();
  }

  function draw() {
    const hadFocus = element.contains(document.activeElement);
    const shown = entry && cellOf(entry, column?.name);
    const verdict = shown && verdictOf(entry, column.name);
    const offers = shown &&
      mayWrite &&
      takesVerdict(entry, column.name) && [
        verdict
          ? ["u", "plain", "Undo", () => give(null)]
          : ["c", "primary", "Confirm", () => give({ verdict: "confirmed" })],
        ["e", "plain", "Correct", correct],
        ["n", "quiet", "Next unchecked", next],
      ];
    keys = Object.fromEntries((offers || []).map(([key, , , action]) => [key, action]));
    const offer = ([key, kind, label, action]) =>
      button(kind, [label, h("kbd", { "aria-hidden": true }, key)], action, {
        "aria-keyshortcuts": key,
      });
    fill(element, shown && reading(entry, column), offers && h("div.actions", offers.map(offer)));
    if (hadFocus) (element.querySelector("button") ?? table.element).focus({ preventScroll: true });
  }

  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.target.closest("input, textarea, select, dialog")) return;
    const key = event.key.toLowerCase();
    // A cell is judged only while its evidence is in view.
    const hasCells = id && table.element.offsetParent;
    const action = key === "n" && hasCells ? next : element.offsetParent && keys[key];
    if (!action) return;
    event.preventDefault();
    action();
  }
  addEventListener("keydown", onkeydown, { signal });

  return { element, load, show: (...cell) => (([entry, column] = cell), draw()) };
}

/** What was read, how far it can be trusted, and what a person made of it. */
function reading(entry, column) {
  const [{ state, quotes = [] }, verdict] = [
    cellOf(entry, column.name),
    verdictOf(entry, column.name),
  ];
  const isScanned = quotes.some((n) => entry.evidence.places?.[n]?.ocr);
  const asRead = column.text({ ...entry, verdicts: null }) || "empty";
  const who = verdict?.by ? ` by ${verdict.by}, ${ago(verdict.at)}` : "";
  const remark =
    { confirmed: `Confirmed${who}.`, corrected: `Corrected${who}. It was read as: ${asRead}` }[
      verdict?.verdict
    ] ??
    {
      unquoted: "Flagged: this value is not spelled out in its quote. Check that it follows.",
      judged:
        "Judged from its quote, which does not spell out a yes or a no. Check that it follows.",
      not_stated: "The whole document was read, and no answer was in it.",
      not_found: "No answer was in the part that was read. The rest may have one.",
      computed: "Worked out from the row's sources, with no quote.",
    }[state];
  return h(
    "div",
    h("p.hint", column.hint ?? column.name),
    h("p.value", column.text(entry) || "–"),
    remark && h(`p.remark.${verdict?.verdict ?? state}`, remark),
    isScanned && h("p.remark", "The quote was read from a picture, by OCR."),
  );
}

/** A correction has its column's type, where that is known. */
function correctionInput({ type }, read) {
  const kind = type ?? { number: "float", boolean: "bool" }[typeof read];
  if (kind === "bool") {
    const input = select({}, { "": "", true: "Yes", false: "No" }, asText(read));
    return { input, value: () => JSON.parse(input.value || "null") };
  }
  const isNumber = kind === "int" || kind === "float";
  const shape = isNumber
    ? { type: "number", step: "any" }
    : kind === "date"
      ? { type: "date" }
      : {};
  const input = h("input", { ...shape, value: asText(read) });
  return {
    input,
    value: () => (!input.value.trim() ? null : isNumber ? input.valueAsNumber : input.value.trim()),
  };
}

/** A choice of rows by the state of their cells. `test()` gives the choice, for the grid. */
export function stateFilter(onchange) {
  const element = select({ "aria-label": "Show", onchange }, FILTERS);
  function has(entry, name, wanted) {
    if (wanted === "unchecked") return isUnchecked(entry, name);
    return wanted === (verdictOf(entry, name)?.verdict ?? stateOf(entry, name));
  }
  const test = (wanted = element.value) =>
    wanted && ((entry) => namesOf(entry).some((name) => has(entry, name, wanted)));
  return { element, test };
}

export function checkedShare(entries) {
  const checked = entries.reduce((sum, entry) => sum + (entry.verdicts?.size ?? 0), 0);
  const cells = checked && entries.reduce((sum, entry) => sum + namesOf(entry).length, 0);
  return checked > 0 && `${number(checked)} of ${counted(cells, "cell")} checked`;
}
