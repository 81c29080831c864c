"""The few lines of a hit that show why it was found."""

import re
from functools import lru_cache

from sac_sdk.index import analysis
from sac_sdk.index.languages import ENGLISH

WIDTH = 240
_LEAD = 50
_TRIED = 6  # occurrences of each word


@lru_cache(maxsize=256)
def _needles(query: str, language: str) -> list[str]:
    """How the query's words begin in any of their forms, and its identifiers whole."""
    wanted = analysis.ranking(query, language)
    found = [] if query.isascii() else ["".join(p) for p in wanted if not p[0].isascii()]
    for word in re.findall(r"\w+(?:[-.':]+\w+)*[+#]*", query):
        for piece in (word, *re.findall(r"[^\W_]+", word)):
            phrase = tuple(analysis.terms(piece, language))
            if phrase in wanted:
                plain = analysis.fold(piece)
                start = plain if len(phrase) > 1 else plain[: len(phrase[0])]
                if len(phrase) == 1 and start != phrase[0]:  # "studi" is for "study" too
                    start = start[:-1]
                found += [start, piece.lower()[: len(start)]]
    return list(dict.fromkeys(filter(None, found)))[:32] or query.split()[:1]


def _places(text: str, needles: list[str]) -> list[tuple[int, str]]:
    places = []
    for needle in needles:
        at = -1
        for _ in range(_TRIED):
            at = text.find(needle, at + 1)
            if at < 0:
                break
            if not (at and text[at - 1].isalnum() and needle.isascii()):
                places.append((at, needle))
    return sorted(places)


def _best(places: list[tuple[int, str]]) -> int:
    """Where the most of the query is close together. Longer words tend to be the rarer."""
    best, most, end = 0, 0, 0
    for first, (start, _) in enumerate(places):
        reached = end
        while end < len(places) and places[end][0] < start + WIDTH - _LEAD:
            end += 1
        if end > reached:
            weight = sum(map(len, {needle for _, needle in places[first:end]}))
            if weight > most:
                best, most = start, weight
    return best


def snippet(text: str, query: str | None, language: str = ENGLISH) -> str:
    """The text's own words on one line, with "…" where it was cut."""
    start = 0
    if query and len(text) > WIDTH:
        needles = _needles(query, language)
        places = _places(text.lower(), needles)
        if not places and not text.isascii():
            same_length = {ord(c): analysis.fold(c)[:1] or c for c in set(text)}
            places = _places(text.translate(same_length), needles)
        start = max(0, min(_best(places) - _LEAD, len(text) - WIDTH + _LEAD))
    words = text[start : start + WIDTH].split()
    cut = start + WIDTH < len(text)
    if start and words and len(words[0]) < 30 and not text[start - 1].isspace():
        del words[0]
    if cut and len(words) > 1 and len(words[-1]) < 30:
        del words[-1]
    return ("…" if start else "") + " ".join(words) + ("…" if cut else "")
