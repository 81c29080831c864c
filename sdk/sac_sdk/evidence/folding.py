"""Rewrites a text as a reader sees it, and remembers where each part of it came from."""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

Span = tuple[int, int]

_PLAIN = (
    dict.fromkeys("‘’‚‛′ʼ‹›", "'")
    | dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"…": "..."}
)
_UNSEEN = "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
# Ligatures and full-width forms too, but not all that NFKC changes: it would make 102 of 10².
_TYPOGRAPHY = re.compile(
    rf"[{''.join(_PLAIN)}{_UNSEEN}\ufb00-\ufb06\uff01-\uff5e](?:(?<=\xad)[ \r]*\n\s*)?"
)
_ACCENTED = re.compile(r"[^\W\d][\u0300-\u036f\u3099\u309a]+|[\u1100-\u11ff]+")
_MARKDOWN = re.compile(
    r"(?:^|(?=[-\\<&!\[\]*_`]))(?:"  # only for speed
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|<(?P<address>https?://[^\s<>]{1,2000})>"
    r"|(?P<entity>&#?\w{2,8};)"
    r"|(?P<line_break><br ?/?>)"
    r"|^[ \t]{0,12}(?:#{1,6}|>+|[-*+•])[ \t]"
    r"|!?\[(?=[^\[\]]{0,500}\]\()"
    r"""|\]\((?:[^()\s]|\([^()\s]{0,200}\)){0,2000}(?: "[^"\n]{0,200}")?\)"""
    # Emphasis, but not the signs in 2*3, 2**3 or snake_case.
    r"|(?<![\d*])\*{2,3}|\*{2,3}(?![\d*])|(?<![\w*])\*(?=\S)|(?<=\S)\*(?![\w*])"
    r"|(?<!\w)_{1,3}(?=[^\s_])|(?<=[^\s_])_{1,3}(?!\w)|`"
    r"|(?<=[a-z])-\r?\n(?=[a-z]))",
    re.MULTILINE,
)


def flatten(text: str) -> str:
    return " ".join(text.split())


def composed(text: str) -> str:
    return text if unicodedata.is_normalized("NFC", text) else _ACCENTED.sub(_composed_letter, text)


def plain_typography(text: str) -> str:
    return text if text.isascii() else _TYPOGRAPHY.sub(_plain_character, text)


def without_markdown(text: str) -> str:
    return _MARKDOWN.sub(_rendered, text)


def _composed_letter(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", match[0])


def _plain_character(match: re.Match[str]) -> str:
    if match[0][0] in _UNSEEN:
        return ""
    return _PLAIN.get(match[0]) or unicodedata.normalize("NFKC", match[0])


def _rendered(match: re.Match[str]) -> str:
    if match["entity"]:
        return plain_typography(html.unescape(match[0]))
    return " " if match["line_break"] else match["escaped"] or match["address"] or ""


class Fold(NamedTuple):
    """`apply` is quick. The other two say what it changed, for when a place is wanted."""

    apply: Callable[[str], str]
    pattern: re.Pattern[str]
    replacement: Callable[[re.Match[str]], str]


SPACE = Fold(flatten, re.compile(r"\A\s+|\s\s+"), lambda match: " " if match.start() else "")
ACCENTS = Fold(composed, _ACCENTED, _composed_letter)
TYPOGRAPHY = Fold(plain_typography, _TYPOGRAPHY, _plain_character)
MARKDOWN = Fold(without_markdown, _MARKDOWN, _rendered)


class Folded:
    def __init__(self, original: str, fold: Fold) -> None:
        self._original, self._fold = original, fold
        self.text = fold.apply(original)

    def original_span(self, span: Span) -> Span:
        """It takes in what was dropped at either edge, so that bold marks stay in pairs."""
        start, end = span
        starts, ends, old_starts, old_ends = self._edits
        n = bisect_left(starts, start, lo=1) - 1
        start = old_starts[n] if start < ends[n] else old_ends[n] + start - ends[n]
        n = bisect_right(ends, end)
        if n < len(starts) and starts[n] < end:
            return start, old_ends[n]
        return start, old_ends[n - 1] + end - ends[n - 1]

    @cached_property
    def _edits(self) -> tuple[list[int], ...]:
        """Where each replacement of another length starts and ends, now and in the original."""
        edits, shift = [(0, 0, 0, 0)], 0
        for match in self._fold.pattern.finditer(self._original):
            start, end = match.span()
            length = len(self._fold.replacement(match))
            if length != end - start:
                edits.append((start + shift, start + shift + length, start, end))
                shift += length - (end - start)
        return tuple(map(list, zip(*edits, strict=True)))
