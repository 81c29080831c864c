// The cost of a reading, shown before anything is spent.

import { caller, post } from "../app/api.js";
import { button, dialog, form, submit } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { counted, number, roughly } from "../ui/format.js";
import { argumentsOf, startReview } from "./plan.js";

const SPARE_TOKENS = 20_000; // which a run sets aside while calls are under way

export function estimateOf(plan, read, signal) {
  const request = { ...argumentsOf(plan), collections: plan.collections, read };
  return post("/v1/estimates", request, { signal });
}

/** Enough for the high end of an estimate, on top of what a run has `used`. */
export async function budgetFor({ tokens_high }, used = 0) {
  const { ceilings } = await caller();
  const wanted = used + Math.ceil((tokens_high * 1.2) / 10_000) * 10_000 + SPARE_TOKENS;
  return { max_tokens: Math.min(wanted, ceilings.max_tokens), max_seconds: ceilings.max_seconds };
}

export async function costOf(estimate, used = 0) {
  const { documents, tokens, tokens_low, tokens_high, whole } = estimate;
  if (!tokens) return [h("strong", "No tokens"), h("p.hint", "All of this has been read before.")];
  const most = (await budgetFor(estimate, used)).max_tokens - used;
  const how = whole
    ? "Each is read until it answers, or to its end."
    : "The likeliest passages are read first, and the table will say how many answers may be missing.";
  const range =
    roughly(tokens_low) !== roughly(tokens_high) &&
    `Likely ${roughly(tokens_low)} to ${roughly(tokens_high)}.`;
  return [
    h("strong", `About ${roughly(tokens)} tokens for ${counted(documents, "document")}`),
    h(
      "p.hint",
      [how, range, `It stops at ${number(most)}. What was read before costs nothing.`]
        .filter(Boolean)
        .join(" "),
    ),
    most < tokens &&
      h("p.problem", "That is more than this server allows one run, so it will stop short."),
  ];
}

/** Shows the cost of a plan, and runs it if the user agrees. */
export async function runDialog(title, plan) {
  const estimate = await estimateOf(plan);
  const [cost, budget] = await Promise.all([costOf(estimate), budgetFor(estimate)]);
  dialog(title, (close) =>
    form(
      "stack",
      () => startReview(plan, budget),
      h("div.cost", cost),
      h("div.tools", button("quiet", "Close", close), submit("Run")),
    ),
  );
}
