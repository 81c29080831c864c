// Saves a run's program, which the server confirms by replaying it.

import { call, follow, path } from "../app/api.js";
import { programPlace } from "../app/places.js";
import { patch } from "../ui/code.js";
import { button, dialog, field, form, submit, toast, waiting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";

const ABOUT =
  "The steps that matter become one program, which is replayed to check that it gives the same " +
  "rows. A name that is in use gets a new version.";

export function saveDialog(run, name = "", onSaved) {
  dialog("Save this program", (close) => {
    const input = h("input", { required: true, value: name, placeholder: "weekly-report" });
    const [content, progress] = [h("div"), h("div")];

    async function save() {
      fill(progress, waiting("Replaying the program"));
      const saved = await confirmed(input.value.trim(), run).finally(() => fill(progress));
      onSaved?.();
      if (!content.isConnected) return toast(`Saved ${saved.program.name}.`);
      fill(content, receipt(saved, close)).querySelector("a").focus();
    }

    const tools = h("div.tools", button("quiet", "Close", close), submit("Save"));
    const naming = field("Name", input);
    return fill(content, form("stack", save, h("p.hint", ABOUT), naming, progress, tools));
  });
}

/** A replay may outlast a request, and more than one may be needed. */
async function confirmed(name, run) {
  for (let replay; ;) {
    const saved = await call("PUT", path`/v1/programs/${name}`, { body: { run, replay } });
    if (saved.program) return saved;
    for await (const state of follow(saved.replay, {})) replay = state.id;
  }
}

function receipt({ program: { name, collections, version }, notes, patch: changes }, close) {
  const open = h("a.button.primary", { href: programPlace(name, collections) }, "Open the program");
  return h(
    "div.stack",
    h("p", { role: "status" }, `Saved ${name}, version ${version}, confirmed by replay.`),
    notes.map((note) => h("p.hint", note)),
    changes && patch(changes),
    h("div.tools", button("quiet", "Close", close), open),
  );
}
