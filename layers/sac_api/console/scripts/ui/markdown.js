// The Markdown of answers and documents, as elements. What is not understood stays as it is typed.

import { listing } from "./code.js";
import { h } from "./dom.js";

const either = (...parts) => new RegExp(parts.map((part) => part.source).join("|"), "gd");
const INLINE = either(
  /`(?<code>[^`\n]+)`/,
  /\*\*(?<strong>[^*\n]+)\*\*/,
  /~~(?<struck>[^~\n]+)~~/,
  /(?<![\w*])\*(?<emphasis>[^\s*](?:[^*\n]*[^\s*])?)\*(?![\w*])/,
  /\[(?<label>[^[\]\n]+)\](?:\((?<url>(?:[^\s()]|\([^\s()]*\))+)\))?/,
  /\\(?<escaped>\|)/,
);
const BLOCK = either(
  /(?<pageBreak>\f)/,
  /```[^\n\f]*\n(?<fence>(?:[^\n\f]*\n)*?)```/,
  /#{1,6} (?<heading>[^\n\f]+)/,
  /(?<table>\|[^\n\f]+(?:\n\|[^\n\f]+)+)/,
  /(?<list>(?: *(?:[-*]|\d+\.) [^\n\f]+\n?)+)/,
  /(?<paragraph>[^\n\f]+(?:\n(?!```|#{1,6} |\|| *(?:[-*]|\d+\.) )[^\n\f]+)*)/,
);
const ITEM = / *(?:[-*]|(?<number>\d+)\.) (?<item>[^\n]+)/dg;
const LINE = /[^\n]+/dg;
const CELL = /\|(?!\s*$) *(?<cell>(?:\\\||[^|])*?) *(?=\||$)/dg;
const RULE = /^\|[ :|-]+$/;

/**
 * `words(start, end)` gives the nodes for a stretch of the text, `reference(label, url)` those for
 * a link or a citation, and `pageBreak()` those for the start of a page.
 */
export function markdown(text, { words = (...span) => text.slice(...span), reference, pageBreak }) {
  /** Each match within a span, as its groups and their spans in the whole text. */
  function* within(pattern, [start, end]) {
    const moved = ([name, span]) => [name, span?.map((at) => at + start)];
    for (const { 0: all, groups, indices } of text.slice(start, end).matchAll(pattern)) {
      const spans = Object.entries({ all: indices[0], ...indices.groups }).map(moved);
      yield { all, groups, spans: Object.fromEntries(spans) };
    }
  }
  const each = (pattern, span, make) => [...within(pattern, span)].map(make);

  function inline(span) {
    let end = span[0];
    const parts = each(INLINE, span, ({ groups, spans }) => {
      const before = words(end, spans.all[0]);
      end = spans.all[1];
      const made =
        (spans.code && h("code", words(...spans.code))) ??
        (spans.strong && h("strong", inline(spans.strong))) ??
        (spans.struck && h("s", inline(spans.struck))) ??
        (spans.emphasis && h("em", inline(spans.emphasis))) ??
        (spans.escaped && words(...spans.escaped)) ??
        reference(words(...spans.label), groups.url);
      return [before, made ?? words(...spans.all)];
    });
    return [parts, words(end, span[1])];
  }

  function item({ groups: { number: value }, spans }) {
    return h(value ? "li.numbered" : "li", { value }, inline(spans.item));
  }

  /** A range of a long document may begin within a table, and so without its header. */
  function table(span) {
    const lines = [...within(LINE, span)];
    const hasHeader = RULE.test(lines[1].all);
    if (hasHeader) lines.splice(1, 1);
    const row = (line, n) => {
      const cell = ({ spans }) => h(hasHeader && !n ? "th" : "td", inline(spans.cell));
      return h("tr", each(CELL, line.spans.all, cell));
    };
    return h("div.wide", h("table", lines.map(row)));
  }

  return each(BLOCK, [0, text.length], ({ all, spans }) => {
    if (spans.pageBreak) return pageBreak?.();
    if (spans.fence) return listing("output", "Code", words(...spans.fence));
    if (spans.heading) return h("p.heading", h("strong", inline(spans.heading)));
    if (spans.table) return table(spans.table);
    if (spans.list) return h("ul", each(ITEM, spans.list, item));
    return all.trim() && h("p", { dir: "auto" }, inline(spans.paragraph));
  });
}
