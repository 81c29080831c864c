"""The drop folder: makes the index agree with one object, whatever has happened to it.

Events repeat and come in any order, so they only say where to look. There is no lock: each worker
looks again when it is done, and starts over if the object has changed. Whoever writes last has
therefore written the present version.
"""

import tempfile
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from sac_ingest import limits
from sac_ingest.file import File
from sac_ingest.hosted import statuses
from sac_ingest.hosted.bucket import Bucket, Head
from sac_ingest.hosted.indexing import index_file
from sac_ingest.hosted.statuses import DROP, FileStatus
from sac_ingest.summary import Reasons
from sac_ingest.writer import Writer
from sac_sdk.errors import Invalid, NotFound, SacError, Throttled, TooLarge, Unavailable
from sac_sdk.filters import check_collection


def settle(key: str, writer: Writer, bucket: Bucket) -> None:
    if key.endswith("/"):
        return  # the marker of a folder, as the S3 console makes
    dropped = _Dropped(key, writer, bucket)
    while dropped.apply() != bucket.head(key):
        pass


class _Dropped:
    def __init__(self, key: str, writer: Writer, bucket: Bucket) -> None:
        self.key, self.writer, self.bucket = key, writer, bucket
        self.url = f"s3://{bucket.name}/{quote(key)}"
        folder, nested, _ = key.removeprefix(DROP).partition("/")
        self.collection, self.misplaced = "default", None
        try:
            self.collection = check_collection(folder) if nested else "default"
        except Invalid as error:
            self.misplaced = f"The first folder under {DROP} names the collection. {error}"
        self.status_key = statuses.file_key(self.collection, key)

    def apply(self) -> Head | None:
        """Index or remove the object as it is now, and say which version that was."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "file")
            head = self.bucket.download(self.key, path, limits.DROPPED_BYTES)
            if head is None:
                with suppress(NotFound, Invalid):  # no such collection, or an attached one
                    self.writer.prune(self.collection, self.url, [])
                self.bucket.delete(self.status_key)
                return None
            status = FileStatus(file=f"s3://{self.bucket.name}/{self.key}", status="indexing")
            self.bucket.put(self.status_key, statuses.encode(status))
            reasons = Reasons()
            try:
                self._check(head)
                file = File(path=path, url=self.url, name=PurePosixPath(self.key).name)
                index_file(file, self.writer, self.collection, status, reasons)
            except SacError as error:
                reasons.add(str(error))
                if isinstance(error, Unavailable | Throttled):
                    self._save(status, reasons)
                    raise
            self._save(status, reasons)
            return head

    def _save(self, status: FileStatus, reasons: Reasons) -> None:
        status.status, status.error = "failed" if reasons else "done", str(reasons) or None
        self.bucket.put(self.status_key, statuses.encode(status))

    def _check(self, head: Head) -> None:
        if self.misplaced:
            raise Invalid(self.misplaced)
        if head.size > limits.DROPPED_BYTES:
            raise TooLarge(f"It is larger than {limits.DROPPED_BYTES:,} bytes. Use `sac ingest`.")
