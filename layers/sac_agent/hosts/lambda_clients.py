"""The sandbox, the web and the index's writer, each in a function of its own."""

import socket
from collections.abc import Iterable, Mapping
from typing import Any, Self

from sac_agent.hosts.lambda_invoke import LambdaFunction
from sac_agent.stores.s3 import S3Store
from sac_sandbox.port import IsStopped, Outcome, Resume, Setting, Start
from sac_sdk.documents import Document
from sac_sdk.errors import Throttled, Unavailable
from sac_sdk.filters import View
from sac_sdk.index.port import Attachment, Written
from sac_sdk.messages.web import Search, Visit, WebQuery
from sac_web.port import PageRequest

# Text for each invocation of the indexer: small enough to travel inline as a rule, and, when it
# is embedded too, to be done well within the function's time-out.
BATCH_CHARACTERS = 3_000_000
EMBEDDED_BATCH_CHARACTERS = 500_000
BATCH_DOCUMENTS = 5_000


class LambdaSandbox:
    def __init__(self, function: LambdaFunction, probe_target: str = "") -> None:
        self.function, self.probe_target = function, probe_target

    @classmethod
    def from_environment(cls, environ: Mapping[str, str], store: S3Store | None = None) -> Self:
        store = store or S3Store(environ["SAC_BUCKET"])
        function = LambdaFunction("sandbox", environ["SAC_SANDBOX"], store)
        return cls(function, environ.get("SAC_PROBE_TARGET", ""))

    def run(self, setting: Setting, job: Start | Resume, is_stopped: IsStopped = None) -> Outcome:
        outcome: Outcome = self._work("run", Outcome, setting, job=job)
        return outcome

    def fork(
        self, setting: Setting, dump: bytes, items: list[int], is_stopped: IsStopped = None
    ) -> list[Outcome]:
        outcomes: list[Outcome] = self._work("fork", list[Outcome], setting, dump=dump, items=items)
        return outcomes

    def query(self, view: View, name: str, arguments: dict[str, Any]) -> Any:
        return self.function.call("query", {"view": view, "name": name, "arguments": arguments})

    def probe(self) -> dict[str, Any]:
        """Whether the sandbox function can look up, or connect to, a host outside its network."""
        host, _, port = self.probe_target.rpartition(":")
        try:
            # Looked up here, so that a closed resolver does not hide an open route.
            address = socket.gethostbyname(host)
        except OSError as error:
            raise Unavailable(f"The stack's ProbeTarget, {host}, is unknown: {error}.") from None
        found = self.function.call("probe", {"host": host, "address": address, "port": int(port)})
        return {**found, "target": self.probe_target}

    def _work(self, method: str, kind: Any, setting: Setting, **arguments: Any) -> Any:
        try:
            return self.function.call(method, {"setting": setting, **arguments}, kind, setting.run)
        except Throttled as error:
            raise Unavailable(str(error)) from None


class LambdaWeb:
    def __init__(self, function: LambdaFunction, provider: str) -> None:
        self.function, self.provider = function, provider

    @classmethod
    def from_environment(cls, environ: Mapping[str, str], store: S3Store) -> Self | None:
        name = environ.get("SAC_WEB_FUNCTION")
        return cls(LambdaFunction("web", name, store), environ["SAC_WEB"]) if name else None

    def search(self, queries: list[WebQuery]) -> list[Search]:
        searches: list[Search] = self.function.call("search", {"queries": queries}, list[Search])
        return searches

    def fetch(self, pages: list[PageRequest]) -> list[Visit]:
        visits: list[Visit] = self.function.call("fetch", {"pages": pages}, list[Visit])
        return visits


class RemoteWriter:
    """Writes to the index, through the indexer function."""

    def __init__(self, function: LambdaFunction) -> None:
        self.function = function

    @classmethod
    def from_environment(cls, environ: Mapping[str, str], store: S3Store | None = None) -> Self:
        store = store or S3Store(environ["SAC_BUCKET"])
        return cls(LambdaFunction("indexer", environ["SAC_INDEXER"], store))

    def create(self, collection: str, language: str) -> None:
        self.function.call("create", {"collection": collection, "language": language})

    def put(
        self,
        collection: str,
        documents: Iterable[Document],
        embedder: str | None = None,
        *,
        more: bool = False,
    ) -> Written:
        total = Written()
        shared = {"collection": collection, "embedder": embedder}
        limit = EMBEDDED_BATCH_CHARACTERS if embedder else BATCH_CHARACTERS
        for batch in _batches(documents, limit):
            written: Written = self.function.call("put", {**shared, "documents": batch}, Written)
            total.added += written.added
            total.changed += written.changed
            total.unchanged += written.unchanged
            total.failed |= written.failed
        return total

    def delete(self, collection: str, ids: list[str]) -> int:
        return int(self.function.call("delete", {"collection": collection, "ids": ids}))

    def prune(self, collection: str, origin: str, keep: list[str]) -> int:
        arguments = {"collection": collection, "origin": origin, "keep": keep}
        return int(self.function.call("prune", arguments))

    def mark_reread(self, collection: str) -> None:
        self.function.call("mark_reread", {"collection": collection})

    def drop(self, collection: str) -> None:
        self.function.call("drop", {"collection": collection})

    def absent(self, collection: str, references: list[str]) -> list[str]:
        arguments = {"collection": collection, "references": references}
        return list(self.function.call("absent", arguments))

    def propose(self, attachment: Attachment) -> Attachment:
        proposed: Attachment = self.function.call("propose", {"attachment": attachment}, Attachment)
        return proposed

    def attach(self, collection: str, attachment: Attachment) -> Attachment:
        arguments = {"collection": collection, "attachment": attachment}
        attached: Attachment = self.function.call("attach", arguments, Attachment)
        return attached


def _batches(documents: Iterable[Document], limit: int) -> Iterable[list[Document]]:
    """At least one, since putting nothing still makes the collection."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        if batch and (size + len(document.text) > limit or len(batch) == BATCH_DOCUMENTS):
            yield batch
            batch, size = [], 0
        batch.append(document)
        size += len(document.text)
    yield batch
