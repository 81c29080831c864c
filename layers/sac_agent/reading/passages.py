"""Cuts a text into passages at the ends of its sentences."""

import re

Span = tuple[int, int]

PASSAGE_BYTES = 300  # what is ranked
PART_BYTES = 24_000  # what one call reads of a document that is read whole

# It starts with one class of characters, which lets a search skip quickly to the next of them.
_SENTENCE_END = r"""[.!?。！？।\f\n](?:
    (?<=[\w)"”]{2}[.!?]) ["”)]? \s+ (?![a-z\s])  # not after an initial, nor before a small letter
  | (?<=[。！？।\f])
  | (?<=\n) \s*\n
)"""
# From the best place to cut to the worst.
_BREAKS = [
    re.compile(pattern, re.VERBOSE)
    for pattern in (_SENTENCE_END, r"[;:؛]\s+|[；\n]", r",\s+|[，、،]", r"\s+")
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
