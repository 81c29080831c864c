"""The numbers and amounts in a folded, lower-case text, each with what it may mean."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

GROUP_SPACE = "\0"  # stands for a no-break or thin space between groups of digits
UNITS = {"usd": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£", "jpy": "¥"}
UNITS |= {"percent": "%", "per cent": "%"}
SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "bn": 9, "mn": 6, "mio": 6}
MONEY_SCALES = {"k": 3, "m": 6, "mm": 6, "b": 9}  # without a currency, 5m may be five metres
NEARBY = 24  # characters on either side that decide whether a place is inside a number
LONGEST = 60  # characters. Anything longer is a code, and is compared as text.
_SIGN_WIDTH = 8  # characters before the digits in which a sign and a currency are sought
_SCALE_WIDTH = 1 + max(map(len, SCALES))

_DIGITS = re.compile(
    r"(?:\d{1,3}(?:[ \0]\d{3}){1,8}(?!\d)|\d+|(?<![\w.)\]])(?=\.\d))"
    r"(?:[.,]\d+|'\d{3}(?!\d))*(?:e[+-]?\d\d?\b)?"
)
# What comes before the digits, written backwards. A hyphen is a minus only where a word may begin.
_STARTS_A_WORD = r"""(?![^\s(\[{:=|*_~<>≤≥≈,;/"'$€£¥₹])"""
_BEFORE = re.compile(
    rf"(?P<minus>-{_STARTS_A_WORD})?(?: ?(?P<unit>[$€£¥₹]|(?:dsu|rue|pbg|ypj)\b)"
    rf"(?P<outer_minus>-{_STARTS_A_WORD})?)?(?P<bracket>\()?"
)
_AFTER = re.compile(
    rf"(?:[ -]?(?P<scale>{'|'.join(SCALES)})\b|(?P<money_scale>{'|'.join(MONEY_SCALES)})\b)?"
    rf"(?: ?(?P<unit>[$€£¥₹%](?!\d)|(?:{'|'.join(UNITS)})(?=s?\b))s?)?(?P<bracket>\))?"
)
_SCALE = "|".join(SCALES | MONEY_SCALES)
# Matches wherever a place may be inside a number, which spares most places the full reading.
_MAY_BE_INSIDE = re.compile(
    rf"(?<=\d)(?:[.,' \0]?\d|e[+-]?\d|[ -]?(?:{_SCALE})\b)"
    rf"|(?<=\d[,' \0e])\d|(?<=\d[ -])(?:{_SCALE})"
    r"|(?<=[-+.$€£¥₹])(?<![\da-df-z]-)[$€£¥₹]?\.?\d"
)
_WITH_POINT = re.compile(r"(?:\d*|[^0\D]\d{0,2}(?:(?:,\d\d)*[,' \0]\d{3})+)(?:\.\d+)?(?:e.+)?")
_WITH_COMMA = re.compile(r"(?:\d+|[^0\D]\d{0,2}(?:[.' \0]\d{3})+)(?:,\d+)?")
_UNGROUP = str.maketrans("", "", ",' \0")
_SWAP_MARKS = str.maketrans(",.", ".,")


class Number(NamedTuple):
    start: int  # with its sign
    end: int  # with its scale
    values: tuple[Decimal, ...]  # none for the likes of 1.2.3
    unit: str  # a currency's sign, "%" or nothing
    bare: bool  # only digits and a point, as a version or a code has
    divisible: bool  # it may as well be several numbers in a row, which are listed too
    length: int  # with its unit


def numbers(text: str, near: tuple[int, int] | None = None) -> Iterator[Number]:
    """With `near`, those too far from that span to reach it with a sign or a scale are left out."""
    for match in _DIGITS.finditer(text):
        digits, start = match[0], match.start()
        if near and not (start - _SIGN_WIDTH < near[1] and match.end() + _SCALE_WIDTH > near[0]):
            continue
        parts = _parts(digits)
        yield _number(text, start, match.end(), divisible=bool(parts))
        for part in parts:
            yield _number(text, start, start + len(part))
            start += len(part) + 1


def is_inside_a_number(text: str, place: int) -> bool:
    if not _MAY_BE_INSIDE.match(text, place):
        return False
    start = max(0, place - NEARBY)
    nearby = numbers(text[start : place + NEARBY])
    return any(one.start < place - start < one.end and not one.divisible for one in nearby)


def _parts(digits: str) -> list[str]:
    """1,2,3 is a list, and 100 200 may be two cells of a table. 1 000 is one number."""
    if " " in digits and " 0" not in digits:
        return digits.split(" ")
    return digits.split(",") if "," in digits and not _readings(digits, "") else []


def _number(text: str, start: int, end: int, *, divisible: bool = False) -> Number:
    digits = text[start:end]
    before = _BEFORE.match(text[max(0, start - _SIGN_WIDTH) : start][::-1])
    after = _AFTER.match(text, end)
    assert before and after
    unit = (before["unit"] or "")[::-1] or after["unit"] or ""
    unit = UNITS.get(unit, unit)
    values = _readings(digits, unit)
    length = len(before[0].rstrip("(")) + len(digits) + len(after[0].rstrip(")"))
    bare = not unit and digits.replace(".", "").isdigit()
    scale = "money_scale" if after["money_scale"] and unit not in ("", "%") else "scale"
    if after[scale]:
        values = [value.scaleb((SCALES | MONEY_SCALES)[after[scale]]) for value in values]
        end, bare = after.end(scale), False
    elif after["money_scale"]:
        length = 0
    if before["minus"] or before["outer_minus"]:
        values = [value.copy_negate() for value in values]
        start -= before.end("outer_minus" if before["outer_minus"] else "minus")
    elif before["bracket"] and after["bracket"] and not bare:  # as accounts write a loss
        values += [value.copy_negate() for value in values]
    return Number(start, end, tuple(values), unit, bare, divisible, length)


def _readings(digits: str, unit: str) -> list[Decimal]:
    """4,500 is 4500 and 4.500 is 4.5, but an amount in euros may be written either way."""
    if len(digits) > LONGEST:
        return []
    found = [digits] if _WITH_POINT.fullmatch(digits) else []
    if (not found or unit == "€") and _WITH_COMMA.fullmatch(digits):
        found.append(digits.translate(_SWAP_MARKS))
    return [Decimal(one.translate(_UNGROUP)) for one in found]
