"""Cuts a text into passages at the ends of its sentences."""

import re

Span = tuple[int, int]

PASSAGE_BYTES = 300  # what is ranked
PART_BYTES = 24_000  # what one call reads of a document that is read whole

# From the best place to cut to the worst. The last but one suits any text that has spaces.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"(?<=\w\w[.!?])\s+(?![a-z])|(?<=[)\"”][.!?])\s+|(?<=[.!?][\"”)])\s+|[。！？।]|\n\s*\n|\f",
        r"[;:؛]\s+|[；\n]",
        r",\s+|[，、،]",
        r"\s+",
    )
]


def spans(text: str, size: int) -> list[Span]:
    """Spans of about `size` bytes that cover the text. Bytes follow tokens in any script."""
    size = max(1, size * len(text) // max(1, len(text.encode(errors="replace"))))
    found, start = [], 0
    while start < len(text):
        end = _end(text, start, size)
        if not text[start:end].isspace():
            found.append((start, end))
        start = end
    return found


def _end(text: str, start: int, size: int) -> int:
    least, aim, most = start + size // 2, start + size, start + size * 7 // 4
    if len(text) <= start + size * 5 // 4:
        return len(text)
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, least, most)]:
            return min(ends, key=lambda end: abs(end - aim))
    return min(most, len(text))
