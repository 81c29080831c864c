"""Files to documents. Each reader, with its library, is loaded when a file first needs it."""

import gzip
import tempfile
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path, PurePath

from msgspec.structs import replace

from sac_ingest import limits
from sac_ingest.file import File, Unpacked, parsing
from sac_ingest.formats import ocr
from sac_ingest.items import Item, Note
from sac_sdk.errors import Invalid, TooLarge

# Raise it when a reader starts to give other text, so that users are told of --reread.
VERSION = 2
# All that version 1 read. A source that it took in keeps to these until it is read anew.
FIRST_EXTENSIONS = {
    *(".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".html", ".htm", ".xhtml", ".pdf"),
    *(".docx", ".pptx", ".csv", ".tsv", ".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson"),
}

_EXTENSIONS = {
    "formats.text": ".txt .text",
    "formats.text.markdown": ".md .markdown .mdx",
    "formats.text.rst": ".rst",
    "formats.text.outline": ".adoc .asciidoc .org .tex",
    "formats.text.notebook": ".ipynb",
    "formats.text.subtitles": ".srt .vtt .sbv",
    "formats.text.xml": ".xml .nxml",
    "formats.text.code": ".py .pyi .js .mjs .cjs .jsx .ts .tsx .vue .java .kt .scala .go .rs .c .h "
    ".cc .cpp .hpp .cs .swift .m .rb .php .pl .lua .r .jl .dart .ex .exs .hs .sh .bash .ps1 .bat "
    ".sql .css .scss .proto .tf",
    "formats.html": ".html .htm .xhtml",
    "formats.pdf": ".pdf",
    "formats.office.prose": ".docx .docm .doc .rtf .odt .odp .epub",
    "formats.office.slides": ".pptx .pptm .ppsx .ppt .pps",
    "formats.mail": ".eml .mbox .msg",
    "formats.archives": ".zip",
    "formats.pictures": ".png .jpg .jpeg .tif .tiff .webp .bmp",
    "records.delimited": ".csv .tsv",
    "records.workbook": ".xlsx .xlsm .xls .ods",
    "records.objects": ".json .jsonl .ndjson",
}
READERS = {suffix: module for module, listed in _EXTENSIONS.items() for suffix in listed.split()}
STREAMED = {".csv", ".tsv", ".jsonl", ".ndjson", ".mbox", ".zip"}
SAVE_AS = {
    **{".pages": "DOCX", ".numbers": "XLSX", ".xlsb": "XLSX", ".pst": "MSG or mbox"},
    **dict.fromkeys([".heic", ".heif", ".gif"], "JPEG"),
    **dict.fromkeys([".7z", ".rar", ".tar", ".tgz"], "ZIP"),
}


def extension(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def refusal(name: str, *, named: bool = False) -> str | None:
    """Why a file of this name cannot be read, if it cannot."""
    suffix = extension(name)
    if READERS.get(suffix) == "formats.pictures" and not ocr.is_installed():
        return f"It is a picture. {ocr.INSTALL}"
    if suffix in READERS:
        return None
    if suffix in SAVE_AS:
        return f"There is no reader for {suffix} files. Save it as {SAVE_AS[suffix]}."
    if named:
        return None
    if not suffix:
        return "It has no extension to tell its format. If it is text, name it or pass --include."
    return f"There is no reader for {suffix} files. If they are text, pass --include '*{suffix}'."


def read(file: File) -> Iterator[Item]:
    """The documents in a file, with what went wrong on the way; `SacError` if it is no use."""
    if reason := refusal(file.name, named=file.named):
        raise Invalid(reason)
    if file.name.lower().endswith(".gz"):
        with tempfile.TemporaryDirectory() as folder:
            unpacked = Path(folder, "unpacked")
            gunzip(file.path, unpacked, file.unpacked)
            yield from read(replace(file, path=unpacked, name=file.name[:-3]))
        return
    suffix, size = extension(file.name), file.path.stat().st_size
    if not size:
        raise Invalid("It is empty.")
    if size > limits.FILE_BYTES and suffix not in STREAMED:
        raise TooLarge(
            f"It is larger than {limits.FILE_BYTES:,} bytes. Split it, or save records as "
            "JSONL or CSV, which may have any size."
        )
    yield from import_module(f"sac_ingest.{READERS.get(suffix, 'formats.text')}").read(file)
    if file.guessed:
        yield Note(
            f"It is not UTF-8, and was read as {file.guessed}. If its letters are wrong, "
            "pass --encoding with the right name."
        )


def gunzip(packed: Path, target: Path, so_far: Unpacked | None = None) -> None:
    def chunks() -> Iterator[bytes]:
        with parsing("a gzip file"), gzip.open(packed) as source:
            yield from iter(lambda: source.read(2**20), b"")

    unpack(chunks(), target, so_far or Unpacked(packed.stat().st_size))


def unpack(chunks: Iterable[bytes], target: Path, so_far: Unpacked) -> None:
    with target.open("wb") as written:
        for chunk in chunks:
            so_far.size += len(chunk)
            check_expansion(so_far.packed, so_far.size)
            written.write(chunk)


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(limits.EXPANSION_FLOOR, packed * limits.EXPANSION_RATIO):
        raise TooLarge(
            f"It unpacks to more than {limits.EXPANSION_RATIO} times its size. "
            "If you trust it, unpack or export it yourself and ingest that."
        )
