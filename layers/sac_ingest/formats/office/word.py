"""Writes into a DOCX file's text what anydoc would pass over, or read wrongly."""

import re
from collections.abc import Iterator

from lxml import etree

from sac_ingest.formats.office import marks
from sac_ingest.formats.office.package import Element, Package, attribute, local_name
from sac_ingest.items import Note

_TEXT_PARTS = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_MARGINS = re.compile(r"word/(header|footer)\d*\.xml")
_HEADING = re.compile(r"Heading([1-6])")
# They only say how text looks, and would count towards anydoc's limit on the nodes of a part.
_LOOKS = "b bCs i iCs u rFonts sz szCs color lang spacing ind jc shd tcW tcBorders proofErr"
_OFF = ("0", "false", "off")
# The signs that change a sentence's meaning, by their codes in the two fonts that Word offers.
_SYMBOLS = {
    "symbol": {
        **dict(enumerate("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", 0x41)),
        **dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", 0x61)),
        **dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…", 0xA0)),
        **{code: chr(code) for code in b" !#%&()+,./0123456789:;<=>?[]"},
        **{0x2D: "−", 0xD2: "®", 0xD3: "©", 0xD4: "™", 0xD6: "√", 0xD7: "⋅", 0xE5: "∑"},
    },
    "wingdings": {
        **dict.fromkeys([0x6F, 0x70, 0x71, 0x72, 0xA8], "☐"),
        **{0x78: "☒", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑"},
        **{0x6C: "●", 0x6E: "■", 0xA7: "▪", 0xDF: "←", 0xE0: "→", 0xE8: "→"},
    },
    "wingdings 2": {0x4F: "✗", 0x50: "✓", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0xA3: "☐"},
}


def amend(parts: Package) -> Iterator[str | Note]:
    """Gives what stands beside the text, to follow it: comments, page headers and footers."""
    styles = parts.xml("word/styles.xml")
    _bind_levels(parts, styles)
    _name_headings(parts, styles)
    raised = {
        attribute(mark.getparent().getparent(), "styleId")
        for mark in styles.iter("{*}vertAlign")
        if attribute(mark, "val") == "superscript"
    }
    about: dict[str, str] = {}
    for name in filter(_TEXT_PARTS.fullmatch, parts.names):
        root = parts.xml(name)
        etree.strip_elements(root, *(_tag(root, name) for name in _LOOKS.split()))
        _amend_text(root, raised)
        about |= _commented_words(root)
        if next(root.iter("{*}altChunk"), None) is not None:
            yield Note("A file that was inserted into it was not read. Save it again in Word.")
        parts.write(name, root)
    for comment in parts.xml("word/comments.xml").iter("{*}comment"):
        words = about.get(attribute(comment, "id"), "")
        yield marks.comment(_words(comment), attribute(comment, "author"), words)
    for name in sorted(parts.names, key=lambda name: "footer" in name):
        if (margin := _MARGINS.fullmatch(name)) and not (
            words := _words(parts.xml(name))
        ).isdigit():
            yield marks.aside(f"Page {margin[1]}", words)


def _bind_levels(parts: Package, styles: Element) -> None:
    """A style names its level of numbering. anydoc looks only for a level that names the style."""
    numbering = parts.xml("word/numbering.xml")
    schemes = {attribute(x, "abstractNumId"): x for x in numbering.iterfind("{*}abstractNum")}
    lists = {
        attribute(x, "numId"): schemes.get(attribute(x.find("{*}abstractNumId"), "val"))
        for x in numbering.iterfind("{*}num")
    }
    by_id = {attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
    for name, style in by_id.items():
        if not (depth := attribute(style.find("{*}pPr/{*}numPr/{*}ilvl"), "val")):
            continue
        number = None
        for _ in range(9):  # the list may be named by a style that it is based on
            if style is None or (number := style.find("{*}pPr/{*}numPr/{*}numId")) is not None:
                break
            style = by_id.get(attribute(style.find("{*}basedOn"), "val"))
        scheme = lists.get(attribute(number, "val"))
        for level in () if scheme is None else scheme.iterfind("{*}lvl"):
            link = level.find("{*}pStyle")
            if attribute(level, "ilvl") == depth and attribute(link, "val") not in by_id:
                link = _add(level, "pStyle") if link is None else link
                link.set(_tag(level, "val"), name)
                parts.write("word/numbering.xml", numbering)


def _name_headings(parts: Package, styles: Element) -> None:
    """Some programs give Heading1 a name in their own language."""
    for style in styles.iterfind("{*}style"):
        name = style.find("{*}name")
        heading = _HEADING.fullmatch(attribute(style, "styleId"))
        if heading and name is not None:
            name.set(_tag(name, "val"), f"heading {heading[1]}")
    if len(styles):
        parts.write("word/styles.xml", styles)


def _amend_text(root: Element, raised: set[str]) -> None:
    for sign in list(root.iter("{*}noBreakHyphen", "{*}sym")):
        text = _symbol(sign) if local_name(sign) == "sym" else "\u2011"
        sign.attrib.clear()
        sign.tag, sign.text = _tag(sign, "t"), text
    for form in list(root.iter("{*}ffData")):
        run = form.getparent().getparent()
        run.addprevious(shown := etree.Element(run.tag))
        _add(shown, "t").text = _choice(form)
    for mark in root.iter("{*}vertAlign", "{*}rStyle"):
        if attribute(mark, "val") in ("superscript", *raised):
            _prefix(mark.getparent().getparent().find("{*}t"), marks.RAISED)
    for mark in root.iter("{*}dstrike"):
        if attribute(mark, "val") not in _OFF:
            etree.strip_elements(mark.getparent(), "{*}strike")
            mark.tag = _tag(mark, "strike")
    for mark in list(root.iter("{*}pStyle")):
        if attribute(mark, "val") == "Heading":  # as Pages and LibreOffice call a title
            _add(mark.getparent(), "outlineLvl").set(_tag(mark, "val"), "0")
    for mark in root.iter("{*}tblHeader"):
        _prefix(next(mark.getparent().getparent().iter(_tag(mark, "t")), None), marks.HEADER_ROW)
    for mark in root.iter("{*}pStyle", "{*}outlineLvl"):
        first = next(mark.getparent().getparent().iter(_tag(mark, "t")), None)
        if first is not None and marks.WORDS_START not in (first.text or ""):
            _prefix(first, marks.WORDS_START)


def _choice(form: Element) -> str:
    """What a check box or a drop-down of Word's older forms shows."""
    if (box := form.find("{*}checkBox")) is not None:
        states = [*box.iterfind("{*}checked"), *box.iterfind("{*}default")]
        return marks.BOXES[bool(states) and attribute(states[0], "val") not in _OFF]
    entries = [attribute(entry, "val") for entry in form.iterfind("{*}ddList/{*}listEntry")]
    chosen = [*form.iterfind("{*}ddList/{*}result"), *form.iterfind("{*}ddList/{*}default")]
    at = int(attribute(chosen[0], "val") or 0) if chosen else 0
    return "".join(entries[at : at + 1])


def _symbol(sign: Element) -> str:
    code = int(attribute(sign, "char") or "0", 16)
    if code > 0xFF and code >> 8 != 0xF0:
        return chr(code)
    return _SYMBOLS.get(attribute(sign, "font").lower(), {}).get(code & 0xFF, "\uf0ff")


def _commented_words(root: Element) -> dict[str, str]:
    """The start of what each comment is about, by the comment's id."""
    about: dict[str, str] = {}
    opened: set[str] = set()
    if next(root.iter("{*}commentRangeStart"), None) is None:
        return about
    for element in root.iter("{*}commentRangeStart", "{*}commentRangeEnd", "{*}t", "{*}p"):
        match local_name(element):
            case "commentRangeStart":
                opened.add(attribute(element, "id"))
            case "commentRangeEnd":
                opened.discard(attribute(element, "id"))
            case name:
                for each in opened:
                    about[each] = about.get(each, "") + (" " if name == "p" else element.text or "")
                opened = {each for each in opened if len(about[each]) < 100}
    return {each: marks.resolved(words) for each, words in about.items()}


def _words(root: Element) -> str:
    etree.strip_elements(root, "{*}Fallback")  # a second copy of each text box
    parts = root.iter("{*}t", "{*}p", "{*}tab", "{*}br")
    return "".join(x.text or "" if local_name(x) == "t" else " " for x in parts).strip()


def _prefix(text: Element | None, mark: str) -> None:
    if text is not None and text.text:
        text.text = mark + text.text


def _tag(beside: Element, name: str) -> str:
    return f"{beside.tag.rpartition('}')[0]}}}{name}"


def _add(parent: Element, name: str) -> Element:
    return etree.SubElement(parent, _tag(parent, name))
