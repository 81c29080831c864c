// A button that opens a list of actions.

import { button } from "./controls.js";
import { h } from "./dom.js";

/** `actions` maps each label to what it does. */
export function menu(opener, actions, note) {
  function close() {
    element.open = false;
    opener.focus();
  }

  function onkeydown(event) {
    if (event.key !== "Escape" || !element.open) return;
    event.stopPropagation();
    close();
  }

  const items = Object.entries(actions).map(([label, action]) =>
    button("quiet", label, async () => (await action(), close())),
  );
  // Safari gives a button no focus on a click, and would close the menu before the click ended.
  const onmousedown = (event) => event.preventDefault();
  const list = h("div", { onmousedown }, items, note && h("p.hint", note));
  const onfocusout = ({ relatedTarget }) =>
    element.contains(relatedTarget) || (element.open = false);
  const element = h("details.menu", { onkeydown, onfocusout }, opener, list);
  return element;
}
