// Makes elements. A string only ever becomes a text node, so no document can bring markup in.

/** h("a.quiet", { href }, "text", child). The attributes are optional, and `onclick` listens. */
export function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) {
      element.toggleAttribute(name, value);
    } else element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and whatever is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** A link that leaves the console, or null unless the address is one of the web. */
export function webLink(url, attributes, ...children) {
  if (!/^https?:\/\//i.test(url ?? "")) return null;
  return h("a", { ...attributes, href: url, target: "_blank", rel: "noreferrer" }, children);
}

/** Returns a function that redraws `element`, but only for new facts, so that focus stays put. */
export function redrawn(element, draw) {
  let last;
  return (...facts) => {
    const now = JSON.stringify(facts);
    if (now !== last) fill(element, draw(...facts));
    last = now;
  };
}

export function download(name, parts) {
  const href = URL.createObjectURL(new Blob(parts));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
