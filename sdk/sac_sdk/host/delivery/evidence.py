"""Checks a row's claim against its document, and makes the evidence that is kept beside it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from sac_sdk.documents import OCR_PAGES, Record, qualified
from sac_sdk.evidence.folding import Span, flatten
from sac_sdk.evidence.nearest import nearest, straying_part
from sac_sdk.evidence.quotes import Occurrences, Source, closest, occurrences
from sac_sdk.evidence.values import Passage, scalars, yes_or_no
from sac_sdk.host.arguments import brief, source_of
from sac_sdk.host.delivery.claims import NO_QUOTE, Claim, Quote, Rejected
from sac_sdk.host.pages import Page
from sac_sdk.rows import Cell, Evidence, Place, Row, State

SNIPPET_ONLY = "snippet_only"
CONTEXT = 48  # characters kept on either side of a quote
EXPLAINED = 20  # missing quotes in one step for which the nearest passage is sought
LONG_TEXT = 250_000  # characters, each so many of which count as one more of those


class Accepted(NamedTuple):
    row: Row
    evidence: Evidence


class _Missing(Rejected):
    """Its example takes a search, so it is made only if it is shown."""

    def __init__(self, explain: Callable[[], str]) -> None:
        super().__init__("quote is not in its source")
        self._explain = explain

    @cached_property
    def example(self) -> str:
        return self._explain()


class Checker:
    """Serves one step. `was_read` says whether the program has had a source's whole text."""

    def __init__(self, was_read: Callable[[str], bool]) -> None:
        self._was_read = was_read
        self._sources: dict[str, Source] = {}
        self._uses: Counter[tuple[str, str]] = Counter()
        self._explained = 0
        self._passage = lru_cache(1024)(Passage)  # neighbouring rows often share a quote

    def start_over(self) -> None:
        """The rows so far are dropped, so their quotes' first occurrences are free again."""
        self._uses.clear()

    def check(self, claim: Claim, document: Record, collection: str | None) -> Accepted:
        """`collection` is the document's, in a run over several."""
        source, columns = source_of(document), dict(claim.columns)
        found = [self._occurrences(quote.text, document) for quote in claim.quotes]
        places = self._places(claim, found, document["id"]) if found else []
        if isinstance(scanned := document.get(OCR_PAGES), list):
            for where, place in zip(found, places, strict=True):
                pages = {place.page or 1, where.source.page(place.end - 1) or 1}
                place.ocr = not place.in_title and any(page in scanned for page in pages)
        quotes, passages = [], []
        for quote, where, place in zip(claim.quotes, found, places, strict=True):
            words = where.source.text[place.start : place.end]
            quotes.append(quote.text if where.as_written else words)
            passages.append(self._passage(place.before, words, place.after))

        # A column that only says where the row is from is no cell.
        own_id = document["id"].removeprefix(qualified(collection, ""))
        names = [source] if quotes else [source, document["id"], document["title"]]
        names += [document["url"] or own_id] if collection else []
        values = {name: value for name, value in columns.items() if value not in names}
        if collection and values.get("collection") == collection:
            del values["collection"]
        page = next((place.page for place in places if not place.in_title), None)
        if page and columns.setdefault("page", page) == page:
            values.pop("page", None)
        cells = {
            name: self._cell(claim, name, value, passages, source) for name, value in values.items()
        }
        unquoted = [name for name, cell in cells.items() if cell.state in ("unquoted", "judged")]
        if not quotes and (unquoted or not claim.absences):
            raise Rejected(NO_QUOTE, source)
        if not quotes and None in claim.absences.values() and not self._was_read(source):
            raise Rejected("to say that a value is not stated, scan or fetch the document", source)
        row = columns | {"source": source, "quote": quotes, "unquoted": unquoted}
        evidence = Evidence(cells, places, own_id, collection)
        if isinstance(document, Page):
            evidence.fetched, evidence.snippet = document.time, document.is_snippet
            row |= {SNIPPET_ONLY: True} if document.is_snippet else {}  # so that an export says it
        return Accepted(row, evidence)

    def has_quotes(self, claim: Claim, document: Record) -> bool:
        text, title = self._source(document["text"]), self._source(document["title"])
        return all(occurrences(quote.text, text, title) for quote in claim.quotes)

    def _cell(
        self, claim: Claim, name: str, value: Any, passages: list[Passage], source: str
    ) -> Cell:
        if name in claim.absences:
            plain: State = "not_stated" if self._was_read(source) else "not_found"
            return Cell(claim.absences[name] or plain)
        own = [] if claim.own_quotes is None else claim.own_quotes.get(name, [])
        candidates = range(len(passages)) if claim.own_quotes is None else own
        stating: set[int] = set()
        for scalar in scalars(value):
            for number in candidates:
                if passages[number].states(scalar):
                    stating.add(number)
                    break
            else:
                is_judged = candidates and yes_or_no(value) is not None
                return Cell("judged" if is_judged else "unquoted", own)
        return Cell("found", own or sorted(stating)) if stating else Cell("empty", own)

    def _occurrences(self, quote: str, document: Record) -> Occurrences:
        found = occurrences(quote, self._source(document["text"]), self._source(document["title"]))
        if found is None:
            raise _Missing(lambda: self._explanation(quote, document))
        return found

    def _source(self, text: str) -> Source:
        if text not in self._sources:
            self._sources[text] = Source(text)
        return self._sources[text]

    def _explanation(self, quote: str, document: Record) -> str:
        if self._explained >= EXPLAINED:
            return f"{brief(quote, 120)} in {source_of(document)}"
        self._explained += 1 + len(document["text"]) // LONG_TEXT
        text = self._source(document["text"]).flat
        part = straying_part(text, flatten(quote))
        passage = nearest(text, part)
        return f"{part!r} in {source_of(document)}" + (
            f", which has {passage!r}" if passage else ""
        )

    def _places(self, claim: Claim, found: list[Occurrences], document: str) -> list[Place]:
        """A repeated quote is taken at its `start`, or on the row's `page`, or by the row's other
        quotes. Failing those, the rows that have it take its occurrences in turn."""
        choices = [
            _narrowed(where, quote, claim.columns.get("page"))
            for where, quote in zip(found, claim.quotes, strict=True)
        ]
        fixed = [
            spans[0]
            for spans, where in zip(choices, found, strict=True)
            if len(spans) == 1 and not where.in_title
        ]
        places: list[Place] = []
        last = None
        for spans, where, quote in zip(choices, found, claim.quotes, strict=True):
            if len(spans) == 1 or where.in_title:
                span = spans[0]
            elif last:
                span = spans[min(bisect_left(spans, (last[0], 0)), len(spans) - 1)]
            elif fixed:
                span = closest(spans, fixed[0][0])
            else:
                span = spans[self._uses[document, quote.text] % len(spans)]
                self._uses[document, quote.text] += 1
            last = last if where.in_title else span
            places.append(_place(where, span, repeated=len(spans) > 1))
        return places


