"""The file that a reader is given: its bytes as text, and its text as a document."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from msgspec import Struct, field

from sac_ingest.options import Options
from sac_sdk.documents import Document, Value
from sac_sdk.errors import Invalid, SacError

# A terminal's colours, control characters, and halves of surrogate pairs, which cannot be stored.
UNPRINTABLE = re.compile(r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_WINDOWS_ENCODINGS = [*(f"cp{n}" for n in (*range(1250, 1258), 874, 932, 949, 950)), "gb18030"]


class Unpacked(Struct):
    """How much has come out of one file, at every depth."""

    packed: int
    size: int = 0


class File(Struct, kw_only=True):
    path: Path  # where the bytes are now
    url: str  # where they came from
    name: str
    options: Options = field(default_factory=Options)
    named: bool = False  # by the user, so it is read as text if its extension is unknown
    depth: int = 0  # the archives and messages that it lies in
    unpacked: Unpacked | None = None  # of the outermost of those
    title: str | None = None  # these two are what the feed that lists it says
    published: str | None = None
    guessed: str | None = None  # the encoding, once it has had to be guessed

    @contextmanager
    def lines(self, declared: str | None = None) -> Iterator[TextIO]:
        encoding = self.guessed or self._encoding(self.options.encoding or declared)
        try:
            with self.path.open(encoding=encoding) as lines:
                yield lines
        except (UnicodeError, LookupError):
            raise Invalid(
                f"It is not {encoding.upper().removesuffix('-SIG')} text. Save it as UTF-8, "
                "or name its encoding, as in --encoding cp1252."
            ) from None

    def _encoding(self, named: str | None) -> str:
        with self.path.open("rb") as raw:
            marked = json.detect_encoding(raw.read(4))
        if marked != "utf-8":
            return marked
        try:
            with self.path.open(encoding="utf-8") as text:
                plain = {part.isascii() for part in iter(lambda: text.read(2**20), "")} <= {True}
        except UnicodeError:
            self.guessed = None if named else _guess_encoding(self.path)
            return named or self.guessed or marked
        # One folder may hold both kinds, and UTF-8 read as cp1252 is garbled without an error.
        return named if named and plain else marked

    def text(self, declared: str | None = None) -> str:
        with self.lines(declared) as lines:
            return lines.read()

    def document(
        self,
        text: str,
        title: str | None = None,
        published: str | None = None,
        fields: dict[str, Value] | None = None,
    ) -> Document:
        """The whole file as one document."""
        if not text.strip():
            raise Invalid("It has no text.")
        return Document(
            id=self.url,
            url=self.url,
            # Page breaks stay, even at the start, since pages are counted by them.
            text=clean(text).lstrip("\n").rstrip(),
            title=" ".join(clean(self.title or title or "").split()) or clean(Path(self.name).stem),
            published=self.published or published,
            fields=fields or {},
        )


def _guess_encoding(path: Path) -> str | None:
    from charset_normalizer import from_bytes

    with path.open("rb") as raw:
        telling = (line for line in iter(lambda: raw.readline(2**16), b"") if not line.isascii())
        sample = b"".join(islice(telling, 200))
    # A few letters fit several code pages equally well. Western Europe's is the commonest.
    best = min(
        from_bytes(sample, cp_isolation=_WINDOWS_ENCODINGS),
        key=lambda x: (round(x.chaos, 2), -x.coherence, "cp1252" not in x.could_be_from_charset),
        default=None,
    )
    if best is None:
        return None
    return "cp1252" if "cp1252" in best.could_be_from_charset else best.encoding


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", UNPRINTABLE.sub("", text))


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Parsers raise all manner of things at a damaged file, and one file must not stop the rest."""
    try:
        yield
    except (SacError, ImportError):
        raise
    except RecursionError:
        raise Invalid("It is nested too deeply to read.") from None
    except Exception as error:
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise Invalid(f"It is damaged, or is not {kind} ({detail}).") from error
