"""Numbers as people type them. Nothing here guesses between 1,234 and 1.234."""

import re
import unicodedata
from decimal import Decimal
from typing import Literal

Mark = Literal["point", "comma"]

UNIT = re.compile(r"^[$€£¥] ?| ?[$€£¥%]$")
# A leading zero marks a code, and so does a plus before many digits: 007, +4412345678.
_MARKS: dict[Mark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_SPELLINGS = {
    mark: re.compile(
        rf"(0|[1-9]\d*|[1-9]\d{{0,2}}(?:[ '’{other}]\d{{3}})+|(?=[{own}]))"
        rf"(?:[{own}](\d+))?([eE][+-]?\d{{1,2}})?",
        re.ASCII,
    )
    for mark, (own, other) in _MARKS.items()
}
_EXACT_DIGITS = 15
# With three digits after it, a point may as well part thousands.
_PLAIN = re.compile(
    rf"(?:0|[1-9][0-9]{{0,{_EXACT_DIGITS - 1}}})(\.(?:[0-9]{{1,2}}|[0-9]{{4,20}}))?"
)


def readings(text: str) -> dict[Mark, str]:
    """`text` in plain digits, under each decimal mark that can read it."""
    if plain := _PLAIN.fullmatch(text):  # as most are written
        return {"point": text} if plain[1] else {"point": text, "comma": text}
    return _readings(text) if len(text) <= 40 and any(map(str.isnumeric, text)) else {}


def value(digits: str) -> int | float:
    number = float(digits)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _readings(text: str) -> dict[Mark, str]:
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    sign, text = "", re.sub(r"^\+(?!\d{6}|\d+ )", "", text)
    text = UNIT.sub("", text)
    if negative := re.fullmatch(r"-(.+)|\((.+)\)|(.+)-", text):
        sign, text = "-", UNIT.sub("", "".join(negative.groups("")))
    found: dict[Mark, str] = {}
    for mark, spelling in _SPELLINGS.items():
        if match := spelling.fullmatch(text):
            whole, fraction, exponent = re.sub(r"\D", "", match[1]), match[2], match[3]
            # A longer run of digits is an account or a barcode, and a float would change it.
            if len(whole) <= _EXACT_DIGITS and (whole or fraction):
                found[mark] = (
                    f"{Decimal(f'{sign}{whole}.{fraction or str()}{exponent or str()}'):f}"
                )
    return found
