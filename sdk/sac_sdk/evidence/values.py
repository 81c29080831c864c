"""Whether a quote states a value, judged by the source's whole words, numbers and dates."""

import re
import unicodedata
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from sac_sdk.documents import Scalar
from sac_sdk.evidence.dates import Day, date_in_full, dates, may_name
from sac_sdk.evidence.folding import Span, composed, flatten, plain_typography, without_markdown
from sac_sdk.evidence.numbers import GROUP_SPACE, LONGEST, Number, is_inside_a_number, numbers

_GROUP_SPACE = re.compile(r"(?<=\d)[\xa0\u2009\u202f](?=\d{3})")
_MAY_BE_A_VALUE = re.compile(r"(?:[^\W\d]{3,10}[.,]? (?:de )?|\W{0,4}|\w{3})\d")
_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}
# These are common words, so they count only as a whole line, table cell or field's value.
_STANDING_ALONE = re.compile(
    r"""^[^\w\n]*(yes|no|true|false)[^\w\n.,;]*$
      | [:=|][^\w\n:=|]*(yes|no|true|false)(?=[^\w\n]*?(?:$|[|,;}]|\.(?!\s?\d)))""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def yes_or_no(value: Scalar) -> bool | None:
    return _YES_OR_NO.get(str(value).strip().lower())


def scalars(value: Any) -> list[Scalar]:
    """What a cell claims: each item of a list or dict, and nothing if it is blank."""
    if isinstance(value, str):
        return [value] if value.strip() else []
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return [scalar for item in items for scalar in scalars(item)]
    return [] if value is None else [value]


class Passage:
    """A quote in the source's own words, with those on either side of it."""

    def __init__(self, before: str, quote: str, after: str) -> None:
        self._parts = before, quote, after
        before, quote, after = map(_folded, self._parts)
        # The dots keep the spaces that touch the quote.
        before, after = flatten(f"{before}.")[:-1], flatten(f".{after}")[1:]
        self._grouped = before + flatten(quote) + after
        self._text = self._grouped.replace(GROUP_SPACE, " ")
        self._start, self._end = len(before), len(self._text) - len(after)
        self._stated: dict[tuple[type, Scalar], bool] = {}  # by type, as Python takes True for 1

    def states(self, value: Scalar) -> bool:
        if (stated := self._stated.get(key := (type(value), value))) is None:
            stated = self._states(value) or bool(self._rendered and self._rendered._states(value))
            self._stated[key] = stated
        return stated

    def _states(self, value: Scalar) -> bool:
        if not isinstance(value, str | bool):
            return Decimal(str(value)) in self._amounts
        if (answer := yes_or_no(value)) is not None:
            return answer in self._answers
        words, days, amount = _meanings(str(value))
        if self._has_words(words):
            return True
        if days:
            return may_name(self._text, days) and not days.isdisjoint(self._days)
        return amount is not None and self._has_amount(amount)

    def _has_words(self, words: str) -> bool:
        start = self._text.find(words, self._start, self._end) if words else -1
        while start >= 0:
            if not cuts_a_word(self._grouped, (start, start + len(words))):
                return True
            start = self._text.find(words, start + len(words), self._end)
        return False

    def _has_amount(self, wanted: Number) -> bool:
        """Two bare numbers must be spelled alike, since version 2.10 is not version 2.1."""
        return any(
            wanted.unit in ("", number.unit) and not (wanted.bare and number.bare)
            for value in wanted.values[:1]
            for number in self._amounts.get(value, [])
            if value in number.values
        )

    @cached_property
    def _amounts(self) -> dict[Decimal, list[Number]]:
        found: dict[Decimal, list[Number]] = {}
        for number in numbers(self._grouped, (self._start, self._end)):
            if self._touches(number.start, number.end):
                shares = [value / 100 for value in number.values if number.unit == "%"]
                for value in (*number.values, *shares):
                    found.setdefault(value, []).append(number)
        return found

    @cached_property
    def _answers(self) -> set[bool | None]:
        before, quote, _ = self._parts
        return {
            yes_or_no(found[group])
            for found in _STANDING_ALONE.finditer("".join(self._parts))
            for group in (1, 2)
            if len(before) <= found.start(group) < found.end(group) <= len(before) + len(quote)
        }

    @cached_property
    def _days(self) -> set[Day]:
        found = (date for date in dates(self._text) if self._touches(date.start, date.end))
        return {day for date in found for day in date.values}

    @cached_property
    def _rendered(self) -> "Passage | None":
        before, quote, after = self._parts
        rendered = without_markdown(quote)
        return Passage(before, rendered, after) if rendered != quote else None

    def _touches(self, start: int, end: int) -> bool:
        return start < self._end and end > self._start


class _Meanings(NamedTuple):
    words: str
    days: frozenset[Day] = frozenset()
    amount: Number | None = None


@lru_cache(maxsize=1024)
def _meanings(value: str) -> _Meanings:
    """A text may also be a date or an amount, and nothing else."""
    words = flatten(_folded(value)).replace(GROUP_SPACE, " ")
    if len(words) > LONGEST or not _MAY_BE_A_VALUE.match(words):
        return _Meanings(words)
    number = next(numbers(words))
    return _Meanings(words, date_in_full(words), number if number.length == len(words) else None)


def cuts_a_word(text: str, span: Span) -> bool:
    """Whether either edge is inside a word or a number: 12 in 2012 or -12, low in overflow."""
    return _is_inside(text, span[0]) or _is_inside(text, span[1])


def _is_inside(text: str, edge: int) -> bool:
    if not 0 < edge < len(text):
        return False
    left, right = text[edge - 1], text[edge]
    if (_has_case(left) and _has_case(right)) or unicodedata.combining(right):
        return True
    return is_inside_a_number(text, edge)


def _has_case(character: str) -> bool:
    """Most other scripts put no spaces between words, or join particles to them."""
    return character.islower() or character.isupper()


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _GROUP_SPACE.sub(GROUP_SPACE, plain_typography(composed(text))).casefold()
