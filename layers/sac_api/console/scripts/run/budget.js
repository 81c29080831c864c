// What a run has spent, and going on with more.

import { caller, path, post } from "../app/api.js";
import { go } from "../app/places.js";
import { button, dialog, field, form, submit, toast } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { counted, number } from "../ui/format.js";

const UNITS = { max_tokens: "tokens", max_steps: "steps", max_seconds: "seconds" };
const NEEDED = /Set max_tokens to (\d[\d,]*)\./;

export function tokensSpent({ usage, ended }) {
  const { total_tokens, input_tokens, output_tokens, model_calls, unconfirmed_tokens } = usage;
  const split = `${number(input_tokens)} in, ${number(output_tokens)} out`;
  const why = ended ? "in calls whose reply was lost" : "in calls under way";
  return [
    h(
      "span",
      { title: `${split}, ${counted(model_calls, "call")}` },
      counted(total_tokens, "token"),
    ),
    unconfirmed_tokens > 0 && `up to ${number(unconfirmed_tokens)} more ${why}`,
  ];
}

/** A message of the API, which names a request's fields, in this page's terms. */
export const withoutApiNames = (message) =>
  message
    .replace(/Raise max_(\w+) to go further\./g, "To go further, resume with more $1.")
    .replace(new RegExp(NEEDED, "g"), "It needs a budget of $1 tokens.");

/** A reading that was cut or refused names the budget that it needs, and can then go on. */
export const canResume = (run) => run.resumable || NEEDED.test(run.error);

export async function resumeDialog({ id, usage, steps, budget, error }) {
  const { ceilings } = await caller();
  const inputs = Object.keys(UNITS).map((name) =>
    h("input", { name, type: "number", min: 1, placeholder: `${number(budget[name])}, as before` }),
  );
  inputs[0].value = error?.match(NEEDED)?.[1].replaceAll(",", "") ?? "";
  const used = number(usage.total_tokens + usage.unconfirmed_tokens);
  const labels = [
    `Tokens (${used} used)`,
    `Steps (${number(steps.length)} used)`,
    "Seconds from now",
  ];

  async function resume() {
    const given = inputs
      .filter((each) => each.value)
      .map((each) => [each.name, each.valueAsNumber]);
    for (const [name, amount] of given) {
      const most = `${number(ceilings[name])} ${UNITS[name]}`;
      if (amount <= ceilings[name]) continue;
      throw new Error(`This server allows a run ${most}. Whoever runs it can raise that.`);
    }
    await resumeRun(id, { budget: Object.fromEntries(given) });
  }

  const limit = ({ name }) => h("span.hint", `At most ${number(ceilings[name])} on this server`);
  dialog("Resume this run", (close) =>
    form(
      "stack",
      resume,
      h("p.hint", "If a budget ran out, raise it. Tokens and steps count those already used."),
      inputs.map((input, n) => h("div.limited", field(labels[n], input), limit(input))),
      h("div.tools", button("quiet", "Close", close), submit("Resume")),
    ),
  );
}

export async function resumeRun(id, request) {
  const { budget } = await post(path`/v1/runs/${id}/resume`, request);
  if (budget.max_tokens < request.budget.max_tokens) {
    const granted = counted(budget.max_tokens, "token");
    toast(`Your key's daily quota allows this run only ${granted}.`, { error: true });
  }
  go();
}
