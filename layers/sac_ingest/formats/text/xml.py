"""XML. A list of like elements gives records; anything else is one document.

No schema is known. What is prose is told by its shape, and by names that JATS, DocBook and TEI
share.
"""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any

from lxml import etree

from sac_ingest import limits
from sac_ingest.file import File, parsing
from sac_ingest.formats import markup
from sac_ingest.formats.office.package import Element, local_name
from sac_ingest.items import Item, Note
from sac_ingest.records import objects
from sac_sdk.errors import Invalid

# .NET declares UTF-16 in files that are not. One that is could not match here.
_DECLARED = re.compile(rb"""(?i)<\?xml[^<>]*encoding=["'](?!utf-16)([\w-]+)""")
_PARAGRAPHS = {"p", "para", "simpara"}
_SECTIONS = re.compile(r"sec|section|sect\d|chapter|div\d?|abstract|app|appendix|ack|ref-list")
_TITLES = ("article-title", "title")
_CELLS = {"td", "th", "entry", "cell"}
_ATTACHED = {"sup", "sub", "superscript", "subscript"}
_AS_HTML = {
    **{"sup": "sup", "superscript": "sup", "del": "del", "strike": "del"},
    **{"programlisting": "pre", "preformat": "pre"},
}


def read(file: File) -> Iterator[Item]:
    with file.path.open("rb") as raw:
        declared = _DECLARED.match(raw.read(200))
    root = _parse(file.text(declared[1].decode() if declared else None))
    if unknown := _expand_entities(root):
        yield Note(f"Entities that it does not define were left as typed, such as {unknown}.")
    if not any(map(_is_prose, root.iter())) and (records := _records(root)):
        if others := [local_name(x) for x in records[0].getparent() if x.tag != records[0].tag]:
            left_out = ", ".join(dict.fromkeys(others))
            yield Note(
                f'Its records are the "{local_name(records[0])}" elements. Left out: {left_out}.'
            )
        yield from objects.from_values(file, [_value(record) for record in records], typed=False)
        return
    titles = (root.find(f".//{{*}}{name}") for name in _TITLES)
    title = next(("".join(title.itertext()) for title in titles if title is not None), None)
    with parsing("XML"):
        _to_html(root, 1, inline=False)
        html = etree.tostring(root, method="html", encoding="unicode")
        text = markup.to_markdown(markup.parse(html))
    yield file.document(text, title)


def _parse(text: str) -> Element:
    # No other file is read, and libxml2 bounds the depth.
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise Invalid(f"It is not XML: {error.msg}.") from None


def _expand_entities(root: Element) -> str | None:
    """Those of HTML, and those that the file defines as plain words. Gives one that is neither."""
    dtd = root.getroottree().docinfo.internalDTD
    own = {f"{x.name};": x.content for x in dtd.iterentities() if x.content} if dtd else {}
    unknown = None
    for entity in root.iter(etree.Entity):
        words = own.get(entity.text[1:]) or html5.get(entity.text[1:])
        if not words or len(words) > limits.EXPANSION_RATIO * len(entity.text):
            words = unknown = entity.text
        entity.tail = words + (entity.tail or "")
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return unknown


def _is_mixed(element: Element) -> bool:
    texts = [element.text, *(child.tail for child in element)]
    return len(element) > 0 and any(text and text.strip() for text in texts)


def _is_prose(element: Element) -> bool:
    return local_name(element) in _PARAGRAPHS or _is_mixed(element)


def _records(parent: Element) -> list[Element]:
    """The children, if most have one name and hold values of their own."""
    while len(parent) == 1:
        parent = parent[0]
    groups: dict[str, list[Element]] = {}
    for child in parent:
        if len(child) or child.attrib:
            groups.setdefault(child.tag, []).append(child)
    lists = [group for group in groups.values() if len(group) > 1]
    return lists[0] if len(lists) == 1 and 2 * len(lists[0]) > len(parent) else []


def _value(element: Element) -> Any:
    """As JSON would hold it."""
    text = (element.text or "").strip()
    if not len(element) and not element.attrib:
        return text
    values: dict[str, list[Any]] = {name: [value] for name, value in _attributes(element)}
    for child in element:
        values.setdefault(local_name(child), []).append(_value(child))
    if text:
        values.setdefault("value", []).append(text)
    return {name: items[0] if len(items) == 1 else items for name, items in values.items()}


def _attributes(element: Element) -> list[tuple[str, str]]:
    return [(key.rpartition("}")[2], value) for key, value in element.items()]


def _to_html(element: Element, depth: int, inline: bool, heads: bool = False) -> None:
    """`inline` says that it stands within prose, and `heads` that it is a section's title."""
    name = local_name(element)
    section = bool(_SECTIONS.fullmatch(name))
    tag = f"h{min(depth, 6)}" if heads else _html_tag(element, inline)
    prose = inline or _is_prose(element) or tag not in ("div", "table", "tr")
    if not prose and tag == "div" and not section:
        _label(element)
    spans = {key: element.get(key) for key in ("colspan", "rowspan") if element.get(key)}
    element.attrib.clear()
    element.attrib.update(spans)
    element.tag = tag
    for child in element:
        titles = section and local_name(child) in ("title", "head")
        # Parts with no words between them, as a name's or a citation's, would run together.
        following = child.getnext()
        if not child.tail and following is not None and local_name(following) not in _ATTACHED:
            child.tail = " "
        _to_html(child, depth + section, prose, titles)


def _html_tag(element: Element, inline: bool) -> str:
    name = local_name(element)
    if name in ("table", "tgroup"):
        cells = (x for path in ("*/*", "{*}tbody/*/*") for x in element.iterfind(path))
        return "table" if any(local_name(cell) in _CELLS for cell in cells) else "div"
    if name in _CELLS and element.getparent().tag == "tr":
        return "th" if name == "th" else "td"
    if name in ("tr", "row") and any(True for _ in element.iterancestors("table")):
        return "tr"
    return _AS_HTML.get(name, "span" if inline and name not in _PARAGRAPHS else "div")


def _label(element: Element) -> None:
    """Outside prose, an element's name and attributes are part of what it says."""
    text = (element.text or "").strip()
    said = ", ".join(
        f"{name}: {value}"
        for name, value in _attributes(element)
        if name != "id" or not len(element)
    )
    if text:
        element.text = f"{local_name(element)}: {text}" + (said and f" ({said})")
    elif said:
        element.text = f"{local_name(element)} ({said})"
