// Where a review begins: choose its documents, or open an earlier one.

import { get } from "../app/api.js";
import { go, newReviewPlace } from "../app/places.js";
import { noDocuments } from "../ask/home.js";
import { runEntry, section, shelf } from "../ask/library.js";
import { collectionsPicker } from "../ask/sources.js";
import { field, form, submit, waiting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { REVIEW_WORDS } from "./plan.js";

export async function reviewStart(view, signal) {
  const start = h("div", waiting("Looking for collections"));
  const none = "None yet. Each table is kept here, as it stood after each change.";
  const earlier = shelf("runs", (run) => runEntry(run, signal), none, { q: REVIEW_WORDS }, signal);
  const lead =
    "Put the same questions to every document. Each answer quotes its source, for you to check.";
  const library = h("div.library", section("Earlier reviews", earlier));
  fill(
    view,
    h("div.page.home", h("h1", "Review documents in a table"), h("p.lead", lead), start, library),
  );
  const { collections } = await get("/v1/collections", { signal });
  if (!collections.length) return fill(start, noDocuments("There are no documents yet"));

  const picker = collectionsPicker(collections);
  const words = h("input", { placeholder: "All of them" });
  const fields = h(
    "div.pair",
    h("div.field", h("span", "Documents"), picker.element),
    field("Only those with these words", words),
  );
  const begin = () => go(newReviewPlace(picker.names(), words.value.trim() || null));
  fill(
    start,
    form("card.stack", begin, fields, h("div.tools", submit(icon("table"), "Start a review"))),
  );
}
