"""Finds quotes in their source, white space aside."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

from sac_sdk.documents import PAGE_BREAK

UNEVEN_SPACE = re.compile(r"\s{2,}|[^\S ]")
BLOCK = 16_384
PLAIN_SEARCHES = 50  # of a long text; after so many, a word index pays for itself


def flatten(text: str) -> str:
    return " ".join(text.split())


class Source:
    """A text made ready for many quotes."""

    def __init__(self, text: str) -> None:
        pages = [UNEVEN_SPACE.sub(" ", page).strip() for page in text.split(PAGE_BREAK)]
        self._flat = " ".join(filter(None, pages))
        self._page_ends = list(accumulate(len(page) + 1 if page else 0 for page in pages))
        self._searches = 0

    def find(self, quote: str) -> int | None:
        """Where a flattened quote first starts in the flattened text."""
        self._searches += 1
        # A quote may begin or end in the middle of a word.
        whole_words = quote.split(" ")[1:-1]
        if whole_words and self._searches > PLAIN_SEARCHES and len(self._flat) > 8 * BLOCK:
            starts = min((self._blocks.get(word, []) for word in whole_words), key=len)
            windows = ((max(0, start - len(quote)), start + BLOCK + len(quote)) for start in starts)
            places = (self._flat.find(quote, start, end) for start, end in windows)
            return next((place for place in places if place >= 0), None)
        place = self._flat.find(quote)
        return place if place >= 0 else None

    def page(self, place: int) -> int | None:
        return bisect_right(self._page_ends, place) + 1 if len(self._page_ends) > 1 else None

    @cached_property
    def _blocks(self) -> dict[str, list[int]]:
        """For each word, the starts of the blocks in which it begins."""
        blocks: dict[str, list[int]] = {}
        start = 0
        while start < len(self._flat):
            end = self._flat.find(" ", start + BLOCK) + 1 or len(self._flat)
            for word in set(self._flat[start:end].split()):
                blocks.setdefault(word, []).append(start)
            start = end
        return blocks


def locate(text: str, quote: str) -> tuple[int, int] | None:
    """The span of a quote in the text as it is, for highlighting."""
    quote = flatten(quote)
    first = UNEVEN_SPACE.sub(" ", text).find(quote)
    if not quote or first < 0:
        return None
    start, last = first, first + len(quote) - 1
    for space in UNEVEN_SPACE.finditer(text):
        if space.start() >= last:
            break
        extra = len(space[0]) - 1
        start += extra if space.start() < start else 0
        last += extra
    return start, last + 1


def unquoted(columns: dict[str, Any], quotes: list[str]) -> list[str]:
    """The columns with a value that is in none of the flattened quotes, letter case aside."""
    quoted = "\n".join(quotes).casefold()
    return [
        name
        for name, value in columns.items()
        if not all(_occurs(word, quoted) for word in _spellings(value))
    ]


def _spellings(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _spellings(item)
    elif isinstance(value, float) and value.is_integer():
        yield str(int(value))
    elif value is not None and (text := flatten(str(value)).casefold()):
        yield text


def _occurs(value: str, quoted: str) -> bool:
    """Whether the value is there on its own: 12 is not in 2012 or 12.5, nor low in overflow."""
    place = quoted.find(value)
    while place >= 0:
        end = place + len(value)
        before, after = quoted[max(0, place - 2) : place], quoted[end : end + 2]
        if not _runs_on(value[0], before[::-1]) and not _runs_on(value[-1], after):
            return True
        place = quoted.find(value, place + len(value))
    return False


def _runs_on(edge: str, beyond: str) -> bool:
    if edge.isdigit():
        return beyond.removeprefix(".")[:1].isdigit()
    pair = edge + beyond[:1]
    return len(pair) == 2 and pair.isascii() and pair.isalpha()