def computed(claim: Claim, documents: list[Record]) -> Accepted:
    cells = {
        name: Cell("computed" if scalars(value) else "empty")
        for name, value in claim.columns.items()
    }
    sources = list(dict.fromkeys(map(source_of, documents)))
    unquoted = [name for name, cell in cells.items() if cell.state == "computed"]
    row = claim.columns | {"source": sources, "quote": [], "unquoted": unquoted}
    return Accepted(row, Evidence(cells))


def _narrowed(where: Occurrences, quote: Quote, page: object) -> list[Span]:
    spans, source = where.spans, where.source
    if quote.start is not None and not where.in_title:
        return [where.at(quote.text, quote.start)]
    if len(spans) > 1 and isinstance(page, int) and source.page(0):
        first, last = (
            bisect_left(spans, n, key=lambda span: source.page(span[0]) or 0)
            for n in (page, page + 1)
        )
        return spans[first:last] or spans
    return spans


def _place(where: Occurrences, span: Span, *, repeated: bool) -> Place:
    (start, end), text = span, where.source.text
    return Place(
        start=start,
        end=end,
        before=text[max(0, start - CONTEXT) : start],
        after=text[end : end + CONTEXT],
        page=None if where.in_title else where.source.page(start),
        in_title=where.in_title,
        repeated=repeated,
    )
