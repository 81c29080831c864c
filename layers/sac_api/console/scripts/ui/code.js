// Python and patches in colour, and an editor.

import { fill, h } from "./dom.js";

const KEYWORDS =
  "and as assert async await break class continue def del elif else except finally for from " +
  "global if import in is lambda nonlocal not or pass raise return try while with yield";
const TOKEN = new RegExp(
  [
    /(?<comment>#.*)/,
    /(?<string>(?:\b[rbf]{1,2})?(?:"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'))/,
    /(?<constant>\b(?:\d[\w.]*|True|False|None)\b)/,
    new RegExp(`(?<keyword>\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b)`),
    /(?<call>(?<![.\w])\w+(?=\())/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/** An element for each line, which the style sheet numbers. `faulty` is a line's number. */
function coloured(code, faulty) {
  const lines = [[]];
  function add(text, kind) {
    text.split("\n").forEach((part, n) => {
      if (n) lines.push([]);
      lines.at(-1).push(kind && part ? h(`span.${kind}`, part) : part);
    });
  }
  let end = 0;
  for (const match of code.matchAll(TOKEN)) {
    add(code.slice(end, match.index));
    add(
      match[0],
      Object.keys(match.groups).find((name) => match.groups[name]),
    );
    end = match.index + match[0].length;
  }
  add(code.slice(end));
  return lines.map((parts, n) =>
    h(n + 1 === faulty ? "span.line.faulty" : "span.line", parts, "\n"),
  );
}

/** The innermost line of its own program that an error names. */
export const lineOf = (error) =>
  Number([...(error ?? "").matchAll(/(?<!an earlier step, )\bline (\d+):/g)].at(-1)?.[1]);

/** Text that may scroll, and so can take the focus. */
export const listing = (kind, label, content) =>
  h(`pre.${kind}`, { tabindex: 0, role: "group", "aria-label": label }, content);

export const python = (code, faulty) =>
  listing("python", "Program", coloured(code.trimEnd(), faulty));

export function patch(text) {
  const kinds = { "+": "span.added", "-": "span.removed", "@": "span.comment" };
  const lines = text.split("\n").map((line) => h(kinds[line[0]] ?? "span", `${line}\n`));
  return listing("python.patch", "Changes to the program", lines);
}

/** A transparent text area over the coloured text. Tab is left to move the focus. */
export function editor(code, { placeholder, faulty } = {}) {
  const shown = h("pre", { "aria-hidden": true });
  const mark = (line) => fill(shown, coloured(input.value, line));
  const oninput = () => mark();

  function onkeydown(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) return input.form.requestSubmit();
    const line = input.value.slice(0, input.selectionStart).split("\n").at(-1);
    const indent = line.match(/^\s*/)[0] + (line.endsWith(":") ? "    " : "");
    // Unlike `setRangeText`, this can be undone.
    document.execCommand("insertText", false, `\n${indent}`);
  }

  const typing = { spellcheck: "false", autocapitalize: "off", required: true, placeholder };
  const input = h("textarea", { "aria-label": "Program", oninput, onkeydown, ...typing });
  input.value = code;
  input.setSelectionRange(0, 0);
  mark(faulty);
  return { element: h("div.editor", shown, input), input, mark };
}
