"""Writes into an OpenDocument file's text what anydoc would pass over, or read wrongly."""

import re
from collections.abc import Iterator

from lxml import etree

from sac_ingest.formats.office import marks
from sac_ingest.formats.office.package import Element, Package, attribute, local_name
from sac_ingest.items import Note

_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def amend(parts: Package) -> Iterator[str | Note]:
    """Gives what stands beside the text, to follow it: comments, page headers and footers."""
    root, styles = parts.xml("content.xml"), parts.xml("styles.xml")
    for comment in list(root.iter("{*}annotation")):
        yield marks.comment(words(comment), comment.findtext("{*}creator") or "")
    etree.strip_elements(root, "{*}annotation", "{*}page-number", with_tail=False)
    raised = {
        attribute(style.getparent(), "name")
        for part in (root, styles)
        for style in part.iter("{*}text-properties")
        if re.match(r"super|[1-9]", attribute(style, "text-position"))
    }
    for span in root.iter(f"{_TEXT}span"):
        if attribute(span, "style-name") in raised:
            span.text = marks.RAISED + (span.text or "")
    for field in root.iter("{*}fieldmark"):
        field.tail = _choice(field) + (field.tail or "")
    for control in root.iter("{*}form"):
        if len(control):
            yield Note("The controls of its form were not read. Save it as DOCX or PDF for them.")
            break
    for chart in list(root.iter(f"{_DRAW}object")):
        folder = attribute(chart, "href").removeprefix("./").rstrip("/")
        if (data := parts.xml(f"{folder}/content.xml").find(".//{*}chart/{*}table")) is not None:
            frame = chart.getparent()
            frame[:] = []
            etree.SubElement(frame, f"{_DRAW}text-box").append(data)
    for slide in list(root.iter(f"{_DRAW}page"))[1:]:
        slide.addprevious(between := etree.Element(slide.tag))
        for tag in (f"{_DRAW}frame", f"{_DRAW}text-box", f"{_TEXT}p"):
            between = etree.SubElement(between, tag)
        between.text = marks.NEXT_SLIDE
    parts.write("content.xml", root)
    for margin in styles.iterfind(".//{*}master-page/*"):
        kind = local_name(margin).partition("-")[0]
        if kind in ("header", "footer") and not words(margin).strip().isdigit():
            yield marks.aside(f"Page {kind}", words(margin))


def words(parent: Element) -> str:
    """Its paragraphs, a line each."""
    for space in parent.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = "\n" if local_name(space) == "line-break" else " "
    return "\n".join("".join(paragraph.itertext()) for paragraph in parent.iter(f"{_TEXT}p"))


def _choice(field: Element) -> str:
    """What a check box or a drop-down shows."""
    pairs = [(attribute(param, "name"), attribute(param, "value")) for param in field]
    if attribute(field, "type").endswith("FORMCHECKBOX"):
        return marks.BOXES[("Checkbox_Checked", "true") in pairs]
    entries = [value for name, value in pairs if name == "Dropdown_ListEntry"]
    at = int(dict(pairs).get("Dropdown_Selected", 0))
    return "".join(entries[at : at + 1])
