// An answer, with citations that open their documents.

import { h, webLink } from "../ui/dom.js";
import { markdown } from "../ui/markdown.js";

export function answer(text, citations, onCite) {
  const cite = (kind, n, ...label) => {
    const { url, title, passage, collection } = citations[n];
    const attributes = {
      type: "button",
      title: url,
      onclick: () => onCite(url, passage, collection),
    };
    return h(kind, { ...attributes, "aria-label": `Source ${n + 1} ${title || url}` }, label);
  };
  const isOf =
    (source) =>
    ({ url, collection }) =>
      source === url || source === `${collection}:${url}`;
  const place = (source) => citations.findIndex(isOf(source.trim()));
  const mark = (n) => cite("button.cite", n, `${n + 1}`);

  function reference(label, url) {
    if (url) return place(url) < 0 ? webLink(url, {}, label) : [label, mark(place(url))];
    const cited = place(label) < 0 ? label.split(/[,;]\s+/).map(place) : [place(label)];
    return cited.includes(-1) ? null : cited.map(mark);
  }

  const sources = citations.map(({ url, title }, n) =>
    h("li", cite("button.cited", n, h("span.cite", `${n + 1}`), " ", h("span", title || url))),
  );
  return [
    h("div.answer.prose", markdown(text, { reference })),
    sources.length > 0 && h("ol.citations", { "aria-label": "Sources" }, sources),
  ];
}
