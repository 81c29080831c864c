"""What DOCX, PPTX, XLSX, OpenDocument and EPUB share: a zip of XML, with a title and a date."""

import io
import re
import zipfile
from typing import Any

from lxml import etree

from sac_ingest import dates
from sac_ingest.file import File
from sac_ingest.formats import check_expansion
from sac_sdk.errors import Invalid

Element = Any  # of lxml, which has no types

ZIP = b"PK\3\4"
COMPOUND_FILE = bytes.fromhex("d0cf11e0")
ENCRYPTED = "It is encrypted. Save a copy without a password."

_PLACEHOLDERS = {"PowerPoint Presentation", "Word Document"}
_MEDIA = re.compile(r"(?i)\.(png|jpe?g|gif|bmp|tiff?|emf|wmf|mp[34]|mov)$")
_PROPERTIES = ("docProps/core.xml", "meta.xml")


def signature(file: File) -> bytes:
    with file.path.open("rb") as raw:
        return raw.read(4)


class Package:
    """Refuses what is unsafe to parse. Changes to its parts are kept in memory."""

    def __init__(self, file: File) -> None:
        if signature(file) == COMPOUND_FILE:
            raise Invalid(ENCRYPTED)
        content = file.path.read_bytes()
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self.names = self._archive.namelist()
        self._changed: dict[str, bytes] = {}
        # zipfile stops at each part's declared size, so the declared sizes can be trusted.
        check_expansion(len(content), sum(x.file_size for x in self._archive.infolist()))
        for name in self.names:
            if name.endswith((".xml", ".rels")) and not name.startswith("META-INF/"):
                with self._archive.open(name) as part:
                    if b"<!ENTITY" in part.read(2**16):
                        raise Invalid("It declares XML entities, which Office files never do.")
        if b"encryption-data" in self.read("META-INF/manifest.xml"):
            raise Invalid(ENCRYPTED)

    def read(self, name: str) -> bytes:
        """A part that is missing is empty."""
        try:
            return self._archive.read(name)
        except KeyError:
            return b""

    def xml(self, name: str) -> Element:
        return parse(self.read(name) or b"<missing/>")

    def write(self, name: str, part: bytes | Element) -> None:
        self._changed[name] = part if isinstance(part, bytes) else etree.tostring(part)

    def saved(self) -> bytes:
        """A copy with the changes, and with a byte in place of each picture or film."""
        with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
            for name in dict.fromkeys(self.names):
                part = b"-" if _MEDIA.search(name) else self._changed.get(name) or self.read(name)
                archive.writestr(name, part)
        return saved.getvalue()

    def title_and_date(self) -> tuple[str | None, str | None]:
        """The date is the day of its creation, or a book's day of publication."""
        name = next((x for x in self.names if x in _PROPERTIES or x.endswith(".opf")), "")
        properties = self.xml(name)
        title = properties.findtext(".//{*}title")
        tags = ["date"] if name.endswith(".opf") else ["created", "creation-date"]
        days = (dates.day(properties.findtext(f".//{{*}}{tag}")) for tag in tags)
        return None if title in _PLACEHOLDERS else title, next(filter(None, days), None)


def parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, remove_comments=True))


def attribute(element: Element | None, name: str) -> str:
    """Whatever its namespace, which differs between editions of one format."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), "")


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]
