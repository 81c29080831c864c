// A document's text, rendered, with its quotes marked. It is read a range at a time.

import { get } from "../app/api.js";
import { button } from "../ui/controls.js";
import { fill, h, webLink } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { markdown } from "../ui/markdown.js";

export const RANGE = 20_000; // code points, as are all of the API's places
// Where a printed line was full, and the paragraph goes on.
const WRAP = /\n(?<=^[^\s#|].{39,}[^\s:|]\n)(?![\s#|•(*-]|\d+[.)])/gm;

/** Draws what `locate` found into `element`. `show(n)` brings the nth of `spans` into view. */
export function reader(element, found, spans, { above, route, signal }) {
  let [offset, points, page, current] = [found.offset, [...found.text], found.page, 0];
  const isPdf = /\.pdf$/i.test(found.document.url);

  async function read(from, limit = RANGE) {
    if (!route) throw new Error("No more of this web page can be shown here. Open its link.");
    const query = { source: found.document.id, offset: from, limit };
    const range = await get(route, { query, signal });
    return [[...range.text], range.page];
  }

  async function earlier() {
    const from = Math.max(0, offset - RANGE);
    const [before, firstPage] = await read(from, offset - from);
    [offset, points, page] = [from, before.concat(points), firstPage];
    const below = element.scrollHeight - element.scrollTop;
    draw();
    element.scrollTop = element.scrollHeight - below;
    element.focus();
  }

  async function later() {
    points = points.concat((await read(offset + points.length))[0]);
    const top = element.scrollTop;
    draw();
    element.scrollTop = top;
    element.focus();
  }

  async function show(n) {
    const [start, end] = spans[n] ?? [offset, offset];
    if (start < offset || end > offset + points.length) {
      const from = Math.max(0, start - RANGE / 4);
      [[points, page], offset] = [await read(from), from];
    }
    current = n;
    draw();
    const mark = element.querySelector("mark.current");
    const top = (each) => each.getBoundingClientRect().top;
    element.scrollTop = 0;
    if (mark) element.scrollTop = top(mark) - top(element) - element.clientHeight / 3;
  }

  function draw() {
    const left = found.length - offset - points.length;
    const text = isPdf ? points.join("").replace(WRAP, " ") : points.join("");
    const words = marker(
      [...text],
      spans.map((span) => span.map((at) => at - offset)),
      current,
    );
    let next = page + 1;
    const pageBreak = () => h("p.page-break", `Page ${next++}`);
    const reference = (label, url) => webLink(url, {}, label);
    fill(
      element,
      above,
      offset > 0 && button("link", `Read earlier (${counted(offset, "character")})`, earlier),
      h("div.prose", markdown(text, { words, reference, pageBreak })),
      left > 0 && button("link", `Read on (${counted(left, "character")})`, later),
    );
  }

  return { show };
}

/** Gives the nodes for any stretch of a text. Quotes may overlap, so it is cut at every edge. */
export function marker(points, spans, current) {
  const text = points.join("");
  const inUnits = (at) => points.slice(0, Math.max(0, at)).join("").length;
  const marked = spans.map((span) => span.map(inUnits));
  return (start = 0, end = text.length) => {
    const inner = marked.flat().filter((edge) => edge > start && edge < end);
    const edges = [...new Set([start, ...inner, end])].sort((a, b) => a - b);
    return edges.slice(1).map((to, n) => {
      const covers = (span) => span && span[0] <= edges[n] && to <= span[1];
      const part = text.slice(edges[n], to);
      if (!marked.some(covers)) return part;
      return h(covers(marked[current]) ? "mark.current" : "mark", part);
    });
  };
}
