"""Ranks texts that are already in hand: with BM25, then with a cross-encoder if there is one."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.host.arguments import at_most, source_of, within
from sac_sdk.index.analysis import ranking, terms
from sac_sdk.pure.structure import headings
from sac_sdk.semantic import Models

K1, B = 1.2, 0.75
PASSAGE = 800  # characters


def rerank(query: str, items: list[Record | str], k: int, models: Models) -> list[Any]:
    within("k", k, limits.READ_DOCUMENTS)
    at_most(len(items), limits.READ_DOCUMENTS, "items")
    _check_size(sum(len(part) for item in items for part in _parts(item)))
    ranked = _best(query, ["\n".join(_parts(item)) for item in items], k, models)
    return [
        item | {"score": score} if isinstance(item := items[n], dict) else item
        for n, score in ranked
    ]


def passages(query: str, documents: list[Record], k: int, models: Models) -> list[Record]:
    within("k", k, limits.HITS)
    at_most(len(documents), limits.READ_DOCUMENTS, "documents")
    _check_size(sum(len(document["text"]) for document in documents))
    parts = [(one, heading, text) for one in documents for heading, text in split(one["text"])]
    texts = [text if heading in text else f"{heading}\n{text}" for _, heading, text in parts]
    found = []
    for n, score in _best(query, texts, k, models):
        document, heading, text = parts[n]
        about = {"source": source_of(document), "title": document.get("title", "")}
        found.append(about | {"heading": heading, "text": text, "score": score})
    return found


def split(text: str, size: int = PASSAGE) -> Iterator[tuple[str, str]]:
    """Exact parts of a text, each with the heading above its start. They break at headings."""
    lines = text.split("\n")
    marks = [(0, 0, ""), *headings(lines), (len(lines), 0, "")]
    start, above, length = 0, "", 0
    for (first, level, heading), (end, next_level, _) in pairwise(marks):
        if not length:
            start, above = first, heading[:200]
            own_level = level
        length += sum(len(line) + 1 for line in lines[first:end])
        # Short subsections stay with their parent, which says what they are about.
        if length < size / 2 and next_level > own_level and end < len(lines):
            continue
        for piece in _pieces("\n".join(lines[start:end]), size):
            yield above, piece
        length = 0


def _pieces(text: str, size: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = len(text)
        if end - start > size * 1.25:
            marks = ("\n\n", "\n", ". ", "。", " ")
            breaks = (text.rfind(mark, start + size // 3, start + size) for mark in marks)
            end = next((place + 1 for place in breaks if place >= 0), start + size)
        if piece := text[start:end].strip():
            yield piece
        start = end


def bm25(query: str, texts: list[str]) -> list[float]:
    wanted = {term for phrase in ranking(query) for term in phrase}
    lengths, counts = [], []
    for text in texts:
        words = terms(text)
        lengths.append(len(words))
        counts.append(Counter(filter(wanted.__contains__, words)))
    spread = Counter(term for count in counts for term in count)
    weight = {term: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for term, n in spread.items()}
    mean = sum(lengths) / len(texts) if any(lengths) else 1
    return [
        math.fsum(
            weight[term] * n * (K1 + 1) / (n + K1 * (1 - B + B * length / mean))
            for term, n in count.items()
        )
        for count, length in zip(counts, lengths, strict=True)
    ]


def _best(query: str, texts: list[str], k: int, models: Models) -> list[tuple[int, float]]:
    ranked = sorted(enumerate(bm25(query, texts)), key=lambda pair: -pair[1])
    if reranker := models.reranker():
        within("k", min(k, len(texts)), limits.RERANKED, "A cross-encoder scores no more.")
        places = [n for n, _ in ranked[: limits.RERANKED]]
        scores = reranker.score(query, [texts[n] for n in places])
        ranked = sorted(zip(places, scores, strict=True), key=lambda pair: -pair[1])
    return ranked[:k]


def _parts(item: Record | str) -> list[str]:
    if isinstance(item, str):
        return [item]
    body = item.get("text") or item.get("snippet")
    parts = [item.get("title"), body] if body else item.values()
    return [part for part in parts if isinstance(part, str)]


def _check_size(characters: int) -> None:
    at_most(characters, limits.RANKED_CHARACTERS, "characters", "Narrow them with search() first.")
