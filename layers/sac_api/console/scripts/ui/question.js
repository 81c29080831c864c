// The box in which a question is typed.

import { h } from "./dom.js";

/** Enter submits its form, and Shift+Enter starts a line. */
export function questionBox(label, placeholder) {
  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (box.value.trim()) box.form.requestSubmit();
  }
  const attributes = { "aria-label": label, placeholder, rows: 1, required: true, onkeydown };
  const box = h("textarea.question", attributes);
  return box;
}
