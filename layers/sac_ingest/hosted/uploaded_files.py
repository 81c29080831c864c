"""An upload that is one file: it is read into documents, and kept as their original."""

import tempfile
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from sac_ingest import formats, limits
from sac_ingest.file import File
from sac_ingest.hosted import originals, statuses
from sac_ingest.hosted.indexing import index_file
from sac_ingest.hosted.originals import Objects
from sac_ingest.hosted.statuses import RECEIPTS, UPLOADS, FileStatus, Receipt
from sac_ingest.options import Options
from sac_ingest.summary import Reasons
from sac_ingest.writer import Writer
from sac_sdk.errors import Invalid, SacError, TooLarge

SCHEME = "upload:///"
FIELD = "uploaded_file"  # in each of its documents, with the file's path


def url_of(file: str) -> str:
    return SCHEME + quote(file)


def status_key(collection: str, file: str) -> str:
    return statuses.file_key(collection, url_of(file))


def part_key(upload_id: str, offset: int) -> str:
    return f"{UPLOADS}{upload_id}/{offset:010}"


def too_large() -> TooLarge:
    return TooLarge(
        f"It is larger than {limits.UPLOADED_FILE_BYTES:,} bytes. Split it, or use `sac ingest`."
    )


def refusal(file: str, size: int) -> str | None:
    """What a file's name or size already shows, so that it need not be sent."""
    if (suffix := formats.extension(file)) in formats.READERS:
        return str(too_large()) if size > limits.UPLOADED_FILE_BYTES else None
    unknown = f"There is no reader for {suffix} files." if suffix else "It has no extension."
    return formats.refusal(file, named=True) or f"{unknown} If it is text, add .txt to its name."


def take(receipt: Receipt, writer: Writer, objects: Objects) -> None:
    """Index the file whose parts have all been sent, saving its receipt before and after."""
    assert receipt.file
    receipt.status = "indexing"
    objects.put(RECEIPTS + receipt.id, statuses.encode(receipt))
    status, reasons = FileStatus(file=SCHEME + receipt.file, status="indexing"), Reasons()
    with tempfile.TemporaryDirectory() as folder:
        name, url = PurePosixPath(receipt.file).name, url_of(receipt.file)
        file = File(
            path=Path(folder, "file"), url=url, name=name, options=receipt.options or Options()
        )
        try:
            _join_parts(receipt, objects, file.path)
            index_file(file, writer, receipt.collection, status, reasons, {FIELD: receipt.file})
        except SacError as error:
            reasons.add(str(error))
        try:
            if count := status.documents:
                originals.keep(objects, receipt.collection, receipt.file, file.path, count)
        except SacError as error:
            reasons.add(f"Its original could not be kept. {error}")
    conclude(receipt, status, str(reasons), objects)


def conclude(receipt: Receipt, status: FileStatus, error: str, objects: Objects) -> None:
    """Record how the file fared, for its sender and in the collection's list of files."""
    assert receipt.file
    if not status.documents and originals.find(objects, receipt.collection, receipt.file):
        error += " The file of this name that was uploaded before is still in the collection."
    receipt.status = status.status = "failed" if error else "done"
    receipt.error = status.error = error or None
    receipt.documents, receipt.notes = status.documents, status.notes
    objects.put(status_key(receipt.collection, receipt.file), statuses.encode(status))
    objects.put(RECEIPTS + receipt.id, statuses.encode(receipt))


def _join_parts(receipt: Receipt, objects: Objects, path: Path) -> None:
    with path.open("wb") as joined:
        while True:
            offset = joined.tell()
            part = objects.get(key := part_key(receipt.id, offset))
            if part is None:
                raise Invalid(f"No part of the upload has the offset {offset}. Start another.")
            joined.write(part)
            objects.delete(key)
            if offset == receipt.last_offset:
                return
