"""Answers S3's notifications. Raising has the event delivered again."""

import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote_plus

from sac_ingest import limits
from sac_ingest.hosted import drop, statuses, uploaded_files, uploads
from sac_ingest.hosted.bucket import Bucket
from sac_ingest.hosted.statuses import DROP, RECEIPTS, UPLOADS, Receipt
from sac_ingest.writer import Writer
from sac_sdk.errors import NotFound


def handle(event: dict[str, Any], writer: Writer, bucket: Bucket) -> None:
    # The test event that S3 sends when notifications are set up has no records.
    for record in event.get("Records", []):
        key = unquote_plus(record["s3"]["object"]["key"])
        if key.startswith(DROP):
            drop.settle(key, writer, bucket)
        elif key.startswith(UPLOADS):
            _take_upload(key, writer, bucket)


def _take_upload(key: str, writer: Writer, bucket: Bucket) -> None:
    receipt_key = RECEIPTS + key.removeprefix(UPLOADS).partition("/")[0]
    stored = bucket.get(receipt_key)
    receipt = statuses.decode(stored, Receipt) if stored else None
    # Once only: a second time could undo what was uploaded since.
    if not receipt or receipt.status != "waiting":
        return
    if receipt.file:
        last = receipt.last_offset
        if last is not None and key == uploaded_files.part_key(receipt.id, last):
            uploaded_files.take(receipt, writer, bucket)
    else:
        uploads.take(
            receipt,
            lambda: _download(key, bucket),
            writer,
            lambda saved: bucket.put(receipt_key, statuses.encode(saved)),
        )
        bucket.delete(key)


def _download(key: str, bucket: Bucket) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        head = bucket.download(key, path := Path(folder, "upload"), limits.UPLOAD_BYTES)
        if head is None:
            raise NotFound("The upload is no longer there. Send it again.")
        if head.size > limits.UPLOAD_BYTES:
            raise uploads.too_large()
        return path.read_bytes()
