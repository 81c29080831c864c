"""`map_docs`: divides the matches into slices, and feeds one slice to a branch of the program."""

import math
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import msgspec

from sac_sdk import limits
from sac_sdk.documents import CITE_AS, Record, digest_of
from sac_sdk.errors import TooLarge
from sac_sdk.filters import Filters
from sac_sdk.host.arguments import source_of
from sac_sdk.host.retrieval import PAGE_DOCUMENTS, page_of
from sac_sdk.host.session import Pause, Session
from sac_sdk.index.port import Query
from sac_sdk.messages.mapping import Assignment, Failed, Mapped, Pages, own_rows
from sac_sdk.prompt.layouts import layout
from sac_sdk.rows import Emission

SPREAD = 16  # slices, even of a few thousand documents, so that a slow function uses the cores
SMALLEST_SLICE, USUAL_SLICE = 500, 25_000
MOST_SLICES = 1_000  # they grow past the usual size instead; OpenSearch allows a scroll 1,024
PAGE_SECONDS = 1.0  # pages double in size while they take less
SHARE = 0.25  # of a step's time and allowances, after which an invocation starts no new document


def map_docs(
    session: Session, function: object, query: str | None, filters: Filters
) -> Pause | list[Record]:
    """A list is the documents themselves, for the program to go through in series."""
    retrieval = session.retrieval
    if session.in_branch:
        try:
            return retrieval.scan(query, None, None, filters)
        except TooLarge:
            raise TooLarge(
                "too many documents match to go through inside a branch. "
                "Call it from the main program."
            ) from None
    if not (total := retrieval.count(query, filters)):
        return []
    size = min(max(SMALLEST_SLICE, math.ceil(total / SPREAD)), USUAL_SLICE)
    size = max(size, math.ceil(total / MOST_SLICES))
    retrieval.spend()
    slices = retrieval.collection.slices(Query(text=query, filters=filters), size)
    plain = msgspec.to_builtins({"filters": filters, "slices": slices})
    # Each slice knows its own collection, so a branch needs only the other filters.
    collection = plain["filters"].pop("collection", None)
    return Pause(query=query, total=total, collection=collection, **plain)


class Feed:
    """Hands a slice over a page at a time, and keeps the work of the documents that are done.

    The program reports before each call that it makes. So whenever it stops, the rows since its
    last report are those of the first document in hand, and all the others stand.
    """

    def __init__(self, session: Session, assignment: Assignment, seconds: float) -> None:
        self._session, self._assignment = session, assignment
        self._until = time.monotonic() + seconds * SHARE
        self._documents: Iterator[Record] | None = None
        self._in_hand = deque([assignment.paused_on] if assignment.paused_on else [])
        self._held: Record | None = None
        self._provisional: str | None = None  # its source, which stays on record if it gives rows
        self._page_size, self._page_began = 0, 0.0
        self._characters = 0
        self._emissions: list[Emission] = []
        self._reported = 0  # of the session's emissions
        self._wanted = set(assignment.wanted)
        self._layouts: dict[tuple[str, ...], int] = {}
        self.succeeded: list[str] = []
        self.mapped = Mapped(pages=Pages() if assignment.surveyed else None)

    def report(self, results: list[Any]) -> None:
        """For each document that is done: None, its result as JSON, or its error in a list."""
        documents = [self._in_hand.popleft() for _ in results[: len(self._in_hand)]]
        if not documents:
            return
        mapped, emissions = self.mapped, self._session.emissions[self._reported :]
        if not isinstance(results[0], list):
            self._emissions += emissions if self._assignment.paused_on else own_rows(emissions)
        self._reported += len(emissions)
        if self._provisional and not any(one.rows or one.rejected for one in emissions):
            retrieval = self._session.retrieval
            del retrieval.read[self._provisional], retrieval.retrieved[self._provisional]
        self._provisional = None
        for document, result in zip(documents, results, strict=False):
            if isinstance(result, list):
                mapped.failed.append(Failed(_named(document), str(result[0] if result else "")))
                continue
            if isinstance(result, str):
                self._keep_value(document, result)
            if self._wanted:
                self.succeeded += self._wanted.intersection((document["id"], source_of(document)))
        self._survey(documents)
        mapped.done += len(documents)
        mapped.first, mapped.last = mapped.first or documents[0]["id"], documents[-1]["id"]

    def has_done_enough(self) -> bool:
        """Then a new invocation goes on, so that no document meets a limit that others used up."""
        most = PAGE_DOCUMENTS if self._assignment.careful else 2 * USUAL_SLICE
        used = max(self._characters / limits.READ_CHARACTERS, self._session.share_used)
        return bool(self.mapped.done) and (
            self._assignment.paused_on is not None
            or self.mapped.done >= most
            or used > SHARE
            or time.monotonic() > self._until
        )

    def next_page(self) -> list[Record]:
        """Empty at the end of the slice."""
        assignment, retrieval = self._assignment, self._session.retrieval
        if self._documents is None:
            asked = Query(text=assignment.query, filters=assignment.filters)
            self._documents = retrieval.collection.read(asked, assignment.slice)
        is_quick = time.monotonic() - self._page_began < PAGE_SECONDS
        size = 2 * self._page_size if is_quick else self._page_size // 2
        self._page_size = 1 if assignment.careful else min(max(size, 1), PAGE_DOCUMENTS)
        page = page_of(self._documents, self._page_size)
        self._characters += sum([len(document["text"]) for document in page])
        self._in_hand += page
        self._page_began, self.mapped.exhausted = time.monotonic(), not page
        return page

    def hold(self) -> None:
        """Before a call: its quotes are checked against the text that the function was given."""
        if (
            self._in_hand
            and "text" in (document := self._in_hand[0])
            and document is not self._held
        ):
            retrieval, source = self._session.retrieval, source_of(document)
            self._held = document
            self._provisional = None if source in retrieval.retrieved else source
            retrieval.hold(document)

    def end(self, *, paused: bool) -> None:
        """Leave the session only the rows that stand, or that wait with a paused document."""
        self._documents = None
        if self._in_hand:
            self.mapped.in_hand = _named(self._in_hand[0])
        if not paused:
            self._session.delivery.keep_only(self._emissions)
        elif self._in_hand:
            self._survey([self._in_hand[0]])
            self.mapped.first = self.mapped.last = self._in_hand[0]["id"]

    def _keep_value(self, document: Record, value: str) -> None:
        """The main program can cite a document only if a result names it."""
        self.mapped.values.append(value)
        self._characters += len(value)
        if (document["url"] and document["url"] in value) or document["id"] in value:
            source = source_of(document)
            self._session.retrieval.retrieved[source] = document["title"]
            self._session.retrieval.read[source] = None

    def _survey(self, documents: list[Record]) -> None:
        if (pages := self.mapped.pages) is None or self._assignment.paused_on:
            return
        for document in documents:
            features = layout(document["text"])
            number = self._layouts.setdefault(tuple(features), len(self._layouts))
            if number == len(pages.layouts):
                pages.layouts.append(features)
            pages.sources.append(source_of(document))
            pages.digests.append(digest_of(document))
            pages.layout_numbers.append(number)


def _named(document: Record) -> Record:
    return {
        name: value for name, value in document.items() if name in ("id", "url", "title", CITE_AS)
    }
