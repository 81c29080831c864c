// What a run sent to the web, and which pages it could not get.

import { pages, path } from "../app/api.js";
import { prose } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { icon } from "../ui/icons.js";

export function webAccount({ id, usage, findings: { unfetched } }, signal) {
  const list = h("ul.files");
  const line = ({ query, url, result, error }) =>
    h(
      "li",
      h("div", h("span", query ? `“${query}”` : url), error && h("p.hint", error)),
      h("span.hint", result),
    );

  async function ontoggle() {
    try {
      for await (const { requests } of pages(path`/v1/runs/${id}/web`, { signal }))
        list.append(...requests.map(line));
    } catch (error) {
      list.append(h("li.problem", prose(error.message)));
    }
  }

  const sent = `${counted(usage.web_searches, "search", "searches")} and ${counted(usage.web_fetches, "page")}`;
  const lost = unfetched && `. ${counted(unfetched.count, "page")} could not be had`;
  const element = h(
    "details.about.web",
    h("summary", icon("chevron"), `Asked of the web: ${sent}`, lost),
    list,
  );
  element.addEventListener("toggle", ontoggle, { once: true });
  return element;
}
