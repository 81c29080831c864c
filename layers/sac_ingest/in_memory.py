"""Documents from what comes with no folder and no ledger: records as values, or a single file."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sac_ingest import formats
from sac_ingest.file import File
from sac_ingest.items import Failure, Note, Row
from sac_ingest.options import Options
from sac_ingest.records.objects import from_values
from sac_ingest.row_ids import RowNamer
from sac_sdk.documents import Document
from sac_sdk.errors import Invalid


class Contents(NamedTuple):
    documents: list[Document]
    notes: list[str]  # choices made for the user, and what was left out on purpose
    failures: list[str]  # parts that are missing from the documents, and should not be


def read_bytes(content: bytes, name: str, url: str, options: Options | None = None) -> Contents:
    """`name` chooses the reader, and `url` makes the ids. `SacError` if the file is no use."""
    contents = Contents([], [], [])
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "file")).write_bytes(content)
        file = File(path=path, url=url, name=name, options=options or Options(), named=True)
        contents.documents.extend(
            documents_of(file, contents.notes.append, contents.failures.append)
        )
    if not contents.documents:
        raise Invalid(next(iter(contents.failures), "It has no records."))
    return contents


def documents_of(
    file: File, note: Callable[[str], object], fail: Callable[[str], object]
) -> Iterator[Document]:
    """A file that is read alone: a row's id comes from the file's URL, as another may have it."""
    ids: set[str] = set()
    namer, repeated = RowNamer(file.url, ids.__contains__), None
    for item in formats.read(file):
        if isinstance(item, Failure):
            fail(item.reason)
        elif isinstance(item, Note):
            note(item.message)
        else:
            document = namer.name(item, keep_id=False) if isinstance(item, Row) else item
            repeated = repeated or (document.id if document.id in ids else None)
            ids.add(document.id)
            yield document
    if repeated:
        note(f'It repeats ids, such as "{repeated}". The last one is kept.')


def documents_from(
    records: list[dict[str, Any]], options: Options | None = None
) -> tuple[list[Document], list[str]]:
    """The documents, read as the records of a JSON file are, and any notes."""
    nowhere = File(path=Path(), url="", name="", options=options or Options())
    # A record that is posted twice is one document.
    namer = RowNamer("", is_used=lambda _: False)
    documents, notes = [], []
    for item in from_values(nowhere, [_lift_fields(record) for record in records]):
        match item:
            case Failure(reason):
                raise Invalid(f"{reason} No document was stored.")
            case Note(message):
                notes.append(message)
            case Row():
                documents.append(namer.name(item, keep_id=True))
            case Document():
                documents.append(item)
    return documents, notes


def _lift_fields(record: dict[str, Any]) -> dict[str, Any]:
    """Fields may stand beside `text`, or under `fields` as they do in a `Document`."""
    if not isinstance(record.get("fields"), dict):
        return record
    return {**record["fields"], **{key: value for key, value in record.items() if key != "fields"}}
