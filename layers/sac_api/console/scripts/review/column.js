// Adding a column in plain words, and changing or removing one.

import { pause } from "../app/api.js";
import { go, newReviewPlace } from "../app/places.js";
import { button, dialog, field, form, prose, select, submit, waiting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { budgetFor, costOf, estimateOf, runDialog } from "./cost.js";
import { startReview } from "./plan.js";
import { FIRST_HEADINGS } from "./sheet.js";

const TRIAL = 5; // documents
const TYPES = {
  str: "Text",
  bool: "Yes or no",
  date: "Date",
  float: "Number",
  int: "Whole number",
  list: "List",
  choice: "One of several choices",
};

/** `old` is the column to change, if any. `ids` are those of the documents, for a trial. */
export function columnDialog(plan, ids, old) {
  const isChoice = Array.isArray(old?.type);
  const question = h(
    "textarea.question",
    { required: true, placeholder: "Which law governs the agreement?" },
    old?.question,
  );
  const name = h("input", { required: true, placeholder: "Governing law", value: old?.name });
  const type = select({}, TYPES, isChoice ? "choice" : old?.type);
  const choices = h("input", {
    placeholder: "Mutual, One-way",
    value: isChoice ? old.type.join(", ") : "",
  });
  const [choosing, cost] = [
    field("Choices, with commas between them", choices),
    h("div.cost", { role: "status" }),
  ];
  const others = plan.columns.filter((each) => each !== old);
  let estimating, seen;

  function planned(docs) {
    const listed = choices.value
      .split(",")
      .map((each) => each.trim())
      .filter(Boolean);
    const column = {
      name: name.value.trim(),
      question: question.value.trim(),
      type: type.value === "choice" ? listed : type.value,
    };
    if (!column.name || !column.question || !column.type.length) return null;
    if ([...FIRST_HEADINGS, ...others.map((each) => each.name)].includes(column.name))
      throw new Error("Another column has that heading.");
    return {
      ...plan,
      docs,
      columns: plan.columns.toSpliced(old ? plan.columns.indexOf(old) : Infinity, 1, column),
    };
  }

  async function estimate() {
    estimating?.abort();
    const { signal } = (estimating = new AbortController());
    choosing.hidden = type.value !== "choice";
    seen = null;
    try {
      if (!planned())
        return fill(cost, h("p.hint", "The cost will show here, before anything is spent."));
      fill(cost, waiting("Working out the cost"));
      await pause(400);
      const found = await estimateOf(planned(), undefined, signal);
      fill(cost, await costOf(found));
      if (!signal.aborted) seen = found;
    } catch (error) {
      if (!signal.aborted) fill(cost, h("p.problem", prose(error.message)));
    }
  }

  /** Nothing is run at a cost that has not been shown. */
  async function run(docs) {
    if (!seen)
      throw new Error("The cost is not known yet. It shows above once the column is complete.");
    await startReview(planned(docs), await budgetFor(seen));
  }

  async function remove() {
    if (!others.length) return go(newReviewPlace(plan.collections, plan.query));
    const [rest, cost] = [
      { ...plan, columns: others },
      await estimateOf({ ...plan, columns: others }),
    ];
    await (cost.tokens ? runDialog(`Remove ${old.name}`, rest) : startReview(rest));
  }

  dialog(old ? "Change this column" : "Add a column", (close) => {
    const tools = h(
      "div.tools",
      old && button("quiet.first", "Remove", remove),
      button("quiet", "Close", close),
      ids.length > TRIAL && button("plain", `Try on ${TRIAL}`, () => run(ids.slice(0, TRIAL))),
      submit("Run on all"),
    );
    const kinds = h("div.pair", field("Heading", name), field("Answer", type));
    const element = form(
      "stack.column",
      run,
      field("Question", question),
      kinds,
      choosing,
      cost,
      tools,
    );
    element.addEventListener("input", estimate);
    return element;
  });
  estimate();
}
