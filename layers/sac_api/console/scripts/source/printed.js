// A page of an uploaded PDF as it is printed, drawn by the server, with the quotes marked.

import { post } from "../app/api.js";
import { button, waiting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";

const UNMARKED = "The quote is on this page, but could not be marked on its picture.";

export const isPrintable = ({ id, uploaded_file: file }) =>
  /\.pdf$/i.test(file) && /^upload:[^#]+$/.test(id);

/** Draws into `element`. `show(n)` turns to the page of the nth of `spans`. */
export function printed(element, { id }, spans, { above, route, signal }) {
  let asked = 0;

  async function turn(wanted, current = 0) {
    const mine = ++asked;
    const ordered = [...spans.slice(current), ...spans.slice(0, current)];
    const picture = await post(route, { source: id, spans: ordered, page: wanted }, { signal });
    if (mine !== asked) return;
    const { page, pages: last, image, width, height, boxes } = picture;
    const hadFocus = element.contains(document.activeElement);
    const way = (label, to) =>
      button("quiet", label, () => turn(to), { disabled: to < 1 || to > last });
    const attributes = {
      src: `data:image/webp;base64,${image}`,
      alt: `Page ${page}`,
      width,
      height,
    };
    const sheet = h("div.printed", h("img", attributes), boxes.map(box));
    fill(
      element,
      h(
        "div.pager",
        way("Previous", page - 1),
        h("span.hint", `Page ${page} of ${last}`),
        way("Next", page + 1),
      ),
      above,
      !wanted && spans.length > 0 && !boxes.length && h("p.hint", UNMARKED),
      sheet,
    );
    const top = (each) => each.getBoundingClientRect().top;
    element.scrollTop = 0;
    if (boxes.length)
      element.scrollTop = top(sheet.children[1]) - top(element) - element.clientHeight / 3;
    if (hadFocus) element.focus();
  }

  if (!element.querySelector(".printed")) fill(element, waiting("Drawing the page"));
  return { show: (n) => turn(undefined, n) };
}

function box(shares) {
  const [left, top, width, height] = shares.map((share) => `${share * 100}%`);
  const mark = h("mark");
  Object.assign(mark.style, { left, top, width, height });
  return mark;
}
