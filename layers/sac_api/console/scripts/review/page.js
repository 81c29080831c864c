// The Review page: documents down, questions across, and a quote behind each cell.

import { caller, get, path, post } from "../app/api.js";
import { documentsPlace, runPlace } from "../app/places.js";
import { remember } from "../app/session.js";
import { sourcesInWords } from "../ask/sources.js";
import { tokensSpent, withoutApiNames } from "../run/budget.js";
import { copyLink, keepShowing, progressOf, runPage } from "../run/page.js";
import { resultsPane } from "../table/results.js";
import { announce, button, facts, progressLine, prose, status, waiting } from "../ui/controls.js";
import { fill, h, redrawn } from "../ui/dom.js";
import { ago, counted, number } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { columnDialog } from "./column.js";
import { estimateOf, runDialog } from "./cost.js";
import { isReview, planOf } from "./plan.js";
import { documentsOf, reviewColumns, withDocuments } from "./sheet.js";
import { reviewStart } from "./start.js";

// Stands for the run of a review that has no column yet.
const NO_RUN = { ended: true, rows: [], evidence: [], row_count: 0, shortfalls: [], coverage: [] };

export async function reviewPage(view, place) {
  const { name: id, query, signal } = place;
  if (!id && !query.collections) return reviewStart(view, signal);
  fill(view, h("div.page", waiting("Opening the review")));
  const first = id
    ? await get(path`/v1/runs/${id}`, { signal })
    : { ...NO_RUN, collections: query.collections.split(",") };
  if (id && !isReview(first)) return runPage(view, place);
  const plan = id
    ? planOf(first)
    : { collections: first.collections, query: query.words, columns: [] };
  remember("collection", plan.collections[0]);
  const listed = await documentsOf(plan, signal);
  const drawn = (run, contact) => layOut(view, run, plan, listed, { contact, signal });
  if (id) await keepShowing(view, id, signal, drawn);
  else drawn(first)(first);
}

function layOut(view, first, plan, listed, { contact, signal }) {
  const { documents } = listed;
  const ids = documents.map(({ key }) => key);
  const inPlay = plan.docs ? documents.filter(({ key }) => plan.docs.includes(key)) : documents;
  const [figures, actions, notices, progress] = [
    h("div"),
    h("div.actions"),
    h("div"),
    progressLine(),
  ];
  const heading = h("h1", { tabindex: -1 }, sourcesInWords(plan));
  const add = button("primary", [icon("plus"), "Add column"], () => columnDialog(plan, ids));
  let [run, soFar] = [first, {}];
  const results = resultsPane(first, signal, {
    unit: "document",
    tool: add,
    estimate: () => estimateOf(plan, "all"),
    arranged: (entries) =>
      withDocuments(entries, entries.length < run.row_count && run.ended ? [] : inPlay, soFar),
    columns: (entries) =>
      reviewColumns(plan, entries, {
        isRunning: !run.ended,
        onChange: (each) => columnDialog(plan, ids, each),
      }),
  });
  const head = h("header", h("div", heading, figures), progress.element, actions);
  fill(view, h("div.review", head, contact, unreadFiles(plan, signal), notices, results.element));
  document.title = `Review of ${sourcesInWords(plan)} · Search as Code`;
  (first.id ? heading : add).focus({ preventScroll: true });
  const drawActions = redrawn(actions, (isRunning) => first.id && buttons(first, isRunning));

  async function fillCells() {
    // It fails if the run has just moved on, and the next state asks again.
    const found = await get(path`/v1/runs/${run.id}/progress`, { signal }).catch(() => null);
    soFar = found?.cells ?? soFar;
    results.redraw();
  }

  let readSoFar;
  return (latest) => {
    run = latest;
    const words = plan.query && `with the words “${plan.query}”`;
    fill(
      figures,
      facts(
        run.id
          ? [status(run.status), words, tokensSpent(run), ago(run.created)].flat()
          : ["A new review", words],
      ),
    );
    drawActions(run.status === "running");
    progress.say(!run.ended && readingProgress(run));
    fill(notices, run.ended && advice(run, plan, listed));
    results.update(run);
    const read = JSON.stringify(run.coverage);
    if (run.coverage.length && !run.row_count && read !== readSoFar) fillCells();
    readSoFar = read;
    if (run.id && run.ended) announce(`The review is ${run.status}.`);
  };
}

/** Coverage is of documents, and a file that could not be read never became one. */
function unreadFiles({ collections }, signal) {
  const place = h("div");
  async function tell(name) {
    const { read_only, filtered } = await caller();
    if (read_only || filtered) return; // which may not list files
    const options = { query: { failed: true }, signal };
    const { files, cursor } = await get(path`/v1/collections/${name}/files`, options);
    if (!files.length) return;
    const some = `${cursor ? "At least " : ""}${counted(files.length, "file")} of ${name}`;
    const words = `${some} could not be read in full. What was not read is not in this table.`;
    const link = h("a.button.plain", { href: documentsPlace(name, "files") }, "See which");
    place.append(h("div.notice.warn.advice", h("p", words), link));
  }
  collections.forEach(tell);
  return place;
}

function readingProgress(run) {
  const words = progressOf(run);
  if (!words.startsWith("The program")) return words;
  const found = run.coverage.reduce((sum, each) => sum + each.found, 0);
  return found ? `Reading: ${counted(found, "answer")} so far` : "Reading";
}

const buttons = ({ id }, isRunning) => [
  isRunning && button("plain", [icon("stop"), "Stop"], () => post(path`/v1/runs/${id}/cancel`)),
  h("a.button.quiet", { href: runPlace(id) }, "Program"),
  button("quiet", [icon("link"), "Copy link"], copyLink),
];

/** What there is to do next, if anything. */
function advice(run, plan, { documents, total, areTooMany }) {
  const line = (words, ...action) =>
    h("div.notice.calm.advice", h("p", words), action.length > 0 && button("plain", ...action));
  const runAll = (title) => [title, () => runDialog(title, { ...plan, docs: null })];
  if (areTooMany) {
    return line(
      `${counted(total, "document")} are too many for one review. Go back, and narrow it with some words.`,
    );
  }
  if (!run.id)
    return line(
      total
        ? "Add a column for each question. Each answer comes with the quote that it rests on."
        : "No document is here to review.",
    );
  if (run.status !== "completed") return stoppedReview(run, runAll("Run again"));
  if (plan.docs)
    return line(
      `This is a trial on ${number(run.row_count)} of ${counted(total, "document")}.`,
      ...runAll("Run on all"),
    );
  const newer = documents.filter(
    ({ changed }) => Date.parse(changed) > Date.parse(run.created),
  ).length;
  const since = `${counted(newer, "document has", "documents have")} been added or changed since this review was run.`;
  return newer > 0 && line(since, ...runAll("Bring it up to date"));
}

/** What has been read is kept, so a new run goes on from where this one stopped. */
function stoppedReview({ status: name, error, row_count }, again) {
  // With rows, the reasons stand above the table.
  const why =
    !row_count &&
    error &&
    h("p", prose(withoutApiNames(error.split("\n")[0]).replace(/^\w+Error: (review\(\): )?/, "")));
  const words = h(
    "div",
    h("strong", `This review is ${name === "failed" ? "not done" : name}.`),
    " What was read is kept, and is not paid for again.",
    why,
  );
  return h(
    `div.notice.advice.${name === "cancelled" ? "calm" : "warn"}`,
    words,
    button("plain", ...again),
  );
}
