"""HTML elements to Markdown. XML and reStructuredText come this way too."""

import re
from pathlib import PurePosixPath
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

from sac_ingest import limits
from sac_ingest.formats.pipes import pipe_table
from sac_sdk.errors import TooLarge

HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
# Links and emphasis become bare words, so that a quote reads as the page does.
_KEPT = [*HEADINGS, "[document]", "p", "br", "pre", "ul", "ol", "li", "sup", "del", "s", "q"]
_BLOCKS = [
    *("div", "article", "section", "main", "aside", "header", "footer", "blockquote", "address"),
    *("dl", "figure", "figcaption", "details", "summary", "hr", "center", "option"),
    *("caption", "tr", "td", "th"),
]
# In highlighted code these are most of the elements, and so most of the time, and say nothing.
_STYLING = re.compile(r'</?(?:code|em)(?: class="[\w -]*")?>')
_HIGHLIGHTING = re.compile(r'</?span(?: class="[\w -]*")?>')
_CODE = re.compile(r"(<pre\b[^<>]*>|</pre>)")
_STRUCK = re.compile(r"(?i)text-decoration(?:-line)?\s*:[^;{}]{0,80}line-through")
_CLASS = re.compile(r"\s*\w*\.([\w-]+)\s*")  # a selector such as .old-price or span.was
_STRUCK_CLASSES = {"line-through", "text-decoration-line-through", "strike", "strikethrough"}
_LABEL = re.compile(r"\w[^\n:]{0,58}(?:\w| \([^()\n:]{1,12}\))|\w")  # and no signature in code
_ICON_CLASS = re.compile(r"(?:fa|bi|mdi|icon|glyphicon)-(?!solid|regular|light|fw|lg|sm|\dx)(.+)")


def parse(html: str) -> BeautifulSoup:
    parts = _CODE.split(_STYLING.sub("", html))
    for at in range(2, len(parts), 2):
        if parts[at - 1] != "</pre>":
            parts[at] = _HIGHLIGHTING.sub("", parts[at])
    soup = BeautifulSoup("".join(parts), "lxml")
    level: list[Tag] = [soup]
    for _ in range(limits.NESTING):
        level = [child for tag in level for child in tag.contents if isinstance(child, Tag)]
    if level:
        raise TooLarge(f"Its elements are nested more than {limits.NESTING} deep.")
    for value in soup.find_all("dd") if "<dd" in html else []:
        if value.parent and value.parent.name == "dd":  # lxml nests those with no end tag
            value.parent.insert_after(value)
    if "strike" in html.lower() or "line-through" in html:
        _mark_struck(soup)
    return soup


def _mark_struck(soup: BeautifulSoup) -> None:
    """Puts <del> inside what a style strikes out. A style sheet in another file is not seen."""
    rules = (rule for style in soup.find_all("style") for rule in style.get_text().split("}"))
    classes = _STRUCK_CLASSES | {
        name[1]
        for rule in rules
        if _STRUCK.search(rule)
        for selector in rule.rpartition("{")[0].split(",")
        if (name := _CLASS.fullmatch(selector))
    }
    for tag in soup.find_all():
        styled = _STRUCK.search(str(tag.get("style", "")))
        if tag.name == "strike" or styled or classes & set(tag.get_attribute_list("class")):
            for text in tag.find_all(string=True):
                if text.strip() and not text.find_parent(["del", "s"]):
                    text.wrap(soup.new_tag("del"))


def to_markdown(root: Tag) -> str:
    converter = _Converter(
        convert=[*_KEPT, *_BLOCKS, "table", "dt", "dd"],
        heading_style=ATX,
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        wrap=True,
        wrap_width=None,
    )
    text: str = converter.convert_soup(root)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)(?<! ) +$", "", text.replace("\xa0", " ")))


def holds_data(table: Tag) -> bool:
    """False for a table that only lays out the page."""
    return (
        table.get("role") != "presentation"
        and len(table.find_all(["td", "th"], limit=2)) > 1
        and (
            any(cell.find_parent("table") is table for cell in table.find_all("th", limit=1))
            or not table.find(["table", "h1", "h2", "h3"])
        )
    )


