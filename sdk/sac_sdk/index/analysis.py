"""Text to terms, once for both indexes, so that they see the same words.

Terms are stored: a change to what `terms` gives is a new index format.
"""

import re
import string
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

import Stemmer

from sac_sdk.index.languages import COMMON_WORDS, ENGLISH

Phrase = tuple[str, ...]  # terms that must be next to each other; most often just one

# Scripts without spaces between words. Each character is a term, and a query is read in pairs.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
# `\w` leaves out the vowel signs of Indic scripts, which would cut their words up.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0971-\u0dff])"
_TERM = re.compile(
    rf"[{_UNSPACED}]"
    rf"|(?<!\w)[a-z](?:\+\+|#(?!\w))"  # C++ and C# are not C
    rf"|(?<=\d)\.\d{_LETTER}{{0,63}}"  # 20.04 is "20 .04": not 20-04, nor the end of 1.20.04
    rf"|(?<=\w)::(?=\w)"
    rf"|{_LETTER}{{1,64}}"
)
_JOINED = re.compile(rf"([{_UNSPACED}]+)|(?:{_LETTER}|[-_.':@+#])+")
_UNSAID = re.compile(r"(?<=\w)'s\b|\bv(?=\d+\.\d)")
_SIGN = re.compile(r"[^\w\s]|_")
_TYPOGRAPHIC = {
    **dict.fromkeys([*range(0x300, 0x370), *range(0x591, 0x5BE), *range(0x64B, 0x653)]),
    **dict.fromkeys([0xAD, 0x200B, 0x200C, 0x200D, 0x2060, 0xFE0F, 0xFEFF]),
    **str.maketrans("‘’ʼ“”„‐–−", "'''\"\"\"---"),
}
_PLAIN = {**_TYPOGRAPHIC, **str.maketrans("øłđı", "oldi")}
_REMEMBERED = 100_000
_ALPHANUMERIC = (string.ascii_letters + string.digits).encode()
_ASCII = bytes(range(128))
_NOT_ALPHANUMERIC = _ASCII.translate(None, _ALPHANUMERIC)
# For UTF-8: lowers ASCII letters, and gives a space for each sign that takes no part in a term.
_SEPARATED = bytes(
    byte if byte > 127 or byte in _ALPHANUMERIC + b"_.'+#:" else 32 for byte in range(256)
).lower()


