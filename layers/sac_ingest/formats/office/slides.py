"""PPTX. Each slide is a page, under its title, followed by the speaker's notes and comments.

anydoc does not say where a slide ends, so this reads the slides' XML itself.
"""

import posixpath
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import zip_longest

from lxml import etree

from sac_ingest import limits
from sac_ingest.file import File, parsing
from sac_ingest.formats.office import marks, prose
from sac_ingest.formats.office.package import (
    COMPOUND_FILE,
    Element,
    Package,
    attribute,
    local_name,
    signature,
)
from sac_ingest.formats.pipes import pipe_table
from sac_ingest.items import Item, Note
from sac_ingest.records import number_formats
from sac_sdk.documents import PAGE_BREAK
from sac_sdk.errors import TooLarge

# What stands before a part of an equation.
_OPERATORS = {"den": "/", "sup": "^", "sub": "_"}


def read(file: File) -> Iterator[Item]:
    if signature(file) == COMPOUND_FILE:
        yield from prose.read(file)
        return
    with parsing("a PowerPoint file"):
        parts = Package(file)
        title, created = parts.title_and_date()
        main = next(iter(_Part(parts, "").related("officeDocument")), None)
        if main is None:
            raise ValueError("it has no list of slides")
        authors = {
            attribute(author, "id"): attribute(author, "name")
            for part in main.related("commentAuthors", "authors")
            for author in part.root
        }
        slides = [main.follow(entry) for entry in main.root.iterfind("{*}sldIdLst/{*}sldId")]
        pages = ["\n\n".join(filter(None, _slide(slide, authors))) for slide in slides]
        titles = (_line(_placeholder(slide.root, "title", "ctrTitle")) for slide in slides)
        title = title or next(filter(None, titles), None)
    if any(x.root.find(f".//{{*}}{tag}") is not None for x in slides for tag in ("pic", "oleObj")):
        yield Note(prose.PICTURES)
    if any(x.root.find(".//{*}buAutoNum") is not None for x in slides):
        yield Note("Its numbered lists were read without their automatic numbers.")
    if any("chartEx" in name for name in parts.names):
        yield Note("Its waterfall, funnel, map or other newer kinds of chart were not read.")
    yield file.document(f"\n{PAGE_BREAK}\n".join(pages), title, created)


class _Part:
    """A part of the package, and the parts that it refers to."""

    def __init__(self, parts: Package, name: str) -> None:
        self._parts, self.root = parts, parts.xml(name)
        etree.strip_elements(self.root, "{*}Fallback")  # a picture of what stands beside it
        folder, base = posixpath.split(name)
        self._links = {
            link.get("Id"): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
            )
            for link in parts.xml(posixpath.join(folder, "_rels", f"{base}.rels"))
        }

    def related(self, *kinds: str) -> list["_Part"]:
        return [_Part(self._parts, name) for kind, name in self._links.values() if kind in kinds]

    def follow(self, element: Element, by: str = "id") -> "_Part":
        link = next(value for key, value in element.items() if key.endswith(f"}}{by}"))
        return _Part(self._parts, self._links[link][1])


def _slide(slide: _Part, authors: dict[str, str]) -> Iterator[str]:
    title = _placeholder(slide.root, "title", "ctrTitle")
    yield _line(title) and f"# {_line(title)}"
    for shape in slide.root.iter("{*}sp", "{*}tbl", "{*}chart", "{*}relIds"):
        match local_name(shape):
            case "sp" if shape is not title:
                yield _text(shape)
            case "tbl":
                yield _table(shape)
            case "chart":
                yield from _chart(slide.follow(shape).root)
            case "relIds":  # SmartArt
                yield "\n".join(filter(None, _text(slide.follow(shape, "dm").root).splitlines()))
    for notes in slide.related("notesSlide"):
        if text := _text(_placeholder(notes.root, "body")):
            yield f"Notes: {text}"
    for comments in slide.related("comments"):
        for comment in comments.root.iter("{*}cm", "{*}reply"):
            text = comment.findtext("{*}text") or _text(comment.find("{*}txBody"))
            yield marks.comment(text, authors.get(attribute(comment, "authorId"), ""))


