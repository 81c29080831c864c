// The list of collections, and making and deleting one.

import { call, path, post } from "../app/api.js";
import { documentsPlace, go } from "../app/places.js";
import { recall } from "../app/session.js";
import { button, confirmDialog, dialog, field, form, select, submit } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { capitalised, counted, number } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { dismiss } from "./uploads.js";

export function collectionList(collections, chosen, mayCreate) {
  const link = ({ name, documents }) =>
    h(
      "li",
      h(
        "a",
        { href: documentsPlace(name), "aria-current": name === chosen ? "page" : null },
        h("span.name", name),
        h("span.hint", documents === null ? "–" : number(documents)),
      ),
    );
  return [
    h("h2.label", "Collections"),
    h("ul", collections.map(link)),
    mayCreate && button("quiet", [icon("plus"), "New collection"], newCollectionDialog),
  ];
}

function newCollectionDialog() {
  dialog("New collection", (close) => newCollectionForm("stack", button("quiet", "Close", close)));
}

export function newCollectionForm(kind, other) {
  const input = h("input", { required: true, placeholder: "Supplier contracts" });
  const names = document.documentElement.dataset.languages.split(" ");
  const language = select({}, Object.fromEntries(names.map((each) => [each, capitalised(each)])));
  async function create() {
    const name = input.value.normalize().trim().replace(/\s+/g, "-");
    await post("/v1/collections", { name, language: language.value });
    go(documentsPlace(name));
  }
  const hint = h(
    "p.hint",
    "Documents in one collection are searched together. Spaces become hyphens.",
  );
  return form(
    kind,
    create,
    field("Name", input),
    hint,
    field("Language of its documents", language),
    h("div.tools", other, submit("Create")),
  );
}

export function deleteCollectionDialog({ name, documents, attached }) {
  const consequence = attached
    ? "Your own index stays as it is, and is no longer searched from here."
    : `Its ${counted(documents ?? 0, "document")}, their original files and all verdicts on them are deleted for good.`;
  async function remove() {
    // A file that is still waiting would make the collection again.
    dismiss((each) => each.collection === name);
    await call("DELETE", path`/v1/collections/${name}`);
    go(documentsPlace());
  }
  confirmDialog(`Delete ${name}?`, consequence, "Delete", remove);
}

/** The one that was asked for or last used, or else the default or the first. */
export function usualCollection(collections, asked) {
  const named = (name) => collections.find((each) => each.name === name);
  return named(asked) ?? named(recall("collection")) ?? named("default") ?? collections[0];
}
