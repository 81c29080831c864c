"""Makes a collection agree with one file, which was dropped in the bucket or uploaded."""

from collections.abc import Mapping

from sac_ingest.file import File
from sac_ingest.hosted.statuses import FileStatus
from sac_ingest.in_memory import documents_of
from sac_ingest.sources.batching import batches
from sac_ingest.summary import Reasons
from sac_ingest.writer import Writer
from sac_sdk.documents import Value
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
    for batch in batches(documents_of(file, status.notes.append, reasons.add)):
        for document in batch:
            document.origin, document.fields = file.url, {**document.fields, **fields}
            ids.add(document.id)
        failed = writer.put(collection, batch).failed
        for document_id, reason in failed.items():
            reasons.add(f'Record "{document_id}": {reason}')
        status.documents += len(batch) - len(failed)
    if not ids and not reasons:
        raise Invalid("It has no records.")
    # What a damaged file no longer shows may not have gone.
    if not reasons:
        writer.prune(collection, file.url, sorted(ids))
