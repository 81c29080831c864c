// A button that opens a list of actions or choices.

import { button } from "./controls.js";
import { h } from "./dom.js";

/** `actions` maps each label to what it does. */
export function menu(opener, actions, note) {
  const items = Object.entries(actions).map(([label, action]) =>
    button("quiet", label, async () => (await action(), (element.open = false), opener.focus())),
  );
  const element = popup(opener, [items, note && h("p.hint", note)]);
  return element;
}

/** It closes on Escape, or when the focus leaves it. */
export function popup(opener, content) {
  function onkeydown(event) {
    if (event.key !== "Escape" || !element.open) return;
    event.stopPropagation();
    element.open = false;
    opener.focus();
  }

  // Safari gives a button no focus on a click, and would close the list before the click ended.
  const list = h("div", { onmousedown: (event) => event.preventDefault() }, content);
  const onfocusout = ({ relatedTarget }) =>
    element.contains(relatedTarget) || (element.open = false);
  const element = h("details.menu", { onkeydown, onfocusout }, opener, list);
  return element;
}
