// The lists of earlier runs and of saved programs.

import { follow, pages } from "../app/api.js";
import { programPlace, reviewPlace, runPlace } from "../app/places.js";
import { looksLikeReview } from "../review/plan.js";
import { button, facts, prose, searchBox, status, waiting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { ago, clipped, counted } from "../ui/format.js";
import { sourcesInWords } from "./sources.js";

const PAGE = 8;

export function recentRuns(signal) {
  const empty = "Nothing yet. Each question that you ask is kept here, with its rows.";
  const entry = (run) => runEntry(run, signal);
  const place = h("div", shelf("runs", entry, empty, {}, signal));
  const finder = searchBox("Search runs", signal, (q, signal) =>
    fill(place, shelf("runs", entry, q ? "No run has those words." : empty, { q }, signal)),
  );
  return section("Recent runs", place, finder);
}

/** A run that is at work is followed to its end. */
export function runEntry(first, signal) {
  const figures = (run) =>
    facts(status(run.status), sourcesInWords(run), counted(run.row_count, "row"), ago(run.created));
  const place = h("div", figures(first));
  async function keepUp() {
    for await (const run of follow(first.id, { signal })) fill(place, figures(run));
  }
  if (!first.ended) keepUp();
  const href = (looksLikeReview(first) ? reviewPlace : runPlace)(first.id);
  return h("a", { href }, h("span.name", first.title), place);
}

export function savedPrograms(signal) {
  const entry = ({ name, collections, version, question }) =>
    h(
      "a",
      { href: programPlace(name, collections) },
      h("span.name", name, question && h("span.hint", ` ${clipped(question, 200)}`)),
      facts(sourcesInWords({ collections }), `version ${version}`),
    );
  const empty = "None yet. Save a run's program, and run it again later to see what has changed.";
  return section("Saved programs", shelf("programs", entry, empty, {}, signal));
}

export const section = (title, content, tool) =>
  h("section", { "aria-label": title }, h("header", h("h2.label", title), tool), content);

export function shelf(kind, entry, empty, query, signal) {
  const [list, foot] = [h("ul.entries"), h("div", waiting("Loading"))];
  let cursor;

  /** Gives the first new entry. A page may be empty and yet not be the last. */
  async function more() {
    const before = list.children.length;
    for await (const page of pages(`/v1/${kind}`, {
      query: { ...query, limit: PAGE, cursor },
      signal,
    })) {
      list.append(...page[kind].map((each) => h("li", entry(each))));
      cursor = page.cursor;
      if (page[kind].length) break;
    }
    const next = button("quiet", `More ${kind}`, async () => (await more())?.focus());
    fill(foot, cursor ? next : !list.children.length && h("p.hint", empty));
    return list.children[before]?.firstChild;
  }

  more().catch((error) => fill(foot, h("p.problem", prose(error.message))));
  return [list, foot];
}
