// The bar, and which page is shown.

import { HOME, documentsPlace, go, here, newReviewPlace } from "./app/places.js";
import { forget, forgetKey, heldKey, recall, remember } from "./app/session.js";
import { signInByLink, signInPage, signOut } from "./app/signin.js";
import { homePage } from "./ask/home.js";
import { documentsPage } from "./documents/page.js";
import { programPage } from "./programs/page.js";
import { reviewPage } from "./review/page.js";
import { runPage } from "./run/page.js";
import { button, iconButton, notice, prose, toast } from "./ui/controls.js";
import { fill, h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";

const PAGES = new Map([
  ["runs", runPage],
  ["programs", programPage],
  ["review", reviewPage],
  ["documents", documentsPage],
]);
const PARTS = { Ask: HOME, Review: newReviewPlace(), Documents: documentsPlace() };
const view = document.getElementById("view");
let leaving = new AbortController();
let shownWith; // the key

/** A page draws into `view`. Its `signal` stops its requests when the user goes elsewhere. */
async function show(problem) {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const place = here();
  shownWith = heldKey();
  const page = shownWith ? (PAGES.get(place.kind) ?? homePage) : signInPage;
  for (const open of document.querySelectorAll("dialog")) open.close();
  document.title = "Search as Code";
  drawBar(page);
  scrollTo(0, 0);
  try {
    await (place.kind === "signin" ? signInByLink : page)(fill(view), {
      ...place,
      signal,
      problem,
    });
  } catch (error) {
    if (!signal.aborted) fill(view, failure(error));
  }
}

function failure(error) {
  const again = button("plain", "Try again", go);
  const ways = h("div.actions", again, h("a.button.quiet", { href: HOME }, "Back to the start"));
  const problem = h("p", { role: "alert" }, prose(error.message));
  return h("div.page", notice("bad", "This page could not be opened", problem, ways));
}

function drawBar(page) {
  const signedIn = page !== signInPage;
  const links = Object.entries(PARTS).map(([name, href]) => {
    const isHere = href === HOME ? page === homePage : href.startsWith(`#/${here().kind || "/"}`);
    return h("a", { href, "aria-current": isHere ? "page" : null }, name);
  });
  const isOfRun = page === runPage || page === programPage;
  fill(
    document.getElementById("bar"),
    h(
      "a.brand",
      { href: HOME, "aria-label": "Search as Code" },
      icon("brand"),
      h("span", "Search as Code"),
    ),
    h("nav", { "aria-label": "Parts of the console" }, signedIn && links),
    isOfRun && h("a.button.quiet.new", { href: HOME }, icon("plus"), "New"),
    iconButton("theme", "Switch between light and dark", switchTheme),
    signedIn && button("quiet", "Sign out", signOut),
  );
}

/** A choice that agrees with the system is forgotten, so that the console follows it again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (recall("theme") ?? system) === "dark" ? "light" : "dark";
  if (next === system) forget("theme");
  else remember("theme", next);
  applyTheme();
}

function applyTheme() {
  document.documentElement.style.colorScheme = recall("theme") ?? "";
}

addEventListener("hashchange", () => show());
addEventListener("refused", () => {
  if (!heldKey()) return;
  forgetKey();
  show(notice("warn", "Your key is no longer accepted", h("p", "Sign in with another.")));
});
// Another tab has signed in or out, now or while this one was in the browser's history.
for (const kind of ["storage", "pageshow"]) {
  addEventListener(kind, () => heldKey() !== shownWith && show());
}
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name === "AbortError") event.preventDefault();
  else toast(event.reason?.message ?? "Something failed. Reload the page.", { error: true });
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
  if (event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  const boxes = [...view.querySelectorAll("input[type=search], textarea.question")];
  boxes.find((box) => box.offsetParent)?.focus();
});
// A file that is dropped where nothing takes it would replace the console.
for (const kind of ["dragover", "drop"]) {
  addEventListener(
    kind,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}
applyTheme();
show();
