"""Finds the type of a column from all of its cells, and then converts them."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from sac_ingest import dates
from sac_ingest.options import Kind, Options
from sac_ingest.records import numbers
from sac_sdk.documents import Scalar
from sac_sdk.errors import Invalid

_RESERVED = {
    *("id", "url", "site", "title", "text", "published"),
    *("first_seen", "changed", "origin", "score", "snippet"),
}
# No value, in a column of numbers or dates. Among words they may be words: NA is Namibia.
MISSING = re.compile(r"(?i)n/?a|nan|null|none|[-+]?inf(inity)?|[-–—?]+|#[a-z/0]+[!?]?")
STRUCK = re.compile(r"~~((?:(?!~~).)+)~~", re.DOTALL)  # as a whole, so it is no value either
# Digits, but 1.10 is not 1.1, and nobody adds them up.
_CODE_NAME = re.compile(r"(?i)(^|[_.])(version|zip|zipcode|postcode|phone)$")
_UNIT_SIGN = re.compile(r"[$€£¥%]")
_LONGEST_VALUE = 200  # characters; a longer cell is words
_DECIMAL = re.compile(r"-?\d+\.\d+")


class Written(NamedTuple):
    """A string from a format that has types of its own, so it is neither number nor boolean."""

    text: str


Cell = Scalar | Written


def field_name(name: str) -> str:
    """A name that no part of a document has already."""
    return f"record_{name}" if name in _RESERVED else name


def is_code(name: str) -> bool:
    return bool(_CODE_NAME.search(name))


class Column:
    def __init__(self, name: str, forced: Kind | None = None) -> None:
        self.name = name
        self.forced = forced
        self.kind = "keyword"
        self.style = ""  # the decimal mark or the order of dates
        self._kinds: Counter[str] = Counter()
        self._first: dict[str, str] = {}  # of each kind: the cell and its place
        self._styles: dict[str, set[str]] = {"number": {"point", "comma"}, "date": {"dmy", "mdy"}}
        self._ambiguous: dict[str, tuple[str, str]] = {}
        self._units: set[str] = set()
        self._quoted_numbers = True

    def observe(self, cell: Cell, place: str) -> None:
        if self.forced == "keyword":
            return
        kind, found = self._classify(cell)
        if kind == "missing":
            return
        self._quoted_numbers = self._quoted_numbers and bool(_DECIMAL.fullmatch(_text(cell)))
        self._kinds[kind] += 1
        if kind not in self._first:
            self._first[kind] = f'{place} has "{_text(cell)[:40]}"'
        if found:
            self._styles[kind] &= found.keys()
            if len(found) > 1 and len(set(found.values())) > 1:
                self._ambiguous.setdefault(kind, (place, _text(cell)))
            if kind == "number":
                self._units.add("".join(_UNIT_SIGN.findall(_text(cell))))

    def shown_style(self) -> str | None:
        """The decimal mark or date order that this column proves its file to use."""
        if len(self._kinds) == 1 and len(styles := self._styles.get(min(self._kinds), ())) == 1:
            return min(styles)
        return None

    def settle(self, options: Options, elsewhere: set[str], point_is_usual: bool) -> str | None:
        """Choose the type, once every cell is seen. Gives a note if the choice may surprise."""
        if not self._kinds:
            return None
        kind = self.forced or self._kinds.most_common(1)[0][0]
        if is_code(self.name) and not self.forced:
            return None
        if kind == "keyword":
            quoted = f'Column "{self.name}" is kept as words, since its numbers are in quotes.'
            return f"{quoted} Pass --column {self.name}=number." if self._quoted_numbers else None
        odd = next((cell for other, cell in self._first.items() if other != kind), None)
        if not self._styles.get(kind, True) or (kind == "number" and len(self._units - {""}) > 1):
            odd = odd or f"its {kind}s are written in different ways"
        if odd and not self.forced:
            way_out = f" Pass --column {self.name}={kind} to leave such cells out of the field."
            return f'Column "{self.name}" is kept as words, since {odd}.' + (
                way_out if kind != "boolean" else ""
            )
        self.kind = kind
        if kind != "boolean":
            self.style = self._style(options, elsewhere, point_is_usual)
        return odd and f'Column "{self.name}" is empty where it holds no {kind}: {odd}.'

    def in_place_of_dates(self) -> str | None:
        """What it holds, once settled, if that could be dates in a spelling that is not read."""
        if self.forced or not self._kinds:
            return None
        return {"number": "numbers", "keyword": "words"}.get(self.kind)

    def convert(self, cell: Cell) -> tuple[Scalar | None, str]:
        """The field's value, and its words in the text."""
        text = _text(cell)
        if self.kind == "keyword":
            return text, text
        kind, found = self._classify(cell)
        if kind != self.kind:
            return None, text
        if kind == "boolean":
            return text.lower() == "true", text.lower()
        if isinstance(cell, int | float):
            return cell, text
        plain = found.get(self.style) or (min(found.values()) if len(found) == 1 else None)
        if plain is None or kind == "date":
            return plain, plain or text
        return numbers.value(plain), text if numbers.UNIT.search(text) else plain

    def _classify(self, cell: Cell) -> tuple[str, dict[str, str]]:
        unquoted = self.forced == "number" and isinstance(cell, Written)
        return _classify(_text(cell) if unquoted else cell)

    def _style(self, options: Options, elsewhere: set[str], point_is_usual: bool) -> str:
        kind = self.kind
        both = {"point", "comma"} if kind == "number" else {"dmy", "mdy"}
        chosen = options.decimal if kind == "number" else options.date_order
        for styles in (self._styles[kind], both & {chosen}, both & elsewhere):
            if len(styles) == 1:
                return str(min(styles))
        if kind not in self._ambiguous:
            return min(both)
        place, text = self._ambiguous[kind]
        if kind == "date":
            first, second = sorted(dates.readings(text).values())
            raise Invalid(
                f'{place.capitalize()}, column "{self.name}": "{text}" could be {first} or '
                f"{second}. Pass --date-order dmy or mdy."
            )
        if point_is_usual:
            return "point"
        first, second = numbers.readings(text).values()
        raise Invalid(
            f'{place.capitalize()}, column "{self.name}": "{text}" could be {first} or {second}. '
            "Pass --decimal point or comma."
        )


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Written):
        return cell.text
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def _classify(cell: Cell) -> tuple[str, dict[str, str]]:
    """The cell's kind, and its meaning under each style that can read it."""
    if isinstance(cell, str | Written):
        is_short = len(text := _text(cell)) <= _LONGEST_VALUE
        return _classify_text(text, isinstance(cell, str)) if is_short else ("keyword", {})
    if isinstance(cell, bool):
        return "boolean", {}
    return ("number" if isinstance(cell, float) or abs(cell) <= 2**53 else "keyword"), {}


@lru_cache(maxsize=16_384)  # most columns repeat their values, and each cell is read twice
def _classify_text(text: str, is_untyped: bool) -> tuple[str, dict[str, str]]:
    if is_untyped:
        if amounts := numbers.readings(text):
            return "number", dict(amounts.items())
        if text.lower() in ("true", "false"):
            return "boolean", {}
    if days := dates.readings(text):
        return "date", dict(days.items())
    return ("missing" if MISSING.fullmatch(text) or STRUCK.fullmatch(text) else "keyword"), {}
