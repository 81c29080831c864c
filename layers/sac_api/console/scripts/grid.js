// The table. Only the rows in view are drawn, so its size does not slow it.

import { fill, h } from "./dom.js";
import { asText, clipped } from "./format.js";
import { columnsOf, filtered, sorted, valueOf } from "./rows.js";

const ROW_HEIGHT = 36; // pixels, as in results.css
const SPARE_ROWS = 10;
const CELL_CHARACTERS = 300;
const SORTS = { 1: "ascending", "-1": "descending" };

export function grid(onChoose) {
  const head = h("div.row.head", { role: "row", "aria-rowindex": 1 });
  const body = h("div.body", { role: "rowgroup" });
  const listeners = { onscroll: draw, onkeydown };
  const attributes = { role: "grid", "aria-label": "Rows", tabindex: 0, ...listeners };
  const element = h("div.grid", attributes, head, body);
  let entries = [];
  let columns = [];
  let ordered = [];
  let visible = [];
  let filter = "";
  let sort = { index: -1, direction: 0 };
  let chosen = null;
  new ResizeObserver(draw).observe(element);

  function setEntries(all) {
    const before = columns.map((column) => column.name).join();
    entries = all;
    chosen &&= all.find((entry) => isSame(entry, chosen));
    columns = columnsOf(all);
    element.style.setProperty("--columns", columns.map((each) => track(each, all)).join(" "));
    if (columns.map((column) => column.name).join() !== before) {
      sort = { index: -1, direction: 0 };
      fill(head, columns.map(header));
    }
    order();
  }

  function header({ name, numeric }, index) {
    function onclick() {
      const direction = sort.index === index ? { 1: -1, "-1": 0, 0: 1 }[sort.direction] : 1;
      sort = { index, direction };
      element.scrollTop = 0;
      order();
    }
    const button = h("button", { type: "button", title: `Sort by ${name}`, onclick }, name);
    return h(numeric ? "div.numeric" : "div", { role: "columnheader" }, button);
  }

  function order() {
    ordered = sort.direction ? sorted(entries, columns[sort.index], sort.direction) : entries;
    [...head.children].forEach((cell, index) => {
      cell.setAttribute("aria-sort", (index === sort.index && SORTS[sort.direction]) || "none");
    });
    narrow();
  }

  function narrow() {
    visible = filtered(ordered, columns, filter);
    element.setAttribute("aria-rowcount", visible.length + 1);
    body.style.height = `${visible.length * ROW_HEIGHT}px`;
    draw();
  }

  function setFilter(text) {
    filter = text;
    element.scrollTop = 0;
    narrow();
  }

  function draw() {
    const first = Math.max(0, Math.floor(element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(element.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const inView = visible.slice(first, first + count);
    body.style.paddingTop = `${Math.min(first, visible.length) * ROW_HEIGHT}px`;
    fill(
      body,
      inView.map((entry, n) => row(entry, first + n)),
    );
    if (inView.includes(chosen)) element.setAttribute("aria-activedescendant", "chosen-row");
    else element.removeAttribute("aria-activedescendant");
  }

  function row(entry, index) {
    const attributes = {
      role: "row",
      id: entry === chosen ? "chosen-row" : null,
      "aria-rowindex": index + 2,
      "aria-selected": entry === chosen,
      onclick: () => choose(index),
    };
    return h(
      "div.row",
      attributes,
      columns.map((column) => cell(entry, column)),
    );
  }

  function choose(index) {
    chosen = visible[index];
    onChoose(chosen); // first, since the source takes some of the table's height
    const top = index * ROW_HEIGHT;
    const lowest = top + 2 * ROW_HEIGHT - element.clientHeight;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, lowest));
    draw();
  }

  function onkeydown(event) {
    const at = visible.indexOf(chosen);
    const page = Math.max(1, Math.floor(element.clientHeight / ROW_HEIGHT) - 2);
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Enter: 0, " ": 0 };
    const move = { ...moves, Home: -Infinity, End: Infinity }[event.key];
    if (move === undefined || event.target !== element || !visible.length) return;
    event.preventDefault();
    choose(Math.max(0, Math.min(at + move, visible.length - 1)));
  }

  return { element, setEntries, setFilter, count: () => visible.length };
}

// The rows of a run at work are read again as they grow.
const isSame = ({ row: a }, { row: b }) => asText(a) === asText(b);

/** A value, after what it replaced if it has changed. */
export function change(entry, name, most = Infinity) {
  const text = (row) => clipped(asText(valueOf(row, name)), most);
  if (!entry.columns?.includes(name)) return text(entry.row);
  return [h("del", text(entry.before)), " → ", h("ins", text(entry.row))];
}

function cell(entry, { name, numeric, isChange }) {
  const role = { role: "gridcell" };
  if (isChange) return h("div", role, h(`span.tag.${entry.change}`, entry.change));
  const kind = numeric
    ? "div.numeric"
    : name === "source" || name === "quote"
      ? "div.faint"
      : "div";
  return h(kind, role, change(entry, name, CELL_CHARACTERS));
}

/** A column is as wide as nine in ten of its first values, within bounds. */
function track(column, entries) {
  const length = (entry) => asText(column.value(entry)).length;
  const first = entries.slice(0, 200);
  const lengths = first.map(length).sort((a, b) => a - b);
  const changed = entries.some((entry) => entry.columns?.includes(column.name));
  const usual = lengths[Math.floor(lengths.length * 0.9)] * (changed ? 2 : 1) + (changed ? 3 : 0);
  const characters = Math.min(Math.max(usual + 1, column.name.length + 3), usual > 60 ? 46 : 36);
  return `minmax(${Math.round(characters * 7.2) + 28}px, ${characters}fr)`;
}
