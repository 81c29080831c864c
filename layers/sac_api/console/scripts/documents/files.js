// How files fared: those that are being added now, and all that a collection was ever given.

import { call, pages, path } from "../app/api.js";
import { heldKey } from "../app/session.js";
import { button, confirmDialog, iconButton, prose } from "../ui/controls.js";
import { fill, h, redrawn } from "../ui/dom.js";
import { counted, number } from "../ui/format.js";
import { remark } from "./choices.js";
import { dismiss, isUnderWay, uploading, uploads } from "./uploads.js";

const LISTED = 200; // of one upload's files; problems come first
const SENT = "You stopped waiting. It was sent, so Files will say if it was read.";
const PROBLEMS_FIRST = ["sending", "indexing", "failed", "noted", "skipped", "done", "queued"];

/** One file, with what was read of it, what was left out, and why. */
function fileLine(file, tool) {
  const { path, status, sent, documents, error, notes = [] } = file;
  const [tone, words] = {
    queued: ["", "Waiting"],
    waiting: ["", "Waiting"],
    sending: [".running", `Sending ${Math.round(sent * 100)}%`],
    indexing: [".running", "Reading"],
    skipped: ["", "Left out"],
    done: notes.length ? [".incomplete", "Read, with notes"] : [".completed", "Read"],
    failed: documents ? [".incomplete", "Partly read"] : [".failed", "Not read"],
  }[status];
  return h(
    "li",
    h(
      "div",
      h("span.name", path),
      [error, ...notes].map((line) => line && remark(line, file)),
    ),
    documents > 1 && h("span.hint", counted(documents, "document")),
    h(`span.status${tone}`, words),
    tool,
  );
}

export function uploadProgress(collection, signal) {
  const [words, tool, list] = [h("strong", { role: "status" }), h("div"), h("ul.files")];
  const bar = h("progress", { "aria-label": "Files added" });
  const element = h(
    "section.card.uploads",
    { "aria-label": "Added files" },
    h("header", words, tool),
    bar,
    list,
  );
  const isMine = (each) => each.collection === collection && each.key === heldKey();
  const drawTool = redrawn(tool, (isBusy) =>
    isBusy ? button("quiet", "Stop", stop) : iconButton("close", "Dismiss", () => dismiss(isMine)),
  );
  let frame;

  function stop() {
    for (const each of uploads.filter((each) => isMine(each) && isUnderWay(each))) {
      const error = each.status === "indexing" ? SENT : "You stopped the upload.";
      Object.assign(each, { status: "skipped", error });
    }
    draw();
  }

  function draw() {
    const mine = uploads.filter(isMine);
    const left = mine.filter(isUnderWay).length;
    const kind = ({ status, notes }) => (status === "done" && notes.length ? "noted" : status);
    const listed = PROBLEMS_FIRST.flatMap((name) => mine.filter((each) => kind(each) === name));
    const rest = listed.length - LISTED;
    element.hidden = !mine.length;
    Object.assign(bar, { hidden: !left, max: mine.length || 1, value: mine.length - left });
    fill(
      words,
      left
        ? `Adding files: ${number(mine.length - left)} of ${number(mine.length)}. Keep this tab open.`
        : tally(mine),
    );
    fill(
      list,
      listed.slice(0, LISTED).map((each) => fileLine(each)),
      rest > 0 && h("li.hint", `And ${number(rest)} more.`),
    );
    drawTool(left > 0);
  }

  const drawSoon = () => (cancelAnimationFrame(frame), (frame = requestAnimationFrame(draw)));
  uploading.addEventListener("change", drawSoon, { signal });
  list.tabIndex = 0;
  draw();
  return element;
}

function tally(files) {
  const count = (words, test) => {
    const n = files.filter(test).length;
    return n && `${number(n)} ${words}`;
  };
  const parts = [
    count("read", ({ status }) => status === "done"),
    count("partly read", ({ status, documents }) => status === "failed" && documents),
    count("not read", ({ status, documents }) => status === "failed" && !documents),
    count("left out", ({ status }) => status === "skipped"),
  ];
  return `${counted(files.length, "file")}: ${parts.filter(Boolean).join(", ")}`;
}

export async function fileList(collection, signal, onRemove) {
  const route = path`/v1/collections/${collection}/files`;
  const files = [];
  for await (const page of pages(route, { signal })) files.push(...page.files);
  const hasProblem = ({ error, notes }) => Boolean(error || notes.length);
  files.sort(
    (a, b) =>
      hasProblem(b) - hasProblem(a) || a.file.localeCompare(b.file, undefined, { numeric: true }),
  );

  function line(each) {
    const file = each.file.replace("upload:///", "");
    const consequence = "Its documents, its original and the verdicts on it are deleted for good.";
    const remove = () => call("DELETE", route, { query: { file } }).then(onRemove);
    const ask = () => confirmDialog(`Remove ${file}?`, consequence, "Remove", remove);
    // A file of the drop folder is removed there.
    return fileLine(
      { ...each, path: file, file: null },
      file !== each.file && iconButton("trash", `Remove ${file}`, ask),
    );
  }

  const none = "No file has been added here. Those of `sac ingest` are not listed.";
  return files.length ? h("ul.files", files.map(line)) : h("p.hint", prose(none));
}
