// The Documents page: add files to a collection, and browse, search and remove its documents.

import { caller, get, path } from "../app/api.js";
import { HOME, newReviewPlace } from "../app/places.js";
import { remember } from "../app/session.js";
import { sourcePane } from "../source/pane.js";
import { facts, iconButton, notice, prose, searchBox, switcher, waiting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { documentList } from "./browse.js";
import {
  collectionList,
  deleteCollectionDialog,
  newCollectionForm,
  usualCollection,
} from "./collections.js";
import { fileList, uploadProgress } from "./files.js";
import { pickButton, takeDrops } from "./picking.js";
import { isUnderWay, upload, uploading, uploads } from "./uploads.js";

const KINDS = "PDF, Word, Excel, PowerPoint, mail, web pages, text and more";
const REFRESH = 1500; // milliseconds between readings of the list while files come in

export async function documentsPage(view, { name, query, signal }) {
  fill(view, h("div.page", waiting("Looking for collections")));
  const [{ collections }, may] = await Promise.all([get("/v1/collections", { signal }), caller()]);
  const mayWrite = !may.read_only && !may.filtered;
  if (!collections.length) return firstCollection(view, mayWrite);
  const collection = usualCollection(collections, name);
  if (name && collection.name !== name) throw new Error(`There is no collection "${name}".`);
  remember("collection", collection.name);
  document.title = `${collection.name} · Search as Code`;

  const side = h("nav.collections", { "aria-label": "Collections" });
  const drawSide = () => fill(side, collectionList(collections, collection.name, mayWrite));
  const source = sourcePane({ collections: [collection.name] }, signal);
  const main = collectionPane(collection, {
    mayWrite,
    source,
    signal,
    onCount: drawSide,
    listsFiles: query.list === "files",
  });
  fill(view, h("div.documents", drawSide(), main, source.element));
  main.querySelector("h1").focus({ preventScroll: true });
}

function firstCollection(view, mayWrite) {
  const lead = mayWrite
    ? "Name a collection, and then drop files or a folder on it."
    : "There are none that this key may see, and it may not make one.";
  const page = h(
    "div.page.signin",
    h("h1", "Your documents"),
    h("p.lead", lead),
    mayWrite && newCollectionForm("card.stack"),
  );
  fill(view, page).querySelector("input")?.focus();
}

function collectionPane(collection, { mayWrite, source, signal, onCount, listsFiles }) {
  const { name } = collection;
  const takesFiles = mayWrite && !collection.attached;
  const [figures, actions, list] = [h("div"), h("div.actions"), h("div")];
  const onPick = (picked) => upload(name, picked);
  let [tab, words, timer, listing] = [listsFiles && takesFiles ? "files" : "documents", ""];

  async function drawList() {
    listing?.abort();
    listing = new AbortController();
    const either = AbortSignal.any([signal, listing.signal]);
    const onOpen = ({ id, title }) => source.show({ row: { source: id }, title });
    const onRemove = takesFiles && (() => (source.close(), refresh()));
    finder.hidden = tab === "files";
    const loaded =
      tab === "files"
        ? fileList(name, either, onRemove)
        : documentList(name, words, either, { onOpen, onRemove });
    fill(list, await loaded);
  }

  async function refresh() {
    timer = null;
    const query = { limit: 1 };
    collection.documents = (
      await get(path`/v1/collections/${name}/documents`, { query, signal })
    ).total;
    onCount();
    await draw();
  }

  function draw() {
    const { documents, attached, error } = collection;
    const remove =
      mayWrite &&
      iconButton("trash", "Delete this collection", () => deleteCollectionDialog(collection));
    fill(
      figures,
      facts(!error && counted(documents, "document"), attached && `your index ${attached}`),
    );
    fill(
      actions,
      documents > 0 && [
        h("a.button.plain", { href: HOME }, "Ask a question"),
        h("a.button.primary", { href: newReviewPlace([name]) }, icon("table"), "Review in a table"),
      ],
      remove,
    );
    element.classList.toggle("bare", !documents);
    if (!error) return drawList();
    fill(list, notice("bad", "This collection cannot be read", h("p", prose(error))));
  }

  const finder = searchBox("Search documents", signal, (typed) => ((words = typed), drawList()));
  const choices = { documents: "Documents", files: "Files" };
  const tabs =
    takesFiles && switcher("What to list", choices, tab, (chosen) => ((tab = chosen), drawList()));
  const element = h(
    "section.collection",
    h("header", h("div", h("h1", { tabindex: -1 }, name), figures), actions),
    takesFiles && [dropZone(onPick), uploadProgress(name, signal)],
    h("div.listing", h("div.tools", tabs, finder), list),
  );
  if (takesFiles) takeDrops(element, onPick);
  const refreshSoon = () => (timer ??= setTimeout(refresh, uploads.some(isUnderWay) ? REFRESH : 0));
  uploading.addEventListener("read", refreshSoon, { signal });
  draw();
  return element;
}

const dropZone = (onPick) =>
  h(
    "div.drop",
    icon("upload"),
    h("div", h("strong", "Drop files or a folder here"), h("p.hint", KINDS)),
    h(
      "div.actions",
      pickButton("plain", [icon("file"), "Add files"], { folder: false }, onPick),
      pickButton("plain", [icon("folder"), "Add a folder"], { folder: true }, onPick),
    ),
  );
