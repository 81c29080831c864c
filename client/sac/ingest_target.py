"""The collection that an ingest writes to: in this process, or by upload."""

import time
from functools import partial

from tenacity import (
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    wait_chain,
    wait_fixed,
)

from sac.connection import Connection
from sac.transports.port import segment
from sac_api import limits as api_limits
from sac_api.http.messages import HttpRequest
from sac_api.routes.documents import DocumentsDeleted, Holdings
from sac_api.routes.uploads import Destination, Upload
from sac_ingest import limits
from sac_ingest.hosted import uploads
from sac_sdk.documents import Document
from sac_sdk.errors import SacError, TooLarge, Unavailable
from sac_sdk.index.port import CollectionInfo, Written

TRANSFER_SECONDS = 120  # of silence
TRANSFER_PAUSES = (0.5, 2.0)
LONGEST_POLL_SECONDS = 2.0


class CollectionTarget:
    def __init__(self, client: Connection, collection: str) -> None:
        self._client, self._api, self._collection = client, client.api, collection
        self._path = f"/v1/collections/{segment(collection)}"

    def info(self) -> CollectionInfo | None:
        return self._check([]).collection

    def create(self, language: str) -> None:
        self._api.call("POST", "/v1/collections", {"name": self._collection, "language": language})

    def mark_reread(self) -> None:
        self._api.call("POST", f"{self._path}/reread")

    def missing(self, ids: list[str]) -> list[str]:
        return self._check(ids).missing

    def delete(self, ids: list[str]) -> int:
        path = f"{self._path}/documents/delete"
        return self._api.call("POST", path, {"ids": ids}, kind=DocumentsDeleted).deleted

    def put(
        self, documents: list[Document], embedder: str | None = None, *, more: bool = False
    ) -> Written:
        if self._client.services:
            return self._client.services.writer.put(
                self._collection, documents, embedder, more=more
            )
        try:
            data = uploads.pack(documents)
        except TooLarge as error:
            # A batch ends with the document that overfills it.
            written = self.put(documents[:-1], embedder)
            written.failed[documents[-1].id] = str(error)
            return written
        upload = self._api.call(
            "POST", f"{self._path}/uploads", {"embedder": embedder}, kind=Upload
        )
        path = f"{self._path}/uploads/{upload.id}"
        if upload.destination:
            _upload_to_s3(upload.destination, data)
        else:
            self._send_in_parts(path, data)
        return self._wait_for_indexing(path)

    def flush(self) -> None:
        if self._client.services:  # an upload is searchable when it is done
            self.put([])

    def embed(self, source: str) -> None:
        """Embed the collection's documents. Those added later get vectors too."""
        if self._client.hosted:
            from sac_sdk.semantic import pack

            model = pack(source)
            offer = {"sha256": model.digest}
            _upload_to_s3(
                self._api.call("POST", "/v1/embedders", offer, kind=Destination), model.data
            )
            source = model.name
        self.put([], source)

    def _check(self, ids: list[str]) -> Holdings:
        return self._api.call("POST", f"{self._path}/documents/check", {"ids": ids}, kind=Holdings)

    def _send_in_parts(self, path: str, data: bytes) -> None:
        size = api_limits.BODY_BYTES
        for offset in range(0, len(data), size):
            query = {"offset": str(offset), "more": str(offset + size < len(data)).lower()}
            part = HttpRequest(method="PUT", path=path, query=query, body=data[offset:][:size])
            reply = self._api.transport.send(part)
            if reply.status != 200:
                raise Unavailable(f"The server answered {reply.status} to an upload. Try again.")

    def _wait_for_indexing(self, path: str) -> Written:
        started = time.monotonic()
        while (waited := time.monotonic() - started) < 2 * limits.INDEXING_SECONDS:
            time.sleep(min(LONGEST_POLL_SECONDS, 0.02 + waited / 5))
            upload = self._api.call("GET", path, kind=Upload)
            if upload.written:
                return upload.written
            if upload.error:
                raise SacError(f"{upload.error} What went in before is kept; run this again.")
        raise Unavailable("The stack has not taken up the upload. See the ingest function's logs.")


def _upload_to_s3(destination: Destination, data: bytes) -> None:
    import httpx2

    if not destination.url:
        return
    retrying = Retrying(
        retry=retry_if_exception_type(httpx2.HTTPError),
        stop=stop_after_attempt(len(TRANSFER_PAUSES) + 1),
        wait=wait_chain(*map(wait_fixed, TRANSFER_PAUSES)),
        reraise=True,
    )
    put = partial(httpx2.put, destination.url, content=data, headers=destination.headers)
    try:
        retrying(lambda: put(timeout=TRANSFER_SECONDS).raise_for_status())
    except httpx2.HTTPError as error:
        reason = type(error).__name__  # not its text, which may hold the signed URL
        if isinstance(error, httpx2.HTTPStatusError):
            reason = f"HTTP {error.response.status_code}"
        advice = f"S3 did not take the upload ({reason}). Run this again to go on."
        raise Unavailable(advice) from None
