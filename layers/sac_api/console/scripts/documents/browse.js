// A collection's documents, a page at a time, or those that best match a search.

import { get, path, post } from "../app/api.js";
import { whereIs } from "../source/values.js";
import { button, confirmDialog, iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { clipped, number } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const PAGE = 50;

/** `onRemove` is given only if the key may remove documents. */
export async function documentList(collection, words, signal, { onOpen, onRemove }) {
  const route = path`/v1/collections/${collection}/documents`;
  const [list, foot] = [h("ul.files"), h("div")];

  function line(document) {
    const name = document.title || document.id;
    const open = h(
      "button",
      { type: "button", onclick: () => onOpen(document) },
      h("span.name", name),
      h("span.hint", whereIs(document)),
      document.snippet && h("span.snippet", document.snippet),
    );
    const consequence =
      "The document, its original file and the verdicts on it are deleted for good.";
    async function remove() {
      await post(`${route}/delete`, { ids: [document.id] });
      onRemove();
    }
    const ask = () => confirmDialog(`Remove ${clipped(name, 80)}?`, consequence, "Remove", remove);
    return h("li", icon("file"), open, onRemove && iconButton("trash", `Remove ${name}`, ask));
  }

  /** Gives the first new line's button. */
  async function more(cursor) {
    const page = await get(route, { query: { limit: PAGE, cursor }, signal });
    const lines = page.documents.map(line);
    list.append(...lines);
    const label = `Show more (${number(list.children.length)} of ${number(page.total)} shown)`;
    fill(
      foot,
      page.cursor && button("quiet", label, async () => (await more(page.cursor))?.focus()),
    );
    return lines[0]?.querySelector("button");
  }

  if (words) {
    const { results } = await post("/v1/search", { query: words, collection, k: PAGE }, { signal });
    fill(list, results.map(line));
    const cut = results.length === PAGE && `These are the best ${PAGE}. Add words to narrow it.`;
    fill(foot, h("p.hint", results.length ? cut : "No document has those words."));
  } else await more();
  return [list, foot];
}
