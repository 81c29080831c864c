"""A page's words, from PDFium, in the order that they were drawn, which keeps columns apart."""

import ctypes
import math
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pypdfium2 import PdfPage, PdfTextPage, raw

Box = tuple[float, float, float, float]  # left, top, right, bottom, as the page is shown

# PDFium puts U+0002 for a hyphen and the line's end after it.
_LINE = re.compile(r"[^\r\n\x02]+\x02?")
_WORD = re.compile(r"\S+")
_RIGHT_TO_LEFT = re.compile(r"[\u05d0-\u05ea\u0620-\u064a\u0671-\u06d3]{2,}")
_TWO_BOXES = struct.Struct("8f")
_get_box = raw.FPDFText_GetLooseCharBox
_NUMBER = re.compile(r"[0-9][0-9.,]*[0-9]")
_SMALLER = 0.85
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_WORD_GAP = 0.8  # in lines; a heading's letters are never spaced so far apart
_OVERPRINT = 0.15  # the furthest that a second printing lies from the first, in lines


class Word(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float
    first: int = -1  # these two number its letters on the page; a value in a form has none
    last: int = -1

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def height(self) -> float:
        return self.bottom - self.top


class Letters:
    """The text of one page, which is turned so that most of that text is upright."""

    def __init__(self, page: PdfPage) -> None:
        self._text = page.get_textpage()
        self._turn = _upright(self._text, page.get_rotation())
        if self._turn != page.get_rotation():
            page.set_rotation(self._turn)
            self._text = page.get_textpage()
        self._raw = self._text.raw
        self._boxes = (raw.FS_RECTF * 2)()
        self._first, self._last = map(ctypes.pointer, self._boxes)

    def lines(self) -> list[list[Word]]:
        text = _NUMBER.sub(self._with_superscripts, self._characters())
        lines, printed = [], defaultdict[tuple[str, float, float], list[Word]](list)
        for line in _LINE.finditer(text):
            words = []
            for word in self._words(text, *line.span()):
                twins = printed[word.text, word.top // 50, word.left // 50]
                if not (twins and any(_coincide(word, twin) for twin in twins)):
                    twins.append(word)
                    words.append(word)
            lines += [words] if words else []
        return lines

    def shown(self, left: float, bottom: float, right: float, top: float) -> Box:
        """From PDF's own box, which is measured upwards and before rotation."""
        match self._turn:
            case 90:
                return bottom, left, top, right
            case 180:
                return -right, bottom, -left, top
            case 270:
                return -top, -right, -bottom, -left
        return left, -top, right, -bottom

    def letter(self, at: int) -> Word:
        return self._word("", at, at + 1)

    def size(self, at: int) -> float:
        raw.FPDFText_GetMatrix(self._raw, at, matrix := raw.FS_MATRIX())
        return float(raw.FPDFText_GetFontSize(self._raw, at) * math.hypot(matrix.c, matrix.d))

    def font(self, at: int) -> bytes:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._raw, at, name, len(name), None)
        return name.value

    def is_unmapped(self, word: Word) -> bool:
        """Its font does not say which letters its shapes are."""
        return bool(raw.FPDFText_HasUnicodeMapError(self._raw, word.first) == 1)

    def is_invisible(self, word: Word) -> bool:
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(self._raw, word.first))
        return bool(mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)

    def _characters(self) -> str:
        """One for each of PDFium's letters. Its whole text is quicker, but may leave some out."""
        count = self._text.count_chars()
        if len(text := self._text.get_text_range()) != count:
            codes = (raw.FPDFText_GetUnicode(self._raw, at) for at in range(count))
            text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)
        return str(text.replace("\ufffe", "\x02"))

    def _words(self, text: str, start: int, end: int) -> Iterator[Word]:
        for found in _WORD.finditer(text, start, end):
            word = self._word(text, *found.span())
            if not word.text.isascii() and _RIGHT_TO_LEFT.fullmatch(word.text):
                # PDFium leaves some such words in the order in which they were drawn.
                letters = [self._word(text, at, at + 1) for at in range(*found.span())]
                letters.sort(key=lambda letter: -round(letter.x, 1))
                yield word._replace(text="".join(letter.text for letter in letters))
            elif word.right - word.left <= 0.7 * (word.bottom - word.top) * len(word.text):
                yield word
            else:
                # PDFium sees no space where letter-spacing carries a string into the next cell.
                letters = [self._word(text, at, at + 1) for at in range(*found.span())]
                for run in runs(letters, _WORD_GAP * word.height):
                    yield self._word(text, run[0].first, run[-1].last + 1)

    def _word(self, text: str, start: int, end: int) -> Word:
        # Through memory that both share, since this is most of the time that a page takes.
        _get_box(self._raw, start, self._first)
        _get_box(self._raw, end - 1, self._last)
        left, top, right, bottom, left2, top2, right2, bottom2 = _TWO_BOXES.unpack(self._boxes)
        box = self.shown(
            left if left < left2 else left2,
            bottom if bottom < bottom2 else bottom2,
            right if right > right2 else right2,
            top if top > top2 else top2,
        )
        if not (text := text[start:end]).isprintable():
            # PDFium may give a character as the two halves of UTF-16.
            halves = text.replace("\x02", "-").encode("utf-16", "surrogatepass")
            text = halves.decode("utf-16", "replace")
        return Word(text, *box, start, end - 1)

    def _with_superscripts(self, number: re.Match[str]) -> str:
        """Or 10 to the 3rd would read as 103, and so would 10 with a footnote."""
        start, end = number.span()
        small = _SMALLER * self.size(start)
        while self.size(end - 1) < small and self._foot(end - 1) > self._foot(start):
            end -= 1
        return number[0][: end - start] + number[0][end - start :].translate(_RAISED)

    def _foot(self, at: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._raw, at, x, y)
        return -self.shown(x.value, y.value, x.value, y.value)[1]


def _upright(text: PdfTextPage, rotation: int) -> int:
    """By the way that lines run, since mirrored letters have no one angle."""
    count, turns = text.count_chars(), Counter[int]()
    for at in range(0, count, count // 24 + 1):
        raw.FPDFText_GetMatrix(text.raw, at, matrix := raw.FS_MATRIX())
        turns[90 * round(math.degrees(math.atan2(matrix.b, matrix.a)) / 90) % 360] += 1
    return max((rotation, *turns), key=turns.__getitem__)


def _coincide(one: Word, other: Word) -> bool:
    near = min(_OVERPRINT * one.height, (one.right - one.left) / 2)
    return abs(one.left - other.left) < near and abs(one.top - other.top) < near


def joined(words: list[Word]) -> str:
    return " ".join([word.text for word in words])


def runs(line: list[Word], gap: float) -> list[list[Word]]:
    """A line, cut wherever two words are further apart than `gap`."""
    found = [[line[0]]]
    for word in line[1:]:
        if word.left - found[-1][-1].right > gap:
            found.append([])
        found[-1].append(word)
    return found
