// A saved program's page: run it with its parameters, read it, edit it, and see its versions.

import { call, caller, get, path } from "../app/api.js";
import { HOME, among, go, programPlace, runPlace, startRun } from "../app/places.js";
import { draft } from "../app/session.js";
import { sourcesInWords, sourcesOf } from "../ask/sources.js";
import { editor, lineOf, python } from "../ui/code.js";
import {
  button,
  confirmDialog,
  facts,
  field,
  form,
  submit,
  toast,
  waiting,
} from "../ui/controls.js";
import { download, fill, h } from "../ui/dom.js";
import { ago } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const HIDDEN = "It was saved in a wider scope than your key's, so you can run it but not read it.";

export async function programPage(
  view,
  { name, query: { collection, collections, version }, signal },
) {
  fill(view, h("div.page", waiting("Opening the program")));
  const query = { collection, collections, version };
  const [program, may] = await Promise.all([
    get(path`/v1/programs/${name}`, { query, signal }),
    caller(),
  ]);
  const heading = h("h1", { tabindex: -1 }, program.name);
  const cost = program.costs_tokens ? "each run costs tokens" : "runs for no tokens";
  fill(
    view,
    h(
      "div.page.program",
      h(
        "header",
        heading,
        program.question && h("p.lead", program.question),
        facts(sourcesInWords(program), `version ${program.version}`, cost),
      ),
      runner(program, may),
      program.code === null ? h("p.hint", HIDDEN) : source(program),
      versions(program),
    ),
  );
  document.title = `${program.name} · Search as Code`;
  heading.focus();
}

function runner({ name, collections, version, code, params: defaults }, may) {
  const web = h("input", { type: "checkbox", checked: /\bweb_(search|fetch)\b/.test(code) });
  const spelt = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const inputs = Object.entries(defaults).map(([name, value]) =>
    h("input", { name, value: value === null ? "" : spelt(value) }),
  );

  function start() {
    const changed = inputs.filter((input) => input.value !== input.defaultValue);
    const entries = changed.map(({ name, value }) => [name, parsed(value, defaults[name])]);
    return startRun({
      program: name,
      ...sourcesOf({ collections, web: may.web && web.checked }),
      version,
      params: Object.fromEntries(entries),
    });
  }

  const hint = "The rows are compared with the last good run that had the same parameters.";
  return form(
    "card.stack",
    start,
    inputs.length > 0 &&
      h(
        "div.params",
        inputs.map((input) => field(input.name, input)),
      ),
    may.web && h("label.check", web, "Let it reach the web"),
    h("div.tools", h("span.hint", hint), submit(icon("play"), "Run and compare")),
  );
}

/** JSON where it is that and the default is not text; otherwise as typed. */
function parsed(text, fallback) {
  if (typeof fallback === "string" && !text.startsWith("[")) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function source({ name, collections, code, version }) {
  const route = path`/v1/programs/${name}`;
  const body = h("div.code", python(code));
  const typed = draft(`${collections} ${name} ${version}`);
  const edit = button("quiet", [icon("edit"), "Edit"], startEditing);

  function startEditing() {
    const { element, input, mark } = editor(typed.read() ?? code);
    async function save() {
      try {
        const { program } = await call("PUT", route, {
          body: {
            code: input.value,
            ...(collections.length ? { collections } : { collection: "" }),
          },
        });
        toast(`Saved as version ${program.version}.`);
      } catch (error) {
        mark(lineOf(error.message));
        throw error;
      }
      typed.clear();
      go(programPlace(name, collections));
    }
    const discard = button("quiet", "Discard", () => {
      typed.clear();
      fill(body, python(code));
      edit.focus();
    });
    fill(body, form("editing", save, element, h("div.tools", discard, submit("Save a version"))));
    typed.keep(input).focus();
  }

  const remove = () =>
    confirmDialog(
      `Delete ${name}?`,
      "Its versions and baselines go with it, for good. Its runs stay.",
      "Delete",
      () => call("DELETE", route, { query: among(collections) }).then(() => go(HOME)),
    );
  if (typed.read()) startEditing();
  const tools = h(
    "div.tools",
    h("h2.label", "Program"),
    edit,
    button("quiet", [icon("download"), "Download"], () => download(`${name}.py`, [code])),
    button("quiet", "Delete", remove),
  );
  return h("section", tools, h("div.step", body));
}

function versions({ name, collections, version: shown, versions }) {
  const entry = ({ version, how, saved, run }) => {
    const link = {
      href: programPlace(name, collections, version),
      "aria-current": version === shown,
    };
    const from = run && h("a", { href: runPlace(run) }, "from this run");
    return facts(h("a", link, `Version ${version}`), `${how} ${ago(saved)}`, from);
  };
  return h("section.versions", h("h2.label", "Versions"), versions.toReversed().map(entry));
}
