"""What in a document bears on an answer that cites it, and whether the model was shown that."""

import re
from collections.abc import Iterator

from msgspec import Struct

from sac_sdk.documents import Record
from sac_sdk.evidence.folding import Span
from sac_sdk.evidence.quotes import Source, occurrences

PASSAGE = 400  # characters
RUN = 4  # words in a row that show a sentence to have been shown
BESIDE = 300  # characters of output on either side of a source's name that are taken to be about it

# In scripts without spaces, each character stands for a word.
_WORD = re.compile(r"[^\W_\u0e00-\u0eff\u2e80-\u9fff]+|[^\W_]")
_SENTENCE = re.compile(rf"\S(?:.{{0,{PASSAGE}}}?(?:[.!?](?=\s)|[。！？]|$)|.{{0,{PASSAGE}}})", re.M)
_ADDRESS = re.compile(r"\w{1,10}://\S+")
_OMITTED = re.compile(r"\.{3}|…|\[[^\[\]]{0,200}\]")
_NOT_FIELDS = ("id", "url", "site", "text", "title", "first_seen", "changed")
_EDGE_MARKS = " .,;:!?。、"


class Support(Struct):
    quoted: dict[str, str]  # each of the answer's quotations that it has, with its sentence
    shown: str | None  # of what the model was shown, that closest to the answer; "" if only fields
    closest: str | None  # the same, of all the text


class Output:
    """All that the model was shown."""

    def __init__(self, text: str) -> None:
        self._text = text.replace("\\n", " ")  # as a printed list or dict has its line breaks
        words = words_of(self._text)
        self._runs = {run for length in range(2, RUN + 1) for run in _runs(words, length)}

    def has_part_of(self, words: list[str]) -> bool:
        return not self._runs.isdisjoint(_runs(words, min(RUN, len(words))))

    def words_beside(self, source: str) -> set[str]:
        """Those that could tell one document from another: numbers, and the longer words."""
        found: set[str] = set()
        for match in re.finditer(rf"(?<!\w){re.escape(source)}(?!\w)", self._text):
            start = max(0, match.start() - BESIDE)
            near = _ADDRESS.sub(" ", self._text[start : match.end() + BESIDE])
            found.update(words_of(near.replace(source, " ")))
        return {word for word in found if len(word) > 3 or not (word.isascii() and word.isalpha())}


def support(document: Record, said: str, quotations: list[str], output: Output) -> Support:
    """`said` is the part of the answer that cites the document."""
    text, title = Source(document["text"]), Source(document["title"])
    # An answer may be the document's own words without saying so.
    verbatim = [one for one in _SENTENCE.findall(said)[-1:] if len(words_of(one)) > 1]
    sought = [*quotations, *verbatim]
    quoted = {one: around for one in sought if (around := passage_with(one, text, title))}
    wanted = set(words_of(said))
    beside = output.words_beside(document["url"] or document["id"])
    sentences = {one.strip(): words_of(one) for one in [*_SENTENCE.findall(text.text), title.text]}
    shared = {one: sum(map(len, wanted.intersection(words))) for one, words in sentences.items()}
    # Whole phrases may have been printed, or only values that the program took from them.
    printed = [one for one, words in sentences.items() if output.has_part_of(words)]
    drawn_on = [one for one, words in sentences.items() if not beside.isdisjoint(words)]
    shown = max(printed or drawn_on, key=shared.__getitem__, default=None)
    fields = [value for name, value in document.items() if value and name not in _NOT_FIELDS]
    if shown is None and not beside.isdisjoint(words_of(str(fields))):
        shown = ""
    closest = max(shared, key=shared.__getitem__)
    return Support(quoted, shown, closest if shared[closest] else None)


def passage_with(quotation: str, text: Source, title: Source) -> str | None:
    """The sentence around a quotation, which may leave words out as quotations do."""
    parts = [part.strip(_EDGE_MARKS) for part in _OMITTED.split(quotation)]
    spans: list[Span] = []
    source = text
    for part in filter(None, parts):
        spellings = (part, part[0].swapcase() + part[1:])
        found = next(filter(None, (occurrences(one, text, title) for one in spellings)), None)
        later = [span for span in found.spans if span >= max(spans, default=span)] if found else []
        if not (found and later):
            return None
        source = found.source
        spans.append(later[0])
    return _sentences_around(source.text, spans[0][0], spans[-1][1]) if spans else None


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[n:] for n in range(length)), strict=False)


def _sentences_around(text: str, start: int, end: int) -> str:
    end = min(end, start + 2 * PASSAGE)
    near = _SENTENCE.finditer(text, max(0, start - PASSAGE), end + PASSAGE)
    spans = [one.span() for one in near if one.start() < end and one.end() > start]
    return text[spans[0][0] : spans[-1][1]].strip()
