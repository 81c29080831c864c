// Why a run ended as it did, and what to do next.

import { get, path } from "../app/api.js";
import { among, startRun } from "../app/places.js";
import { sourcesOf } from "../ask/sources.js";
import { listing } from "../ui/code.js";
import { button, notice, prose } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { canResume, resumeDialog, withoutApiNames } from "./budget.js";

export function outcome(run, { mends, onSource, signal }) {
  if (run.findings.drift?.length) return drift(run, onSource);
  if (run.status !== "completed") return stopped(run, mends);
  if (mends) return repairNotice(run, mends, signal);
  if (run.row_count || run.citations.length) return null;
  if (!run.question)
    return !run.answer && h("p.hint", prose("No rows. `emit(rows)` makes a table."));
  const advice = "Check it before you rely on it, or ask again in other words.";
  return notice("calm", "This answer has no citations and no rows", h("p", advice));
}

function repairNotice({ id, collections }, name, signal) {
  const place = h("div");
  const how = "Save program checks it against the old rows, and then adds it as a new version.";
  get(path`/v1/programs/${name}`, { query: among(collections), signal }).then(({ versions }) => {
    const saved = versions.findLast(({ run }) => run === id);
    if (saved) fill(place, notice("calm", `Saved as version ${saved.version} of ${name}`));
    else fill(place, notice("calm", `This repair of ${name} is not saved yet`, h("p", how)));
  });
  return place;
}

function stopped(run, mends) {
  const kept = run.row_count ? ` Its ${counted(run.row_count, "row")} so far can be read.` : "";
  if (run.status === "failed" && !run.question && run.steps.at(-1)?.error && !canResume(run)) {
    const advice = run.steps.at(-1).code ? "Edit it below, and run it again." : "Tell its owner.";
    return notice("bad", "The program raised an error", h("p", advice + kept));
  }
  const { question, previous } = run;
  const again = () => startRun({ question, previous, ...sourcesOf(run) }, { mends });
  return notice(
    { failed: "bad", incomplete: "warn", cancelled: "calm" }[run.status],
    run.status === "failed" ? "This run failed" : `This run is ${run.status}`,
    run.error && h("p", prose(withoutApiNames(run.error))),
    canResume(run) && h("p", `It can go on from where it stopped.${kept}`),
    h(
      "div.actions",
      canResume(run) && button("plain", "Resume", () => resumeDialog(run)),
      question && !mends && button("quiet", "Ask again", again),
    ),
  );
}

function drift(run, onSource) {
  const { id, program, version, params, findings, error } = run;
  const route = path`/v1/programs/${program}/repair`;
  const repair = () => startRun({ run: id }, { route, mends: program });
  const accept = () => startRun({ program, version, params, accept: id, ...sourcesOf(run) });
  const source = ({ message, example }) => [
    h("p", message),
    example.text && listing("output", "The start of an example", example.text),
    example.text &&
      button("link", `Open ${example.title || example.source}`, () => onSource(example.source)),
  ];
  const rest = (error ?? "").split("\n").filter((line) => !line.startsWith("Drift: "));
  return notice(
    "warn",
    "Drift: the program can no longer read everything",
    findings.drift.map(source),
    rest.length > 0 && h("p", rest.join("\n")),
    h(
      "p",
      `${run.web ? "Edit the program" : "Have the model repair it"} or, if these documents should give no rows, accept them.`,
    ),
    h(
      "div.actions",
      !run.web && button("plain", "Repair", repair),
      button("quiet", "Accept", accept),
    ),
  );
}
