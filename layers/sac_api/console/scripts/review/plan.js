// What a review asks. A plan is { collections, columns, query, docs }, and a run of one fixed
// program carries it out. A column is { name, question, type }.

import { reviewPlace, startRun } from "../app/places.js";
import { counted } from "../ui/format.js";

const PROGRAM = 'emit(review(params["columns"], params["docs"] or params["query"]))\n';
const TITLE = "Review: ";

/** Words by which the list of runs finds the reviews. */
export const REVIEW_WORDS = PROGRAM.trim();

export const isReview = ({ steps, program }) =>
  !program && steps[0]?.code.replace(/^#.*\n/, "") === PROGRAM;

export const looksLikeReview = ({ title, question }) => !question && title.startsWith(TITLE);

export function planOf({ collections, params: { columns, query, docs } }) {
  const column = ([name, [question, type]]) => ({ name, question, type });
  return { collections, columns: Object.entries(columns).map(column), query, docs };
}

/** The arguments of `review`. A trial names its documents, in place of the query. */
export function argumentsOf({ columns, query, docs }) {
  const pairs = columns.map(({ name, question, type }) => [name, [question, type]]);
  return {
    columns: Object.fromEntries(pairs),
    query: (!docs && query) || null,
    docs: docs ?? null,
  };
}

export function startReview(plan, budget) {
  const names = plan.columns.map(({ name }) => name).join(", ");
  // The title is all that a list of runs, or an export, has to tell a trial by.
  const trial = plan.docs ? `a trial on ${counted(plan.docs.length, "document")}, of ` : "";
  const code = `# ${TITLE}${trial}${names.replace(/[\s\p{Cc}]+/gu, " ")}\n${PROGRAM}`;
  // A trial keeps its query, for the run on all.
  const params = { ...argumentsOf(plan), query: plan.query || null };
  const request = { code, collections: plan.collections, params, budget };
  return startRun(request, { place: reviewPlace });
}
