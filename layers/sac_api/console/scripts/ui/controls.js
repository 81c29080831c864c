// Buttons, forms, dialogs and notices, with waiting and failure handled in one place.

import { fill, h } from "./dom.js";
import { capitalised } from "./format.js";
import { icon } from "./icons.js";

let toastTimer;

/** A passing remark. An error stays until it is dismissed. */
export function toast(message, { error = false } = {}) {
  const place = document.getElementById("toast");
  const dismiss = () => fill(place);
  clearTimeout(toastTimer);
  if (!error) toastTimer = setTimeout(dismiss, 3000);
  fill(
    place,
    h("div", h("span", prose(message)), error && iconButton("close", "Dismiss", dismiss)),
  );
}

export function announce(message) {
  document.getElementById("announcer").textContent = message;
}

/** A message, with what is in backticks set as code. */
export const prose = (text) =>
  text.split(/`([^`\n]+)`/).map((part, n) => (n % 2 ? h("code", part) : part));

/** Do one thing at a time. The control is not disabled meanwhile, which would drop the focus. */
async function busy(control, action, onError) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await action();
  } catch (error) {
    if (error.name !== "AbortError") onError(error.message);
  } finally {
    control.removeAttribute("aria-busy");
  }
}

export function button(kind, label, action, attributes = {}) {
  const onclick = () => busy(element, action, (message) => toast(message, { error: true }));
  const element = h(`button.${kind}`, { type: "button", onclick, ...attributes }, label);
  return element;
}

export const iconButton = (name, label, action) =>
  button("icon", icon(name), action, { "aria-label": label, title: label });

export const submit = (...label) => h("button.primary", { type: "submit" }, label);

/** A form that shows, at its foot, why `action` failed; or in a toast, if it has been closed. */
export function form(kind, action, ...children) {
  const problem = h("p.problem", { role: "alert" });
  function onsubmit(event) {
    event.preventDefault();
    fill(problem);
    busy(element, action, (message) => {
      if (element.isConnected) fill(problem, prose(message));
      else toast(message, { error: true });
    });
  }
  const element = h(`form.${kind}`, { onsubmit }, children, problem);
  return element;
}

export const field = (label, input) => h("label.field", h("span", label), input);

/** Buttons of which one is pressed. `choices` maps each value to its label. */
export function switcher(label, choices, chosen, onChoose) {
  const buttons = Object.entries(choices).map(([value, text]) => {
    function onclick({ currentTarget }) {
      for (const each of buttons) each.setAttribute("aria-pressed", each === currentTarget);
      onChoose(value);
    }
    return h("button", { type: "button", "aria-pressed": value === chosen, onclick }, text);
  });
  return h("div.switcher", { role: "group", "aria-label": label }, buttons);
}

/** Opens a modal dialog. `content` is given the function that closes it. */
export function dialog(title, content) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  const close = () => element.close();
  document.body.append(fill(element, h("h2", title), content(close)));
  element.showModal();
}

/** Asks before something that cannot be undone. */
export const confirmDialog = (title, consequence, verb, action) =>
  dialog(title, (close) =>
    form(
      "stack",
      async () => (await action(), close()),
      h("p.hint", consequence),
      h("div.tools", button("quiet", "Keep it", close), submit(verb)),
    ),
  );

/** Calls `action` once typing has stopped. Its signal aborts if there is more. */
export function searchBox(label, signal, action) {
  let typing;
  async function oninput() {
    typing?.abort();
    typing = new AbortController();
    const either = AbortSignal.any([signal, typing.signal]);
    await new Promise((resolve) => setTimeout(resolve, 200));
    if (!either.aborted) await action(input.value.trim(), either);
  }
  const input = h("input", { type: "search", "aria-label": label, placeholder: label, oninput });
  return input;
}

export const select = (attributes, choices, chosen) =>
  h(
    "select",
    attributes,
    Object.entries(choices).map(([value, text]) =>
      h("option", { value, selected: value === chosen }, text),
    ),
  );

export const notice = (tone, title, ...children) =>
  h(`div.notice.${tone}`, h("strong", title), children);

export const waiting = (text) => h("p.waiting", h("span.spinner"), text);

/** Its words change while its spinner goes on turning. With none, it is empty. */
export function progressLine() {
  const [element, words] = [h("div"), h("span")];
  function say(text) {
    words.textContent = text;
    if (!text || !element.firstChild) fill(element, text && waiting(words));
  }
  return { element, say };
}

export const facts = (...items) =>
  h(
    "ul.facts",
    items.flat().map((each) => each && h("li", each)),
  );

export const status = (name) => h(`span.status.${name}`, capitalised(name));