def fold(text: str) -> str:
    """Without case, accents or typographic variants."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", decomposed.translate(_PLAIN))


def _lowered(text: str, language: str) -> str:
    """Other languages keep their accents until they are stemmed, since their endings have them."""
    if language == ENGLISH:
        return fold(text)
    lower = unicodedata.normalize("NFKC", text).casefold()
    return unicodedata.normalize("NFC", lower).translate(_TYPOGRAPHIC)


def _words(text: str, language: str) -> list[str]:
    return _TERM.findall(_UNSAID.sub("", _lowered(text, language)))


class _Known(dict[bytes, str]):
    """The terms between two separators, each with a space after it. Most have been seen before."""

    def __init__(self, language: str) -> None:
        self._language, self._stem = language, Stemmer.Stemmer(language, 0).stemWords

    def stems(self, words: list[str]) -> list[str]:
        stems: list[str] = self._stem(words)
        if self._language == ENGLISH:
            return stems
        return [fold(stem or word) for stem, word in zip(stems, words, strict=True)]

    def __missing__(self, chunk: bytes) -> str:
        if chunk.isalnum() and len(chunk) <= 64:
            found = self.stems([chunk.decode()])[0] + " "
        elif chunk.endswith((b".", b":")):
            found = self[chunk.rstrip(b".:")]
        else:
            words = _words(chunk.decode(errors="surrogatepass"), self._language)
            found = " ".join([*self.stems(words), ""])
        if len(self) >= _REMEMBERED:
            self.clear()
        if len(chunk) <= 80:
            self[chunk] = found
        return found


_known = cache(_Known)


def spaced_terms(text: str, language: str = ENGLISH) -> str:
    """The terms with one space between them, as an index takes them."""
    chunks = text.encode(errors="surrogatepass").translate(_SEPARATED).split()
    return "".join(map(_known(language).__getitem__, chunks))[:-1]


def terms(text: str, language: str = ENGLISH) -> list[str]:
    return spaced_terms(text, language).split()


def signs(text: str) -> list[str]:
    """A term for each different symbol, so that a query with no word in it finds something."""
    encoded = text.encode(errors="surrogatepass")
    # `translate` finds the ASCII characters that occur without making an object of each.
    present = _NOT_ALPHANUMERIC.translate(None, _NOT_ALPHANUMERIC.translate(None, encoded))
    rest = "" if text.isascii() else encoded.translate(None, _ASCII).decode(errors="surrogatepass")
    return list(_signs_among(present, frozenset(rest)))


@lru_cache(maxsize=2048)
def _signs_among(plain: bytes, others: frozenset[str]) -> tuple[str, ...]:
    found = _SIGN.findall(fold(" ".join([plain.decode(), *others])))
    return tuple(f"#{ord(sign):x}" for sign in sorted(set(found)))


def in_title(phrase: Phrase) -> Phrase:
    return tuple(f"^{term}" for term in phrase)


def _compounds(query: str, language: str) -> list[tuple[str, Phrase]]:
    """What the query joins without a space, as written and as terms."""
    found: list[tuple[str, Phrase]] = []
    for match in _JOINED.finditer(_lowered(query, language)):
        if match[1] and len(match[1]) > 1:
            found += [(a + b, (a, b)) for a, b in pairwise(match[1])]
        elif phrase := tuple(terms(match[0], language)):
            found.append((match[0].strip("-_.':@"), phrase))
    return found or [("", (sign,)) for sign in signs(query)]


def required(query: str, language: str = ENGLISH) -> list[Phrase]:
    """What a document must hold to have every term of the query."""
    return list(dict.fromkeys(phrase for _, phrase in _compounds(query, language)))


def consecutive(text: str, language: str = ENGLISH) -> list[Phrase]:
    """What a document must hold to have the text as a phrase."""
    phrase = tuple(terms(text, language))
    return [phrase] if phrase else required(text, language)


def holding(phrase: str, documents: list[list[str]], language: str = ENGLISH) -> list[bool]:
    """For each document's title and text, whether an index would find the phrase there."""
    if words := spaced_terms(phrase, language):
        return [
            any(f" {words} " in f" {spaced_terms(t, language)} " for t in texts)
            for texts in documents
        ]
    wanted = set(signs(phrase))
    return [bool(wanted) and wanted <= set(signs("".join(texts))) for texts in documents]


def ranking(query: str, language: str = ENGLISH) -> list[Phrase]:
    """What a document may hold to rank for the query."""
    shouted = {word.lower() for word in re.findall(r"\b[A-Z]{2,}\b", query)}
    found: list[Phrase] = []
    for written, phrase in _compounds(query, language):
        if written in COMMON_WORDS[language] and written not in shouted:
            continue
        found.append(phrase)
        if len(phrase) > 1:
            found += [(term,) for term in _telling_pieces(written, language)]
    return list(dict.fromkeys(found)) or required(query, language)


def _telling_pieces(written: str, language: str) -> list[str]:
    """The pieces that mean something alone: those of `multi-agent`, none of `AB-2024-17`."""
    pieces = _words(written, language)
    numbered = any(piece.isdigit() for piece in pieces)
    words = [
        piece
        for piece in pieces
        if piece[0].isalpha() and len(piece) >= (5 if numbered else 2)
        if piece not in COMMON_WORDS[language]
    ]
    return _known(language).stems(words)


def identifiers(query: str, language: str = ENGLISH) -> list[Phrase]:
    """The codes, versions and dotted names in a query. A page titled with one is about it."""
    return [
        phrase
        for written, phrase in _compounds(query, language)
        if re.search(r"[\d_.:]", written) and not written.isdigit()
    ]
