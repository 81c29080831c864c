// A run's page: its story on one side, and its rows and their sources on the other.

import { follow, get, path, post } from "../app/api.js";
import { programPlace, reviewPlace, runPlace, startRun } from "../app/places.js";
import { draft } from "../app/session.js";
import { sourcesInWords, sourcesOf } from "../ask/sources.js";
import { saveDialog } from "../programs/save.js";
import { isReview } from "../review/plan.js";
import { resultsPane } from "../table/results.js";
import {
  announce,
  button,
  facts,
  form,
  notice,
  progressLine,
  status,
  toast,
  waiting,
} from "../ui/controls.js";
import { fill, h, redrawn } from "../ui/dom.js";
import { asText, clipped, counted, duration, number } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { questionBox } from "../ui/question.js";
import { answer } from "./answer.js";
import { tokensSpent } from "./budget.js";
import { outcome } from "./outcome.js";
import { stepList } from "./steps.js";
import { webAccount } from "./web.js";

const NARROW = "(width < 1000px)"; // as in run.css
const SLOW = 3000; // milliseconds of waiting after which the model's server is named

export async function runPage(view, { name: id, query: { mends }, signal }) {
  await keepShowing(view, id, signal, (run, contact) =>
    layOut(view, run, { contact, mends, signal }),
  );
}

/** `layOut(run, contact)` is called once, and returns the function that shows each state. */
export async function keepShowing(view, id, signal, layOut) {
  const contact = h("div");
  fill(view, h("div.page", contact, waiting("Opening the run")));
  const onFault = (error) =>
    fill(contact, notice("warn", "Out of touch, and trying again", h("p", error.message)));
  let update;
  for await (const run of follow(id, { signal, onFault })) {
    fill(contact);
    update ??= layOut(run, contact);
    update(run);
  }
}

/** Draws what never changes, and returns the function that draws the rest. */
function layOut(view, first, { contact, mends, signal }) {
  const title = first.question ?? first.title;
  const heading = h(title.length > 240 ? "h1.long" : "h1", { tabindex: -1 }, title);
  const [figures, actions, verdict] = [h("div"), h("div.actions"), h("div")];
  const progress = progressLine();
  const results = resultsPane(first, signal);
  const steps = stepList({ mends, brief: first.row_count > 0 && matchMedia(NARROW).matches });
  const next = followUp(first, mends);
  const head = h("header", origin(first, signal), heading, figures, actions);
  const story = h("article.story", head, contact, verdict, steps.element, progress.element);
  fill(view, h("div.run", story, results.element, next));
  document.title = `${clipped(title, 80)} · Search as Code`;
  heading.focus({ preventScroll: true });

  let latest;
  function drawVerdict() {
    const said = latest.answer && answer(latest.answer, latest.citations, results.showSource);
    fill(
      verdict,
      outcome(latest, { mends, onSource: results.showSource, signal }),
      latest.findings.reread &&
        notice("warn", "The files were read again", h("p", latest.findings.reread)),
      latest.findings.read_in_part &&
        notice("warn", "Only part of the text was read", h("p", latest.findings.read_in_part)),
      said,
      latest.web && webAccount(latest, signal),
    );
  }
  const save = () => saveDialog(first.id, mends, mends && drawVerdict);
  const drawActions = redrawn(actions, (state) => buttons(first, state, save));
  return (run) => {
    latest = run;
    const watching = isInView(progress.element);
    const hadFocus = actions.contains(document.activeElement);
    fill(figures, figuresOf(run));
    drawActions(run.ended || run.status === "running" ? run.status : "stopping");
    if (hadFocus && !actions.contains(document.activeElement)) heading.focus();
    progress.say(progressOf(run));
    steps.update(run);
    results.update(run);
    next.hidden = !run.ended || run.steps.some((step) => !step.code);
    if (!run.ended) return watching && progress.element.scrollIntoView({ block: "nearest" });
    drawVerdict();
    if (watching) head.scrollIntoView({ block: "nearest" });
    announce(`The run is ${run.status}, with ${counted(run.row_count, "row")}.`);
  };
}

/** The page keeps up with a run only for a reader who is at its latest step. */
function isInView(element) {
  const { top, height } = element.getBoundingClientRect();
  return height > 0 && top > 0 && top < innerHeight;
}

function origin({ program, collections, previous }, signal) {
  if (program) {
    return h("a.origin", { href: programPlace(program, collections) }, icon("save"), program);
  }
  if (!previous) return null;
  const label = h("span", "Follows an earlier run");
  get(path`/v1/runs/${previous}`, { signal }).then(
    (earlier) => fill(label, `Follows: ${earlier.title}`),
    () => {}, // the link will say why it cannot be read
  );
  return h("a.origin", { href: runPlace(previous) }, icon("back"), label);
}

function figuresOf(run) {
  const branches = run.steps.reduce((sum, step) => sum + step.branches, 0);
  return facts(
    status(run.status),
    sourcesInWords(run),
    run.version && `version ${run.version}`,
    tokensSpent(run),
    branches && counted(branches, "branch", "branches"),
    duration((run.ended ? Date.parse(run.ended) : Date.now()) - Date.parse(run.created)),
    Object.entries(run.params).map(([name, value]) => clipped(`${name} = ${asText(value)}`, 60)),
  );
}

export function progressOf(run) {
  if (run.ended) return null;
  if (run.status !== "running") return "Stopping, once the calls under way have finished";
  const { model, server, since } = run.waiting_for ?? {};
  const waited = Date.now() - Date.parse(since);
  if (waited > SLOW) return `Waiting for ${model} at ${server}: no reply for ${duration(waited)}`;
  const { done, documents } = run.progress ?? {};
  if (documents)
    return `The program has been through ${number(done)} of ${counted(documents, "document")}`;
  if (!run.question || run.steps.at(-1)?.state === "running") return "The program is running";
  return run.steps.length ? "The model is reading the output" : "The model is reading the question";
}

function buttons(run, state, save) {
  const { id, program, version, params } = run;
  const ended = state !== "running" && state !== "stopping";
  const cancel = () => post(path`/v1/runs/${id}/cancel`);
  const again = () => startRun({ program, version, params, ...sourcesOf(run) });
  const savable = state === "completed" && !program && run.strategy === "code";
  return [
    state === "running" && button("plain", [icon("stop"), "Cancel"], cancel),
    isReview(run) &&
      h("a.button.plain", { href: reviewPlace(id) }, icon("table"), "Open the review"),
    savable && button("plain", [icon("save"), "Save program"], save),
    ended && program && button("plain", [icon("play"), "Run again"], again),
    button("quiet", [icon("link"), "Copy link"], copyLink),
  ];
}

export async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
    toast("Link copied. It opens with this key, or an unrestricted one.");
  } catch {
    toast("The browser would not copy it. The link is in the address bar.");
  }
}

function followUp({ id }, mends) {
  const typed = draft(`${id} follow-up`);
  const box = typed.keep(questionBox("Follow-up question", "Ask a follow-up"));
  box.value = typed.read() ?? "";
  const ask = () => startRun({ question: box.value, previous: id }, { mends }).then(typed.clear);
  const send = h("button.primary.icon", { type: "submit", "aria-label": "Ask" }, icon("send"));
  return h("div.next", form("composer", ask, box, send));
}
