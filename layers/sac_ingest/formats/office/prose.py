"""What anydoc reads: Word, OpenDocument text and slides, RTF, EPUB and PowerPoint 97-2003.

anydoc passes over some things in silence. They are first written into the file's own text, in
memory, where the format allows it; where it does not, a note says what is missing.
"""

import re
from collections.abc import Iterator
from typing import cast

import anydoc

from sac_ingest.file import File, parsing
from sac_ingest.formats import extension
from sac_ingest.formats.office import marks, opendocument, package, word
from sac_ingest.formats.office.blocks import Writer
from sac_ingest.items import Item, Note
from sac_sdk.errors import Invalid, TooLarge

PICTURES = "Its pictures and embedded objects were not read."

_KINDS = {
    **{"doc": "a Word file", "docx": "a Word file", "rtf": "RTF", "epub": "an EPUB book"},
    **{"ppt": "a PowerPoint file", "odt": "OpenDocument text", "odp": "OpenDocument slides"},
}
_LOSSES = {
    "doc": "From Word 97-2003, comments, page headers and the choices in forms are not read, raised"
    " digits read as plain ones (10⁶ as 106), and a tracked deletion reads as current text. If it"
    " has any, save it as DOCX.",
    "ppt": "From PowerPoint 97-2003, charts, comments and slide numbers are not read, tables become"
    " lines, and raised digits read as plain ones (10⁶ as 106). If that matters, save it as PPTX.",
}
_RTF_LOSSES = {
    "page headers and footers": rb"\\(?:header|footer)[lrf]?(?![a-z])",
    "choices in forms": rb"FORMCHECKBOX|FORMDROPDOWN",
}
_RTF_AMENDS = {
    rb"\\super(?![a-z0-9]) ?": rb"\\super{\\uc0\\u%d}" % (ord(marks.RAISED) - 2**16),
    rb"\\(?:deleted|striked1)(?![a-z0-9])": rb"\\strike",
    rb"\{\\\*\\annotation(?![a-z]) ?": rb"\\chftn{\\footnote Comment: ",
}
_UNKNOWN_SYMBOL = re.compile("[\uf020-\uf0ff]")


def read(file: File) -> Iterator[Item]:
    content = file.path.read_bytes()
    named = anydoc.format_from_extension(extension(file.name)) or "docx"
    # Programs save RTF, DOCX and web pages under the name .doc.
    found = anydoc.format_from_bytes(content)
    kind = found if found in _KINDS else named
    if kind == "doc" and not found and re.search(rb"(?i)<html", content[:2000]):
        from sac_ingest.formats import html

        yield from html.read(file)
        return
    title = created = None
    asides: list[str] = []
    with parsing(_KINDS.get(kind, "a PowerPoint file")):
        if kind == "rtf":
            if lost := [what for what, sign in _RTF_LOSSES.items() if re.search(sign, content)]:
                yield Note(f"Its {' and its '.join(lost)} were not read. Save it as DOCX for them.")
            for old, new in _RTF_AMENDS.items():
                content = re.sub(rb"(?<!\\)" + old, new, content)
        elif kind not in _LOSSES:
            parts = package.Package(file)
            title, created = parts.title_and_date()
            amend = {"docx": word.amend, "epub": _amend_book}.get(kind, opendocument.amend)
            for added in amend(parts):
                if isinstance(added, Note):
                    yield added
                elif added:
                    asides.append(added)
            content = parts.saved()
        document = _convert(content, kind)
        writer = Writer(document, kind)
        text = "\n\n".join([writer.markdown(), *dict.fromkeys(asides)])
    if kind in _LOSSES:
        yield Note(_LOSSES[kind])
    if document.assets:
        yield Note(PICTURES)
    if _UNKNOWN_SYMBOL.search(text):
        yield Note("Some of its characters are from a symbol font, and were read as \ufffd.")
    yield file.document(_UNKNOWN_SYMBOL.sub("\ufffd", text), title or writer.first_heading, created)


def _convert(content: bytes, kind: str) -> anydoc.Document:
    try:
        return anydoc.to_document(content, cast("anydoc.Format", kind))
    except anydoc.EncryptedError:
        raise Invalid(package.ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        raise TooLarge(
            f"It is too large or too deeply nested to read ({error}). Split it."
        ) from None


def _amend_book(parts: package.Package) -> Iterator[str | Note]:
    for name in parts.names:
        if name.endswith(("html", ".htm", ".xml")):
            raised = re.sub(
                rb"<sup(?: [^<>]*)?>", rb"\g<0>&#%d;" % ord(marks.RAISED), parts.read(name)
            )
            parts.write(name, raised)
    yield from ()
