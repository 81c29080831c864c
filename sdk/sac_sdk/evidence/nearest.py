"""For a quote that is not in its source, the passage that it most resembles."""

import re
from bisect import bisect_left
from itertools import islice

WIDTH = 120
PIECE = 4  # characters. Pieces, and not words, so that scripts without spaces are served too.
ANCHORS = 8
PLACES = 25  # tried for each anchor


def straying_part(text: str, quote: str) -> str:
    """Of a long quote, the part in which it first leaves the text. Both are flattened."""
    if len(quote) <= WIDTH:
        return quote
    agreed = bisect_left(range(len(quote)), True, key=lambda n: quote[: n + 1] not in text)
    start = quote.rfind(" ", max(0, agreed - WIDTH // 2), max(0, agreed - WIDTH // 3)) + 1
    start = max(start, agreed - WIDTH // 2)
    return quote[start : start + WIDTH]


def nearest(text: str, quote: str) -> str | None:
    """None unless some passage has a third of the quote's pieces."""
    pieces = {quote[n : n + PIECE].lower(): n for n in range(max(1, len(quote) - PIECE + 1))}
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    counts = {piece: lowered.count(piece) for piece in list(pieces)[:: 1 + len(pieces) // 40]}
    rarest = sorted(filter(counts.get, counts), key=counts.__getitem__)[:ANCHORS]
    starts = {
        max(0, match.start() - pieces[piece])
        for piece in rarest
        for match in islice(re.finditer(re.escape(piece), lowered), PLACES)
    }
    slack = len(quote) // 8 + 2

    def shared(start: int) -> int:
        window = lowered[max(0, start - slack) : start + len(quote) + slack]
        return sum(piece in window for piece in pieces)

    best = max(sorted(starts), key=shared, default=None)
    if best is None or shared(best) * 3 < len(pieces):
        return None
    start, end = max(0, best - slack), best + len(quote) + slack
    start = text.rfind(" ", max(0, start - 12), start + 1) + 1 or start
    return text[start : max(end, text.find(" ", end, end + 12))].strip()
