// A run's programs and their output, each of which can be edited and run again.

import { startRun } from "../app/places.js";
import { draft } from "../app/session.js";
import { sourcesOf } from "../ask/sources.js";
import { editor, lineOf, listing, python } from "../ui/code.js";
import { button, form, submit } from "../ui/controls.js";
import { fill, h, redrawn } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const HIDDEN = "This program was saved in a wider scope than your key's, so its text is hidden.";

/** `brief` starts with every step folded. */
export function stepList({ mends, brief }) {
  const element = h("section.steps", { "aria-label": "Programs" });
  const shown = [];

  function update(run) {
    run.steps.forEach((step, n) => {
      if (!shown[n]) {
        const open = !run.ended || (n === run.steps.length - 1 && !brief);
        shown[n] = stepCard(step.code, n, open, mends, draft(`${run.id} ${n}`));
        element.append(shown[n].element);
      }
      shown[n].update(run, step);
    });
  }

  return { element, update };
}

function stepCard(code, n, open, mends, typed) {
  const [head, body, result] = [h("summary"), h("div.code"), h("div")];
  const edit = button("quiet.edit", [icon("edit"), "Edit"], startEditing, {
    "aria-label": `Edit step ${n + 1}`,
  });
  let run, faulty;

  const drawHead = redrawn(head, (state, failed, branches) => [
    icon("chevron"),
    h("strong", `Step ${n + 1}`),
    h(
      "span.hint",
      [
        code && counted(code.trim().split("\n").length, "line"),
        branches && counted(branches, "branch", "branches"),
      ]
        .filter(Boolean)
        .join(" · "),
    ),
    state === "running" && h("span.status.running", "Running"),
    state === "stopped" && h("span.status", "Stopped"),
    failed && h("span.status.failed", state === "rolled_back" ? "Rolled back" : "Raised"),
  ]);
  const drawResult = redrawn(result, (output, error) => [
    output && listing("output", "Output", output.trimEnd()),
    error && listing("output.raised", "Error", error),
  ]);

  function showCode() {
    fill(body, code ? [python(code, faulty), edit] : h("p.hint", HIDDEN));
  }

  function startEditing() {
    const { element, input } = editor(typed.read() ?? code, !typed.read() && { faulty });
    typed.keep(input);
    // A program that was sent whole needs nothing from before. A model's step may.
    const previous = run.question ? run.id : run.previous;
    const request = { ...sourcesOf(run), params: run.params, previous };
    const again = () => startRun({ ...request, code: input.value }, { mends }).then(typed.clear);
    const discard = button("quiet", "Discard", () => (typed.clear(), showCode(), edit.focus()));
    const hint = previous ? "Starts a new run, with the variables so far." : "Starts a new run.";
    const tools = h("div.tools", h("span.hint", hint), discard, submit(icon("play"), "Run"));
    fill(body, form("editing", again, element, tools));
    input.focus();
  }

  function update(latest, step) {
    const [isNew, line] = [!run, lineOf(step.error) || undefined];
    run = latest;
    if (isNew || line !== faulty) {
      faulty = line;
      if (typed.read()) startEditing();
      else showCode();
    }
    edit.hidden = !run.ended || run.strategy !== "code";
    const state = run.ended && step.state === "running" ? "stopped" : step.state;
    drawHead(state, Boolean(step.error), step.branches);
    drawResult(step.output, step.error);
  }

  return {
    element: h("details.step", { open: open || Boolean(typed.read()) }, head, body, result),
    update,
  };
}
