// Choosing what is searched: a collection, further ones, and the web.

import { remember } from "../app/session.js";
import { usualCollection } from "../documents/collections.js";
import { select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, number } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { popup } from "../ui/menu.js";

/** `names()` gives those chosen. With `none`, a choice of that label stands for no collection. */
export function collectionsPicker(collections, none) {
  const size = (documents) => (documents === null ? "unreadable" : counted(documents, "document"));
  const choices = Object.fromEntries(
    collections.map(({ name, documents }) => [name, `${name} · ${size(documents)}`]),
  );
  const first = select(
    { "aria-label": "Collection" },
    none ? { ...choices, "": none } : choices,
    usualCollection(collections)?.name,
  );
  const boxes = collections.map(({ name }) => h("input", { type: "checkbox", value: name }));
  const opener = h("summary.button.quiet");
  const further = popup(
    opener,
    boxes.map((box) => h("label.check", box, box.value)),
  );
  const others = () => boxes.filter(({ checked, value }) => checked && value !== first.value);
  const names = () => (first.value ? [first, ...others()].map(({ value }) => value) : []);

  function onchange() {
    if (first.value) remember("collection", first.value);
    for (const box of boxes) box.parentElement.hidden = box.value === first.value;
    further.hidden = !first.value || collections.length < 2;
    fill(
      opener,
      icon("plus"),
      others().length ? `${number(others().length)} more` : "Add a collection",
    );
  }

  onchange();
  return { element: h("div.sources", { onchange }, first, further), names };
}

/** `chosen()` gives a request's fields. The web is off each time, until it is asked for. */
export function sourcesPicker(collections, may, onChange) {
  const { element, names } = collectionsPicker(collections, may.web && "The web alone");
  const web = h("input", { type: "checkbox" });

  function onchange() {
    web.parentElement.hidden = !may.web || !names().length;
    onChange(collections.find(({ name }) => name === names()[0]));
  }

  element.append(h("label.check", web, "The web too"));
  element.addEventListener("change", onchange);
  onchange();
  const chosen = () => sourcesOf({ collections: names(), web: web.checked || !names().length });
  return { element, chosen };
}

/** What a run or a saved program searches: in words, and as a request's fields. */
export const sourcesInWords = ({ collections, web }) =>
  new Intl.ListFormat("en").format([
    ...collections,
    ...(web || !collections.length ? ["the web"] : []),
  ]);

export const sourcesOf = ({ collections, web }) => ({
  collections: collections.length ? collections : undefined,
  web,
});