class _Converter(MarkdownConverter):
    def get_conv_fn(self, tag_name: str) -> Any:
        inherited = super().get_conv_fn  # type: ignore[misc]
        return inherited("div" if tag_name in _BLOCKS else tag_name)

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """With a colon, so that `fields` takes it for the label of what follows."""
        if _LABEL.fullmatch(text.strip()) and _is_dd(el.find_next_sibling()):
            text = f"{text.strip()}:"
        return self._as_block(el, text, parent_tags)

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Several values of one label are a list."""
        is_listed = _is_dd(el.find_next_sibling()) or _is_dd(el.find_previous_sibling())
        if is_listed and "\n" not in text.strip() and "_inline" not in parent_tags:
            return text.strip() and f"\n- {text.strip()}\n"
        return self._as_block(el, text, parent_tags)

    def _as_block(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(self.get_conv_fn("div")(el, text, parent_tags))

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # Or 10 to the 3rd would read as 103.
        return f"^{text}" if text.lstrip("-−")[:1].isdigit() else text

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        if node.name == "table" and not holds_data(node):
            node.name = "div"
            for cell in node.find_all(["td", "th"]):
                # markdownify would put all that a cell holds on one line.
                if cell.find_parent("table") is node.find_parent("table"):
                    cell.name = "div"
        if node.name != "table":
            return super().process_tag(node, parent_tags)  # type: ignore[misc, no-any-return]
        caption = node.find("caption", recursive=False)
        rows = self._rows(node)
        if "td" in (parent_tags or ()) and "_inline" in (parent_tags or ()):
            return " " + "; ".join(" ".join(row) for row in rows) + " "
        return f"\n\n{self._cell(caption) if caption else ''}\n\n{pipe_table(rows)}\n\n"

    def _cell(self, cell: Tag) -> str:
        text = self.process_tag(cell, {"td", "_inline"}).strip()
        return text or next(filter(None, map(_icon, cell.find_all())), "")

    def _rows(self, table: Tag) -> list[list[str]]:
        """A merged cell is repeated in each place that it covers, so every row stands alone."""
        rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
        grid: list[dict[int, str]] = [{} for _ in rows]
        size = 0
        for top, row in enumerate(rows):
            left = 0
            for cell in row.find_all(["td", "th"], recursive=False):
                while left in grid[top]:
                    left += 1
                text, across = self._cell(cell), _span(cell, "colspan")
                covered = grid[top : top + _span(cell, "rowspan")]
                size += len(covered) * (across * (1 + len(text) // 50))
                if max(size, len(rows) * (left + across)) > limits.TABLE_CELLS:
                    raise TooLarge(f"A table in it has over {limits.TABLE_CELLS:,} cells.")
                for line in covered:
                    line.update(dict.fromkeys(range(left, left + across), text))
                left += across
        return [[line.get(at, "") for at in range(max(line) + 1)] for line in grid if line]


def _is_dd(tag: Tag | None) -> bool:
    return tag is not None and tag.name == "dd" and bool(tag.get_text(strip=True))


def _icon(tag: Tag) -> str:
    """What a picture or a control stands for."""
    if tag.name == "input" and tag.get("type") in ("checkbox", "radio"):
        return "☒" if tag.has_attr("checked") else "☐"
    if said := next(filter(None, map(tag.get, ("alt", "aria-label", "title", "value"))), None):
        return str(said)
    names = (_ICON_CLASS.fullmatch(name) for name in tag.get_attribute_list("class"))
    icon = next((name[1] for name in names if name), "")
    if tag.name == "img" and not tag.has_attr("alt") and "data:" not in str(tag.get("src")):
        icon = PurePosixPath(str(tag.get("src", ""))).stem
    return icon and f"[{icon}]"


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name, "")).strip()[:6]
    return max(1, int(value)) if value.isdecimal() else 1
