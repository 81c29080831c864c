// Files that are chosen or dropped, each as { path, file }. A path starts at the chosen folder.

import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";

/** A button that opens the system's dialog for files, or for a folder. */
export function pickButton(kind, label, { folder }, onPick) {
  function onchange() {
    onPick([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
    input.value = "";
  }
  const input = h("input", {
    type: "file",
    multiple: true,
    webkitdirectory: folder,
    hidden: true,
    onchange,
  });
  return [button(kind, label, () => input.click()), input];
}

/** Makes `element` take dropped files and folders. It has the class `dropping` meanwhile. */
export function takeDrops(element, onPick) {
  const mark = (isOver) => element.classList.toggle("dropping", isOver);
  element.addEventListener("dragover", ({ dataTransfer }) =>
    mark(dataTransfer.types.includes("Files")),
  );
  element.addEventListener("dragleave", ({ relatedTarget }) =>
    mark(element.contains(relatedTarget)),
  );
  element.addEventListener("drop", async ({ dataTransfer }) => {
    mark(false);
    // The items can be read only during the event.
    const items = [...dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? walk(entry) : [{ path: file.name, file }];
    });
    onPick((await Promise.all(found)).flat());
  });
}

/** What cannot be opened is given with no file, so that it is reported. */
async function walk(entry) {
  const path = entry.fullPath.slice(1);
  const answer = (ask) => new Promise(ask);
  try {
    if (entry.isFile) return [{ path, file: await answer((...then) => entry.file(...then)) }];
    const [reader, found] = [entry.createReader(), []];
    // A folder's entries come a hundred at a time.
    for (let some; (some = await answer((...then) => reader.readEntries(...then))).length;) {
      found.push(await Promise.all(some.map(walk)));
    }
    return found.flat(2);
  } catch {
    return [{ path }];
  }
}
