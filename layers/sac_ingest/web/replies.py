"""What a reply's headers say: which reader its body needs, and how to ask for it again."""

from pathlib import PurePosixPath

import httpx2

from sac_ingest import formats

_OFFICE = "application/vnd.openxmlformats-officedocument."
_TYPES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "application/json": ".json",
    "application/x-ndjson": ".jsonl",
    "text/plain": ".txt",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    f"{_OFFICE}wordprocessingml.document": ".docx",
    f"{_OFFICE}presentationml.presentation": ".pptx",
    f"{_OFFICE}spreadsheetml.sheet": ".xlsx",
}
_CONDITIONS = {"If-None-Match": "etag", "If-Modified-Since": "last-modified"}


def file_name(address: str, content_type: str) -> str:
    """A name whose extension chooses the reader."""
    url = httpx2.URL(address)
    name = (PurePosixPath(url.path).name or url.host).removesuffix(".gz")
    stated = _TYPES.get(content_type.partition(";")[0].strip().lower())
    # Markdown, CSV and JSONL are often served as plain text, or as JSON.
    if stated and (stated not in (".txt", ".json") or formats.refusal(name)):
        return name.removesuffix(stated) + stated
    return name


def conditions_of(headers: httpx2.Headers) -> dict[str, str]:
    """The headers that ask for the page only if it has changed since this reply."""
    return {
        name: headers[header]
        for name, header in _CONDITIONS.items()
        if header in headers and headers[header].isascii()
    }
