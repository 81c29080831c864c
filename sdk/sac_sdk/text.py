"""Estimates tokens and truncates text. A cut always leaves a mark.

Each model has a tokenizer of its own, and the product carries none of them.
"""

import math
import re

ELLIPSIS = "…"
CUT = "\n[… {:,} characters cut …]\n"
_TOKEN = re.compile(r"[A-Za-z]{1,11}|\d{1,3}|[^\w\s]{1,3}|\n+|[^\x00-\x7f]| (?=\d)")
# Up to four letters, an indent, or any other byte that does not lead a character.
_SHORT_TOKEN = re.compile(rb" ?[A-Za-z][a-z]{0,3}| {1,8}|[^\xc0-\xff]")


def tokens(text: str) -> int:
    """A typical count, for laying out a prompt."""
    return len(_TOKEN.findall(text))


def tokens_at_most(data: bytes) -> int:
    """A deliberately high count for UTF-8 text, for a budget that must not be overspent.

    A token is about four bytes of English, three of code, and one or two of numbers or rare
    scripts.
    """
    return max(math.ceil(len(data) / 2.5), _SHORT_TOKEN.subn(b"", data)[1])


def clip(text: str, most: int, mark: str = ELLIPSIS) -> str:
    """Keep the first `most` characters. A `{}` in the mark gets the number that were cut."""
    return text if len(text) <= most else text[:most] + mark.format(len(text) - most)


def clip_to_tokens(text: str, most: int) -> str:
    """Keep the start, ellipsis included, at three bytes a token. For English that errs short."""
    data, room = text.encode(), most * 3
    if len(data) <= room:
        return text
    return data[: room - len(ELLIPSIS.encode())].decode(errors="ignore") + ELLIPSIS if room else ""


def shorten(text: str, most: int) -> str:
    """Keep the start and the end, and say that the rest was cut."""
    if len(text) <= most:
        return text
    half = (most - len(CUT.format(len(text)))) // 2
    return text[:half] + CUT.format(len(text) - 2 * half) + text[len(text) - half :]


def lines(*parts: str | None) -> str:
    return "\n".join(part.rstrip("\n") for part in parts if part)
