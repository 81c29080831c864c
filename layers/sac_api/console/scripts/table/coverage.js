// What a table may lack: how much was read for it, and what its run fell short of.

import { caller } from "../app/api.js";
import { budgetFor, costOf } from "../review/cost.js";
import { resumeRun, withoutApiNames } from "../run/budget.js";
import { button, dialog, field, form, submit } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { clipped, number, roughly } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const SHORTFALLS_SHOWN = 3;
const READ_ON_TOKENS = 100_000;

/** A table says this itself, since it is often read without its run. */
export function shortfalls(run) {
  const isUnexplained = !run.shortfalls.length && run.status === "failed";
  const all = isUnexplained
    ? [{ message: "The program raised an error before its end." }]
    : run.shortfalls;
  const line = ({ message }) => h("li", clipped(withoutApiNames(message).split("\n")[0], 300));
  const rest = all.length - SHORTFALLS_SHOWN;
  const list = h(
    "ul",
    all.slice(0, SHORTFALLS_SHOWN).map(line),
    rest > 0 && h("li", `And ${number(rest)} more.`),
  );
  return (
    all.length > 0 && h("div.lacks", h("strong", icon("flag"), "This table is not whole"), list)
  );
}

/** `estimate()`, where the reading's arguments are known, gives the cost of reading everything. */
export function coverageOf(run, estimate) {
  const partial = run.coverage.filter(({ ended }) => ended !== "whole");
  const sum = (name) => partial.reduce((total, each) => total + each[name], 0);
  const [low, high] = [sum("missing_low"), sum("missing_high")];
  const shares = partial.map(({ share_read }) => share_read);
  const percent = (share) =>
    share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });
  const span = (from, to) => (from === to ? from : `${from} to ${to}`);
  const isBeyond = partial.some(({ documents, documents_ranked }) => documents > documents_ranked);
  const words = partial.length
    ? [
        h("strong", "Partial coverage. "),
        `${span(percent(Math.min(...shares)), percent(Math.max(...shares)))} of the text was read`,
        partial.length < run.coverage.length &&
          ` for ${partial.length} of ${run.coverage.length} questions`,
        `, and probably ${span(number(low), number(high))} ${high === 1 ? "answer is" : "answers are"} missing.`,
        isBeyond && " That leaves out the documents that were not ranked.",
      ]
    : [h("strong", "Full coverage. "), "Each document was read until it answered, or to its end."];
  const details = h(
    "details",
    h("summary", icon("chevron"), h("span", words)),
    h(
      "ul",
      run.coverage.map(({ summary }) => h("li", summary)),
    ),
  );
  const further = (label, read) =>
    button("plain", label, () => furtherDialog(label, run, read, estimate));
  const ways =
    partial.length > 0 &&
    h("div.actions", further("Read on", "more"), further("Read everything", "all"));
  return (
    run.coverage.length > 0 &&
    h("div.coverage", { role: "group", "aria-label": "Coverage" }, details, ways)
  );
}

async function furtherDialog(title, run, read, estimate) {
  const used = run.usage.total_tokens + run.usage.unconfirmed_tokens;
  const everything = await estimate?.();
  const isCosted = everything && read === "all";
  const left = (await caller()).ceilings.max_tokens - used;
  const usual = isCosted
    ? (await budgetFor(everything, used)).max_tokens - used
    : Math.max(used, READ_ON_TOKENS);
  const input = h("input", {
    type: "number",
    min: 1,
    max: left,
    required: true,
    value: Math.min(usual, left),
  });
  const about = {
    more: "More passages are read, the likeliest first, until the answers thin out again.",
    all: "If the tokens below are too few for that, nothing is spent, and you are told how many it needs.",
  }[read];
  const bound =
    everything && ` Reading everything would take about ${roughly(everything.tokens)} tokens.`;
  const cost = isCosted ? await costOf(everything, used) : h("p.hint", about, bound);
  const resume = () =>
    resumeRun(run.id, { read, budget: { max_tokens: used + input.valueAsNumber } });
  dialog(title, (close) =>
    form(
      "stack",
      resume,
      h("div.cost", cost),
      field("The most tokens to spend on it", input),
      h("div.tools", button("quiet", "Close", close), submit("Read")),
    ),
  );
}
