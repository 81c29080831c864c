// A document's text with its quotes marked, read a range at a time.

import { get } from "./api.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { counted } from "./format.js";

export const RANGE = 20_000; // code points, as are all of the API's places

/** Draws what `locate` found into `element`. Returns a button for going from quote to quote. */
export function reader(element, found, notes, route, signal) {
  const spans = found.spans.filter(Boolean);
  let [offset, points, current] = [found.offset, [...found.text], 0];

  async function read(from, limit = RANGE) {
    const query = { source: found.document.id, offset: from, limit };
    return [...(await get(route, { query, signal })).text];
  }

  async function earlier() {
    const from = Math.max(0, offset - RANGE);
    points = (await read(from, offset - from)).concat(points);
    offset = from;
    const below = element.scrollHeight - element.scrollTop;
    draw();
    element.scrollTop = element.scrollHeight - below;
    element.focus();
  }

  async function later() {
    points = points.concat(await read(offset + points.length));
    const top = element.scrollTop;
    draw();
    element.scrollTop = top;
    element.focus();
  }

  async function nextQuote() {
    const index = (current + 1) % spans.length;
    const [start, end] = spans[index];
    if (start < offset || end > offset + points.length) {
      const from = Math.max(0, start - RANGE / 4);
      [points, offset] = [await read(from), from];
    }
    current = index;
    drawAtQuote();
  }

  function draw() {
    const left = found.length - offset - points.length;
    fill(
      element,
      notes,
      offset > 0 && button("link", `Read earlier (${counted(offset, "character")})`, earlier),
      h("p", { dir: "auto" }, marked(points, offset, spans, spans[current])),
      left > 0 && button("link", `Read on (${counted(left, "character")})`, later),
    );
  }

  function drawAtQuote() {
    draw();
    fill(next, `Quote ${current + 1} of ${spans.length}`);
    const mark = element.querySelector("mark.current");
    element.scrollTop = mark ? mark.offsetTop - element.clientHeight / 3 : 0;
  }

  const next = button("quiet", "", nextQuote, { title: "Go to the next quote" });
  drawAtQuote();
  return spans.length > 1 && next;
}

/** Quotes may overlap, so the text is cut at every edge of one. */
export function marked(points, offset, spans, current) {
  const last = offset + points.length;
  const inner = spans.flat().filter((edge) => edge > offset && edge < last);
  const edges = [...new Set([offset, ...inner, last])].sort((a, b) => a - b);
  return edges.slice(1).map((end, n) => {
    const text = points.slice(edges[n] - offset, end - offset).join("");
    const covers = ([from, to]) => from <= edges[n] && end <= to;
    if (!spans.some(covers)) return text;
    return h(covers(current) ? "mark.current" : "mark", text);
  });
}
