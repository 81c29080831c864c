"""Finds a quote in its source: as it is written or, failing that, as a reader sees it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from sac_sdk.documents import PAGE_BREAK
from sac_sdk.evidence.folding import (
    ACCENTS,
    MARKDOWN,
    SPACE,
    TYPOGRAPHY,
    Fold,
    Folded,
    Span,
    flatten,
)
from sac_sdk.evidence.values import cuts_a_word

BLOCK = 16_384
PLAIN_SEARCHES = 50  # of a long text; after so many, a word index pays for itself

AS_WRITTEN = (SPACE,)
PLAIN = (ACCENTS, TYPOGRAPHY, SPACE)
RENDERED = (ACCENTS, TYPOGRAPHY, MARKDOWN, SPACE)
# How the text is folded, and how the quote is. A reader's `*` may be the text's `\*`.
LOOSER = ((PLAIN, PLAIN), (RENDERED, PLAIN), (RENDERED, RENDERED))


class Source:
    """A text made ready for many quotes. Spans are of the text as it is."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._views: dict[tuple[Fold, ...], _View] = {}
        self._found: dict[tuple[str, bool], list[Span]] = {}

    def find(self, quote: str) -> Span | None:
        return next(iter(self.spans(quote) or self.spans(quote, loosely=True)), None)

    def spans(self, quote: str, *, loosely: bool = False) -> list[Span]:
        """Every occurrence, in order, but those that cut a word only if all do."""
        if (quote, loosely) not in self._found:
            spans = self._as_seen(quote) if loosely else self._as_written(quote)
            if len(spans) > 1:
                spans = [span for span in spans if not cuts_a_word(self.text, span)] or spans
            self._found[quote, loosely] = spans
        return self._found[quote, loosely]

    def page(self, offset: int) -> int | None:
        return bisect_left(self._page_breaks, offset) + 1 if self._page_breaks else None

    @property
    def flat(self) -> str:
        return self._view(AS_WRITTEN).text

    def _as_written(self, quote: str) -> list[Span]:
        view, flat, exact = self._view(AS_WRITTEN), flatten(quote), quote.strip()
        starts = view.starts(flat)
        # The usual case, which needs no map from the view back to the text.
        if len(starts) == 1 and len(self.text) < 8 * BLOCK:
            start = self.text.find(exact, starts[0])
            if start >= 0:
                return [(start, start + len(exact))]
        return [view.original_span((start, start + len(flat))) for start in starts]

    def _as_seen(self, quote: str) -> list[Span]:
        for of_text, of_quote in LOOSER:
            view, wanted = self._view(of_text), _View(quote, of_quote).text
            if starts := view.starts(wanted):
                spans = (view.original_span((start, start + len(wanted))) for start in starts)
                return [self._stripped(*span) for span in spans]
        return []

    def _stripped(self, start: int, end: int) -> Span:
        words = self.text[start:end]
        return end - len(words.lstrip()), start + len(words.rstrip())

    def _view(self, folds: tuple[Fold, ...]) -> "_View":
        if folds not in self._views:
            self._views[folds] = _View(self.text, folds)
        return self._views[folds]

    @cached_property
    def _page_breaks(self) -> list[int]:
        return [match.start() for match in re.finditer(PAGE_BREAK, self.text)]


class Occurrences(NamedTuple):
    source: Source
    spans: list[Span]
    in_title: bool
    as_written: bool

    def at(self, quote: str, start: int) -> Span:
        """The occurrence that starts there, or else the closest."""
        words = quote.strip()
        start += len(quote) - len(quote.lstrip())
        if start >= 0 and self.source.text.startswith(words, start):
            return start, start + len(words)
        return closest(self.spans, start)


def occurrences(quote: str, text: Source, title: Source) -> Occurrences | None:
    for loosely in (False, True):
        for source in (text, title):
            if spans := source.spans(quote, loosely=loosely):
                return Occurrences(source, spans, source is not text, not loosely)
    return None


def closest(spans: list[Span], offset: int) -> Span:
    n = bisect_left(spans, (offset, 0))
    return min(spans[max(0, n - 1) : n + 1], key=lambda span: abs(span[0] - offset))


class _View:
    """A text after some folds, of which the last flattens it."""

    def __init__(self, text: str, folds: tuple[Fold, ...]) -> None:
        self._layers: list[Folded] = []
        for fold in folds:
            self._layers.append(Folded(text, fold))
            text = self._layers[-1].text
        self.text = text
        self._searches = 0

    def starts(self, quote: str) -> list[int]:
        found: list[int] = []
        for first, last in self._ranges(quote) if quote else ():
            start = max(first, found[-1] + len(quote)) if found else first
            while (start := self.text.find(quote, start, last)) >= 0:
                found.append(start)
                start += len(quote)
        return found

    def original_span(self, span: Span) -> Span:
        for layer in reversed(self._layers):
            span = layer.original_span(span)
        return span

    def _ranges(self, quote: str) -> Iterator[Span]:
        """The parts of the text that may hold the quote."""
        self._searches += 1
        if self._searches <= PLAIN_SEARCHES or len(self.text) <= 8 * BLOCK:
            yield 0, len(self.text)
        # A quote may begin or end in the middle of a word.
        elif whole_words := quote.split(" ")[1:-1]:
            for start in min((self._blocks.get(word, []) for word in whole_words), key=len):
                yield max(0, start - len(quote)), start + BLOCK + len(quote)
        else:
            yield 0, len(self.text)

    @cached_property
    def _blocks(self) -> dict[str, list[int]]:
        """For each word, the starts of the blocks in which it begins."""
        blocks: dict[str, list[int]] = {}
        start = 0
        while start < len(self.text):
            end = self.text.find(" ", start + BLOCK) + 1 or len(self.text)
            for word in set(self.text[start:end].split()):
                blocks.setdefault(word, []).append(start)
            start = end
        return blocks
