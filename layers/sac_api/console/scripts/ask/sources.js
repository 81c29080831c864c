// Choosing what a question searches: a collection, further ones, and the web.

import { remember } from "../app/session.js";
import { usualCollection } from "../documents/collections.js";
import { select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { counted } from "../ui/format.js";

export function collectionPicker(collections) {
  const label = ({ name, documents }) => [
    name,
    `${name} · ${documents === null ? "unreadable" : counted(documents, "document")}`,
  ];
  const onchange = () => picker.value && remember("collection", picker.value);
  const choices = Object.fromEntries(collections.map(label));
  const picker = select(
    { "aria-label": "Collection", onchange },
    choices,
    usualCollection(collections)?.name,
  );
  return picker;
}

/** `chosen()` gives a request's fields. The web is off each time, until it is asked for. */
export function sourcesPicker(collections, may, onChange) {
  const picker = collectionPicker(collections);
  const web = h("input", { type: "checkbox" });
  if (may.web) picker.append(h("option", { value: "" }, "The web alone"));

  function onchange() {
    web.parentElement.hidden = !may.web || !picker.value;
    onChange(collections.find(({ name }) => name === picker.value));
  }

  const chosen = () => ({
    collection: picker.value || undefined,
    web: web.checked || !picker.value,
  });
  const element = h("div.sources", { onchange }, picker, h("label.check", web, "The web too"));
  onchange();
  return { element, chosen };
}

/** Where a run searched, in words and as a request's fields. */
export const sourcesInWords = ({ collection, web }) =>
  [collection, web && "the web"].filter(Boolean).join(" and ");

export const sourcesOf = ({ collection, web }) => ({ collection: collection || undefined, web });
