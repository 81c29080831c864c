// The first page: pick a collection and ask, or open what came before.

import { caller, get, path } from "../app/api.js";
import { documentsPlace, startRun } from "../app/places.js";
import { draft } from "../app/session.js";
import { editor, listing } from "../ui/code.js";
import { form, notice, prose, submit, switcher, waiting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { questionBox } from "../ui/question.js";
import { recentRuns, savedPrograms } from "./library.js";
import { sourcesPicker } from "./sources.js";

const EXAMPLE = 'for hit in search("your words", k=5):\n    print(hit["title"])';

export async function homePage(view, { signal }) {
  const start = h("div.start", waiting("Looking for collections"));
  fill(
    view,
    h(
      "div.page.home",
      h("h1", "What do you want to find?"),
      h("p.lead", "A model writes a program to search your documents. Each row quotes its source."),
      start,
      h("div.library", recentRuns(signal), savedPrograms(signal)),
    ),
  );
  try {
    const [{ collections }, may] = await Promise.all([
      get("/v1/collections", { signal }),
      caller(),
    ]);
    if (collections.length || may.web) fill(start, composer(collections, may, signal));
    else fill(start, noDocuments("There are no documents yet"));
    if (document.activeElement === document.body) start.querySelector("textarea")?.focus();
  } catch (error) {
    if (error.status !== 403) throw error;
    fill(start, notice("calm", error.message, h("p", "Choose one below.")));
  }
}

function composer(collections, may, signal) {
  const question = questionBox("Question", "Ask for a fact, a count, or a table of every case");
  const drafts = { question: draft("question"), code: draft("program"), mode: draft("mode") };
  const program = editor(drafts.code.read() ?? "", { placeholder: EXAMPLE });
  const inputs = {
    question: drafts.question.keep(question),
    code: drafts.code.keep(program.input),
  };
  const [box, send, about] = [h("div"), submit(), h("div")];
  const sources = sourcesPicker(collections, may, (chosen) =>
    fill(about, chosen && describe(chosen, signal)),
  );
  let mode;

  function onMode(chosen) {
    mode = chosen;
    drafts.mode.write(mode);
    fill(box, mode === "code" ? program.element : question);
    fill(send, mode === "code" ? [icon("play"), "Run"] : [icon("send"), "Ask"]);
    inputs[mode].focus();
  }

  question.value = drafts.question.read() ?? "";
  onMode(drafts.mode.read() ?? "question");
  const modes = switcher("What to send", { question: "Question", code: "Program" }, mode, onMode);

  async function start() {
    await startRun({ [mode]: inputs[mode].value, ...sources.chosen() });
    drafts[mode].clear();
    drafts.mode.clear();
  }

  return [form("composer", start, box, h("div.tools", sources.element, modes, send)), about];
}

export function noDocuments(title, collection) {
  const how = "Add files here, or with `sac ingest FOLDER` in a terminal.";
  const add = h(
    "a.button.plain",
    { href: documentsPlace(collection) },
    icon("upload"),
    "Add files",
  );
  return notice("calm", title, h("p", prose(how)), h("div.actions", add));
}

function describe({ name, documents, error }, signal) {
  if (error) return notice("bad", "This collection cannot be read", h("p", prose(error)));
  if (!documents) return noDocuments("This collection is empty", name);
  const card = h("div", waiting("Reading the collection"));
  async function ontoggle({ target }) {
    if (!target.open) return;
    const collection = await get(path`/v1/collections/${name}`, { signal });
    fill(card, listing("output", "The collection's card", collection.card));
  }
  return h(
    "details.about",
    { ontoggle },
    h("summary", icon("chevron"), `What is in ${name}`),
    card,
  );
}
