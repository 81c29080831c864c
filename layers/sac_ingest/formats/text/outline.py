"""AsciiDoc, Org and LaTeX, kept as they were typed, but with Markdown's headings."""

import re
from collections.abc import Iterator

from sac_ingest.file import File
from sac_ingest.formats import extension
from sac_ingest.formats.text import typed_text
from sac_ingest.formats.text.markdown import first_heading
from sac_ingest.items import Item, Note

_HEADINGS = {
    ".org": r"(?m)^(\*{1,6}) +(.+)",
    ".tex": r"(?m)^\\(?:chapter|((?:sub){0,2})section)\*?\{((?:[^{}\n]|\{[^{}\n]*\})+)\} *",
}
_ASCIIDOC_HEADING = r"(?m)^(={1,6}) +(.+)"
_TITLE = re.compile(r"(?mi)^#\+title: *(.+)|^\\title\{([^{}]+)\}")
_INCLUDE = re.compile(r"(?mi)^(?:include::|#\+include:|\\(?:input|include)\{)")


def read(file: File) -> Iterator[Item]:
    source = typed_text(file)
    text = re.sub(_HEADINGS.get(extension(file.name), _ASCIIDOC_HEADING), _heading, source)
    if _INCLUDE.search(source):
        yield Note("The files that it includes were not read as part of it.")
    title = _TITLE.search(source)
    yield file.document(text, title[1] or title[2] if title else first_heading(text))


def _heading(found: re.Match[str]) -> str:
    if found[0][0] != "\\":
        return f"{'#' * len(found[1])} {found[2]}"
    level = 1 if found[1] is None else 2 + found[1].count("sub")
    return f"{'#' * level} {found[2]}"
