// Asks for a key, or trades the link of `sac serve` for one, and keeps it once it is accepted.

import { field, form, notice, prose, submit, waiting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { call, get, path, post } from "./api.js";
import { HOME, go } from "./places.js";
import { heldKey, holdKey, recall, signOutEverywhere } from "./session.js";

const UNKNOWN = "That key is not known, or has expired or been revoked. Check it, or make another.";
const WHERE =
  "`sac serve` prints a link that signs you in, and a key. On a shared server, ask whoever runs it.";

export async function signInByLink(view, { name: code }) {
  fill(view, h("div.page", waiting("Signing in")));
  history.replaceState(null, "", HOME);
  try {
    // A browser that is signed in needs no second key.
    if (!(heldKey() && (await isAccepted(heldKey())))) {
      const { key, id } = await post("/signin", { code }, { key: "none" });
      holdKey(key, { lasting: true, id });
    }
    go(HOME);
  } catch (error) {
    const problem = notice("warn", "The link did not sign you in", h("p", prose(error.message)));
    signInPage(view, { problem });
  }
}

export function signInPage(view, { problem }) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const lasting = h("input", { type: "checkbox" });

  async function signIn() {
    // The whole line that `sac serve` prints will do.
    const key = input.value.replace(/^.*SAC_API_KEY=/, "").trim();
    if (!(/^[ -~]+$/.test(key) && (await isAccepted(key)))) throw new Error(UNKNOWN);
    holdKey(key, { lasting: lasting.checked });
    go();
  }

  const card = form(
    "card.stack",
    signIn,
    field("API key", input),
    h("p.hint", prose(WHERE)),
    h("label.check", lasting, "Stay signed in on this browser"),
    submit("Sign in"),
  );
  const lead = "Ask your documents a question. Get the answer, its rows and their evidence.";
  fill(view, h("div.page.signin", h("h1", "Sign in"), h("p.lead", lead), problem, card));
  input.focus();
}

/** A key that the link made is of no use to anyone else, so it is revoked. */
export async function signOut() {
  const [key, id] = [heldKey(), recall("key id")];
  signOutEverywhere();
  go();
  if (!id) return;
  await call("DELETE", path`/v1/keys/${id}`, { key }).catch((error) => {
    if (error.status === 401) return;
    throw new Error(
      `Signed out, but the key was not revoked: \`sac keys revoke ${id}\` does that.`,
    );
  });
}

async function isAccepted(key) {
  try {
    return Boolean(await get("/v1/caller", { key }));
  } catch (error) {
    if (error.status === 401) return false;
    throw error;
  }
}
