"""Makes a collection agree with one file, which was dropped in the bucket or uploaded."""

from collections.abc import Iterator, Mapping

from sac_ingest import formats
from sac_ingest.file import File
from sac_ingest.hosted.statuses import FileStatus
from sac_ingest.items import Failure, Note, Row
from sac_ingest.row_ids import RowNamer
from sac_ingest.sources.batching import batches
from sac_ingest.summary import Reasons
from sac_ingest.writer import Writer
from sac_sdk.documents import Document, Value
from sac_sdk.errors import Invalid


def index_file(
    file: File,
    writer: Writer,
    collection: str,
    status: FileStatus,
    reasons: Reasons,
    fields: Mapping[str, Value] = {},
) -> None:
    """`status` and `reasons` are filled in on the way. Every document gets `fields`."""
    ids: set[str] = set()
    for batch in batches(_documents(file, ids, status, reasons)):
        for document in batch:
            document.fields = {**document.fields, **fields}
        failed = writer.put(collection, batch).failed
        for document_id, reason in failed.items():
            reasons.add(f'Record "{document_id}": {reason}')
        status.documents += len(batch) - len(failed)
    if not ids and not reasons:
        raise Invalid("It has no records.")
    # What a damaged file no longer shows may not have gone.
    if not reasons:
        writer.prune(collection, file.url, sorted(ids))


def _documents(
    file: File, ids: set[str], status: FileStatus, reasons: Reasons
) -> Iterator[Document]:
    namer = RowNamer(file.url, ids.__contains__)
    repeated = None
    for item in formats.read(file):
        if isinstance(item, Failure):
            reasons.add(item.reason)
        elif isinstance(item, Note):
            status.notes.append(item.message)
        else:
            # Files come one at a time, so there is no telling whether another has a row's id.
            document = namer.name(item, keep_id=False) if isinstance(item, Row) else item
            repeated = repeated or (document.id if document.id in ids else None)
            document.origin = file.url
            ids.add(document.id)
            yield document
    if repeated:
        status.notes.append(f'It repeats ids, such as "{repeated}". The last one is kept.')