def _placeholder(slide: Element, *kinds: str) -> Element | None:
    shapes = slide.iter("{*}sp")
    return next((x for x in shapes if attribute(x.find(".//{*}ph"), "type") in kinds), None)


def _line(shape: Element | None) -> str:
    return " ".join(_text(shape).split())


def _text(shape: Element | None) -> str:
    paragraphs = () if shape is None else shape.iter("{*}p")
    return "\n".join(marks.resolved("".join(map(_inline, each))) for each in paragraphs).strip()


def _inline(element: Element) -> str:
    name = local_name(element)
    if name in ("t", "br"):
        return element.text or "" if name == "t" else "\n"
    text = "".join(map(_inline, element))
    if name in ("num", *_OPERATORS) and text:
        return _OPERATORS.get(name, "") + (f"({text})" if len(text) > 1 else text)
    if name in ("d", "rad"):
        return f"√({text})" if name == "rad" else f"({text})"
    if (style := element.find("{*}rPr")) is None:
        return text
    if style.get("baseline", "0")[:1] not in "0-":
        text = marks.RAISED + text
    return text if style.get("strike", "noStrike") == "noStrike" else marks.struck(text)


def _table(table: Element) -> str:
    """A merged cell is repeated in each row that it covers, so every row stands alone."""
    rows: list[list[str]] = []
    for line in table.iterfind("{*}tr"):
        row: list[str] = []
        for at, cell in enumerate(line.iterfind("{*}tc")):
            if cell.get("vMerge") in ("1", "true") and rows:
                row.append("".join(rows[-1][at : at + 1]))
            else:
                row.append(_text(cell))
        rows.append(row)
    return pipe_table(rows)


def _chart(chart: Element) -> Iterator[str]:
    """Its titles, and a table with a column for each series."""
    for title in chart.iter("{*}title"):
        yield _line(title) or " ".join(_points(title))
    tables: dict[tuple[str, ...], list[list[str]]] = {}
    for series in chart.iter("{*}ser"):
        name = " ".join(_points(series.find("{*}tx"))) or series.findtext("{*}tx/{*}v") or ""
        categories = tuple(_points(series.find("{*}cat")) or _points(series.find("{*}xVal")))
        columns = tables.setdefault(categories, [["Category", *categories]])
        for tag in ("val", "yVal", "bubbleSize"):
            if values := _points(series.find(f"{{*}}{tag}")):
                columns.append([f"{name} size" if tag == "bubbleSize" else name, *values])
    for columns in tables.values():
        yield pipe_table(zip_longest(*columns))


def _points(data: Element | None) -> list[str]:
    """The values that a chart keeps beside its references to a sheet."""
    if data is None:
        return []
    points: dict[int, str] = {}
    code = data.findtext(".//{*}formatCode") or ""
    # Categories may have levels, the innermost first. An outer one holds until the next.
    for depth, level in enumerate(data.findall(".//{*}lvl") or [data]):
        found = {int(x.get("idx", 0)): x.findtext("{*}v") or "" for x in level.iter("{*}pt")}
        if max(found, default=0) > limits.TABLE_CELLS:
            raise TooLarge(f"A table in it has over {limits.TABLE_CELLS:,} cells.")
        if not depth:
            points = {
                at: _shown(found.get(at, ""), code) for at in range(max(found, default=-1) + 1)
            }
            continue
        outer = ""
        for at in points:
            outer = found.get(at, outer)
            points[at] = f"{outer} {points[at]}"
    return list(points.values())


def _shown(value: str, code: str) -> str:
    try:
        number = float(value)
    except ValueError:
        return value
    if "yy" in code.lower() and 0 < number < 10**6:
        return (date(1899, 12, 30) + timedelta(number)).isoformat()
    return number_formats.shown(number, code) or (f"{number:.15g}" if code else value)
