// The table. Only the rows and columns in view are drawn, so its size does not slow it.

import { fill, h } from "../ui/dom.js";
import { asText } from "../ui/format.js";
import { cell, track } from "./cells.js";
import { filtered } from "./filter.js";
import { sorted } from "./order.js";

const ROW_HEIGHT = 36; // pixels, as in table.css
const SPARE_ROWS = 4;
const SPARE_WIDTH = 200; // pixels on either side
const SORTS = { 1: "ascending", "-1": "descending" };

/** `onChoose(entry, column)` is called for the cell that a click or a key chooses. */
export function grid(onChoose) {
  const head = h("div.row.head", { role: "row", "aria-rowindex": 1 });
  const body = h("div.body", { role: "rowgroup" });
  const listeners = { onscroll: draw, onkeydown };
  const attributes = { role: "grid", "aria-label": "Rows", tabindex: 0, ...listeners };
  const element = h("div.grid", attributes, head, body);
  const drawn = new Map(); // a row's element, by its entry
  let [entries, columns, ordered, visible] = [[], [], [], []];
  let [filter, keeps] = ["", null];
  let across = []; // the places of the columns that are drawn
  let sort = { name: null, direction: 0 };
  let chosen = { entry: null, at: 0 };
  new ResizeObserver(draw).observe(element);

  function setEntries(all, shown) {
    const names = (list) => JSON.stringify(list.map((column) => column.name));
    const isNewHead = names(shown) !== names(columns);
    [entries, columns] = [all, shown];
    chosen.entry &&= all.find((entry) => isSame(entry, chosen.entry));
    element.style.setProperty("--columns", columns.map((each) => track(each, all)).join(" "));
    element.setAttribute("aria-colcount", columns.length);
    if (isNewHead) fill(head, columns.map(header));
    order();
  }

  function header({ name, hint, tool }) {
    function onclick() {
      const direction = sort.name === name ? { 1: -1, "-1": 0, 0: 1 }[sort.direction] : 1;
      sort = { name, direction };
      element.scrollTop = 0;
      order();
    }
    const button = h("button", { type: "button", title: hint ?? `Sort by ${name}`, onclick }, name);
    return h("div", { role: "columnheader" }, button, tool);
  }

  function order() {
    const by = sort.direction && columns.find(({ name }) => name === sort.name);
    ordered = by ? sorted(entries, by, sort.direction) : entries;
    columns.forEach((column, at) => {
      head.children[at].setAttribute("aria-sort", column === by ? SORTS[sort.direction] : "none");
      head.children[at].classList.toggle("numeric", Boolean(column.numeric));
    });
    narrow();
  }

  function narrow() {
    visible = filtered(keeps ? ordered.filter(keeps) : ordered, columns, filter);
    element.setAttribute("aria-rowcount", visible.length + 1);
    body.style.height = `${visible.length * ROW_HEIGHT}px`;
    redraw();
  }

  /** `test` narrows the rows further than the words do. */
  function setFilter(words, test) {
    [filter, keeps] = [words, test];
    element.scrollTop = 0;
    narrow();
  }

  function redraw() {
    drawn.clear();
    draw();
  }

  /** Rows that stay in view keep their elements, so that scrolling lays out only the new ones. */
  function draw() {
    const first = Math.max(0, Math.floor(element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(element.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const inView = visible.slice(first, first + count);
    const before = across.join();
    across = columnsInView();
    if (across.join() !== before) drawn.clear();
    const rows = inView.map((entry, n) => drawn.get(entry) ?? row(entry, first + n));
    for (const old of [...body.children]) if (!rows.includes(old)) old.remove();
    rows.forEach(
      (each, n) => each.isConnected || body.insertBefore(each, body.children[n] ?? null),
    );
    drawn.clear();
    inView.forEach((entry, n) => drawn.set(entry, rows[n]));
    body.style.paddingTop = `${Math.min(first, visible.length) * ROW_HEIGHT}px`;
    if (drawn.has(chosen.entry)) element.setAttribute("aria-activedescendant", "chosen-cell");
    else element.removeAttribute("aria-activedescendant");
  }

  /** With the first, which may be pinned, and the chosen one, which may be about to come in. */
  function columnsInView() {
    const left = element.scrollLeft - SPARE_WIDTH;
    const right = left + element.clientWidth + 2 * SPARE_WIDTH;
    const isInView = ({ offsetLeft, offsetWidth }) =>
      offsetLeft < right && offsetLeft + offsetWidth > left;
    return [...columns.keys()].filter(
      (at) => at === 0 || at === chosen.at || isInView(head.children[at]),
    );
  }

  function row(entry, index) {
    const cells = across.map((at, n) => {
      const each = cell(entry, columns[at]);
      each.ariaColIndex = at + 1;
      if (n && across[n - 1] !== at - 1) each.style.gridColumnStart = at + 1;
      if (entry === chosen.entry && at === chosen.at) each.id = "chosen-cell";
      return each;
    });
    const onclick = ({ target }) => choose(index, placeOf(target));
    const place = { "aria-rowindex": index + 2, "aria-selected": entry === chosen.entry };
    return h("div.row", { role: "row", ...place, onclick }, cells);
  }

  function choose(index, at) {
    const within = (n, list) => Math.max(0, Math.min(n, list.length - 1));
    index = within(index, visible);
    chosen = { entry: visible[index], at: within(at, columns) };
    onChoose(chosen.entry, columns[chosen.at]); // first, since the source takes some of the room
    const top = index * ROW_HEIGHT;
    const lowest = top + ROW_HEIGHT + head.offsetHeight - element.clientHeight;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, lowest));
    redraw();
    document.getElementById("chosen-cell")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** Chooses the next cell that passes `test`, in reading order and round again. False if none. */
  function chooseNext(test) {
    const [width, size] = [columns.length, visible.length * columns.length];
    const index = visible.indexOf(chosen.entry);
    const from = index < 0 ? 0 : index * width + chosen.at + 1;
    for (let n = from; n < from + size; n++) {
      const [line, at] = [Math.floor((n % size) / width), n % width];
      if (!test(visible[line], columns[at])) continue;
      choose(line, at);
      return true;
    }
    return false;
  }

  function onkeydown(event) {
    const page = Math.max(1, Math.floor(element.clientHeight / ROW_HEIGHT) - 2);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Enter: 0, " ": 0 };
    const down = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    const right = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if ((down ?? right) === undefined || event.altKey || event.metaKey) return;
    if (event.target !== element || !visible.length) return;
    event.preventDefault();
    choose(visible.indexOf(chosen.entry) + (down ?? 0), chosen.at + (right ?? 0));
  }

  return { element, setEntries, setFilter, redraw, chooseNext, count: () => visible.length };
}

const placeOf = (target) => (target.closest("[role=gridcell]")?.ariaColIndex ?? 1) - 1;

// The rows of a run at work are read again as they grow.
const isSame = (a, b) => a === b || (a.number === b.number && asText(a.row) === asText(b.row));
