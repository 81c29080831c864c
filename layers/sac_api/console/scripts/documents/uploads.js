// Sends files and waits until each has been read. It goes on while other pages are shown.

import { call, get, path, pause, post } from "../app/api.js";
import { heldKey } from "../app/session.js";

const PART_BYTES = 3_000_000; // with a gateway's base64, under Lambda's 6 MB
const AT_ONCE = 3;
const ATTEMPTS = 4;
const HIDDEN = /(^|\/)(\.|~\$|__MACOSX\/|(Thumbs\.db|desktop\.ini)$)/;

/** Each is { collection, path, file, options, status, sent, documents, error, notes }. */
export const uploads = [];
/** Dispatches `change`, and `read` when the collection has new documents. */
export const uploading = new EventTarget();
let workers = 0;

export const isUnderWay = ({ status }) => ["queued", "sending", "indexing"].includes(status);

export function upload(collection, picked) {
  const byPath = (a, b) => a.path.localeCompare(b.path, undefined, { numeric: true });
  // The same path chosen again takes the place of its earlier outcome.
  const paths = new Set(picked.map(({ path }) => path.normalize()));
  dismiss((each) => each.collection === collection && paths.has(each.path));
  for (const { path, file, options } of picked.toSorted(byPath)) {
    const one = {
      collection,
      path: path.normalize(),
      file,
      options,
      key: heldKey(),
      status: "queued",
      sent: 0,
    };
    if (HIDDEN.test(path)) Object.assign(one, { status: "skipped", error: "It is a hidden file." });
    else if (!file)
      Object.assign(one, { status: "failed", error: "The browser could not open it." });
    uploads.push(one);
  }
  changed();
  for (let n = workers; n < AT_ONCE; n++) work();
}

/** Forgets those that pass `test`, unless they have begun and not ended. */
export function dismiss(test) {
  const hasBegun = (each) => isUnderWay(each) && each.status !== "queued";
  const kept = uploads.filter((each) => hasBegun(each) || !test(each));
  uploads.length = 0;
  for (const each of kept) uploads.push(each);
  changed();
}

const changed = () => uploading.dispatchEvent(new Event("change"));

async function work() {
  workers++;
  for (let next; (next = uploads.find(({ status }) => status === "queued"));) {
    next.status = "sending";
    // Files that were chosen under one key are never sent under another.
    if (next.key !== heldKey()) dismiss(({ key }) => key === next.key);
    try {
      const { status, documents, error, notes } = await sendFile(next);
      if (hasEnded({ status })) Object.assign(next, { status, documents, error, notes });
    } catch (error) {
      Object.assign(next, { status: "failed", error: error.message });
    }
    changed();
    if (next.documents) uploading.dispatchEvent(new Event("read"));
  }
  workers--;
}

const hasEnded = ({ status }) => status === "done" || status === "failed";

/** Gives the upload's last state, or the one in which it was when the user stopped it. */
async function sendFile(one) {
  const { collection, file, key } = one;
  const start = path`/v1/collections/${collection}/uploads`;
  let state = await patiently(() =>
    post(start, { file: one.path, size: file.size, ...one.options }, { key }),
  );
  const route = `${start}/${state.id}`;
  for (
    let offset = 0;
    isUnderWay(one) && state.status === "waiting" && offset <= Math.max(0, file.size - 1);
    offset += PART_BYTES
  ) {
    const [body, more] = [file.slice(offset, offset + PART_BYTES), offset + PART_BYTES < file.size];
    state = await patiently(() => call("PUT", route, { query: { offset, more }, body, key }));
    one.sent = (offset + body.size) / file.size;
    changed();
  }
  if (isUnderWay(one)) one.status = "indexing";
  changed();
  for (let wait = 50; isUnderWay(one) && !hasEnded(state); wait = Math.min(wait * 1.5, 1500)) {
    await pause(wait);
    state = await patiently(() => get(route, { key }));
  }
  return state;
}

async function patiently(request) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await request();
    } catch (error) {
      if (!error.passing || attempt === ATTEMPTS) throw error;
      await pause(500 * 2 ** attempt);
    }
  }
}

addEventListener("beforeunload", (event) => uploads.some(isUnderWay) && event.preventDefault());
