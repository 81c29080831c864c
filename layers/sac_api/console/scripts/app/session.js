// What the browser remembers: the key, drafts, the theme and the last collection.

// Behind a gateway the page is at /STAGE or /STAGE/, and so is the API.
export const ROOT = location.origin + location.pathname.replace(/\/+$/, "");

const STORAGES = ["sessionStorage", "localStorage"];
const held = new Map(); // for a browser that refuses storage

function inStorage(kind, use, otherwise = () => null) {
  try {
    return use(window[kind]);
  } catch {
    return otherwise();
  }
}

export function recall(name) {
  const read = (storage) => storage.getItem(`${ROOT} ${name}`);
  return held.get(name) ?? inStorage("sessionStorage", read) ?? inStorage("localStorage", read);
}

export function remember(name, value, { lasting = true } = {}) {
  const write = (storage) => storage.setItem(`${ROOT} ${name}`, value);
  held.delete(name);
  inStorage(lasting ? "localStorage" : "sessionStorage", write, () => held.set(name, value));
}

export function forget(name) {
  held.delete(name);
  for (const kind of STORAGES) inStorage(kind, (storage) => storage.removeItem(`${ROOT} ${name}`));
}

// A key counts only until the next sign-out, in whichever tab, even if this one is asleep then.
const lastSignOut = () => recall("signed out") ?? "";

export function heldKey() {
  if ((recall("key since") ?? "") !== lastSignOut()) forgetUser();
  return recall("key");
}

/** `id` is given for a key that was made for this browser alone. */
export function holdKey(key, { lasting, id }) {
  forgetKey();
  remember("key since", lastSignOut(), { lasting });
  remember("key", key, { lasting });
  if (id) remember("key id", id, { lasting });
}

export function forgetKey() {
  for (const name of ["key", "key since", "key id"]) forget(name);
}

export function signOutEverywhere() {
  remember("signed out", new Date().toISOString());
  forgetUser();
}

function forgetUser() {
  forgetKey();
  forget("drafts");
}

const drafts = () => JSON.parse(recall("drafts") ?? "{}");

/** What was typed and not sent. It lasts as long as the tab. */
export function draft(name) {
  const write = (value) =>
    remember("drafts", JSON.stringify({ ...drafts(), [name]: value }), { lasting: false });
  function keep(input) {
    input.addEventListener("input", () => write(input.value || undefined));
    return input;
  }
  return { read: () => drafts()[name], write, keep, clear: () => write(undefined) };
}
