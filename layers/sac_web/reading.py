"""A fetched body as one document, through the readers of ingest."""

import asyncio
import codecs
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import lxml.html
import msgspec
from msgspec import Struct

from sac_ingest import formats
from sac_ingest.file import parsing
from sac_ingest.in_memory import read_bytes
from sac_ingest.options import Options
from sac_ingest.web.addresses import resolve
from sac_ingest.web.replies import file_name
from sac_sdk.documents import Document, Record
from sac_sdk.errors import Invalid, SacError, TooLarge
from sac_web import limits

# Data reaches the program as it was sent, for the program to parse.
AS_SENT = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xml", ".txt")
IN_PROCESS = (".html", ".htm", ".xhtml", ".md", *AS_SENT)
PROCESSES = 2
PASSED_ON = ("PATH", "HOME", "TMPDIR", "LANG", "LD_LIBRARY_PATH", "TESSDATA_PREFIX", "SYSTEMROOT")


class Body(Struct):
    url: str
    content_type: str
    charset: str | None
    content: bytes

    @property
    def name(self) -> str:
        name, kind = file_name(self.url, self.content_type), self.content_type.partition(";")[0]
        if self.content.startswith(b"%PDF-"):
            return name.removesuffix(".pdf") + ".pdf"
        is_text = kind.startswith("text/") or kind.endswith(("xml", "json"))
        return f"{name}.txt" if is_text and formats.refusal(name) else name


class Page(Struct):
    document: Record
    notes: list[str]  # what was left out of it, or chosen for it


class Reader:
    """Binary formats are read in a process of their own, which can hang or crash alone."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._processes = asyncio.Semaphore(PROCESSES)

    async def read(self, body: Body) -> Page:
        if reason := formats.refusal(body.name):
            raise Invalid(f"It is {body.content_type[:80] or 'of no stated type'}. {reason}")
        if formats.extension(body.name) in IN_PROCESS:
            return await asyncio.get_running_loop().run_in_executor(self._thread, page_from, body)
        async with self._processes:
            found = await _read_apart(body)
        if isinstance(found, str):
            raise Invalid(found)
        return found


async def _read_apart(body: Body) -> Page | str:
    """The document, or why there is none. No key or credential is in its environment."""
    kept = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=kept | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    try:
        async with asyncio.timeout(limits.READING_SECONDS):
            output, _ = await child.communicate(msgspec.msgpack.encode(body))
    except TimeoutError:
        raise TooLarge(f"Reading it took over {limits.READING_SECONDS} seconds.") from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    if child.returncode:
        return "It could not be read: the reader crashed."
    found: Page | str = msgspec.msgpack.decode(output, type=Page | str)
    return found


def page_from(body: Body) -> Page:
    """Its title, date, text and links. A file of which a part cannot be read is refused whole."""
    kind = formats.extension(body.name)
    # Data is named as plain text, which is not taken apart into records.
    name = f"{body.name}.txt" if kind in AS_SENT else body.name
    options = Options(encoding=_known(body.charset))
    with parsing("readable"):
        parts, notes, failures = read_bytes(body.content, name, body.url, options)
    if failures:
        raise Invalid(failures[0])
    whole = parts[0] if len(parts) == 1 else Document(id="", text="", title=body.name)
    links, left_out = _links(body) if kind in (".html", ".htm", ".xhtml") else ([], 0)
    if left_out:
        notes.append(f"Its last {left_out:,} links are not in `links`.")
    document = whole.fields | {
        "title": whole.title,
        "published": whole.published,
        "text": "\n\n".join(part.text for part in parts),
        "links": links,
    }
    # How to ingest it otherwise is of no use to a run.
    return Page(document, [note.partition(" Pass --")[0] for note in dict.fromkeys(notes)])


def _known(charset: str | None) -> str | None:
    try:
        return codecs.lookup(charset or "").name
    except (LookupError, ValueError):
        return None


def _links(body: Body) -> tuple[list[str], int]:
    """And how many more it has."""
    with parsing("HTML"):
        charset = _known(body.charset)
        content = body.content.decode(charset, "replace").encode() if charset else body.content
        parser = lxml.html.HTMLParser(encoding=charset and "utf-8")
        page = lxml.html.document_fromstring(content, parser)
    base = next((resolve(body.url, href) for href in page.xpath("//base/@href")), None) or body.url
    hrefs = (href.partition("#")[0] for href in page.xpath("//a/@href"))
    references = list(dict.fromkeys(filter(None, hrefs)))
    links = (resolve(base, each) for each in references[: limits.PAGE_LINKS])
    return list(dict.fromkeys(filter(None, links))), len(references[limits.PAGE_LINKS :])


if __name__ == "__main__":
    result: Page | str
    try:
        result = page_from(msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Body))
    except SacError as error:
        result = str(error)
    sys.stdout.buffer.write(msgspec.msgpack.encode(result))
