"""Checks what a program passes to the host, against the function's own signature."""

import datetime
import decimal
import difflib
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack, get_origin

import msgspec

from sac_sdk import limits
from sac_sdk.documents import CITE_AS, Record
from sac_sdk.errors import Invalid, OutOfRange, TooLarge
from sac_sdk.filters import parse_call_filters
from sac_sdk.registry import FUNCTIONS
from sac_sdk.text import clip


def bind(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Each parameter's value, of its declared type. `filters` becomes a `Filters`."""
    function = FUNCTIONS[name]
    for keyword in kwargs:
        if keyword not in function.keywords:
            hint = suggest(keyword, function.keywords)
            if "where" in function.keywords:
                hint += f" To filter on a field, write where={{{brief(keyword)}: ...}}."
            raise Invalid(f"no argument {brief(keyword)}. {hint}")
    try:
        bound = function.signature.bind(*args, **kwargs)
    except TypeError as error:
        raise Invalid(f"{error}. Write {function.usage()}.") from None
    bound.apply_defaults()

    arguments = bound.arguments
    for parameter, value in arguments.items():
        kind = function.signature.parameters[parameter].annotation
        if parameter == "filters":
            given = Allowance(limits.FILTER_CHARACTERS, "the filters").plain(value)
            arguments[parameter] = parse_call_filters(given)
        elif get_origin(kind) not in (Unpack, Callable):  # a function stays in the program
            arguments[parameter] = _typed(parameter, value, kind)
    at_most(len(arguments.get("query") or ""), limits.QUERY_CHARACTERS, "characters in a query")
    return arguments


def _typed(parameter: str, value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        if parameter == "mode":
            raise Invalid('mode must be "keyword", "semantic" or "hybrid".') from None
        problem = str(error).replace("`array", "`list").replace("array`", "list`")
        problem = problem.replace("object", "dict").replace("null", "None").replace("`", "")
        raise Invalid(f"{parameter}: {problem.replace('$', parameter)[:300]}.") from None


def suggest(name: Any, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    close = difflib.get_close_matches(str(name)[:100], choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."


def at_most(number: int, limit: int, what: str, way_out: str = "") -> None:
    if number > limit:
        raise TooLarge(f"{number:,} {what} is over the limit of {limit:,}. {way_out}".strip())


def check_instruction(text: str, what: str) -> None:
    if not text.strip():
        raise Invalid(f"{what} is empty.")
    at_most(len(text), limits.INSTRUCTION_CHARACTERS, f"characters in {what}")


def within(name: str, number: int, limit: int, way_out: str = "") -> None:
    if not 0 <= number <= limit:
        raise OutOfRange(f"{name} must be from 0 to {limit:,}. {way_out}".strip())


def brief(text: str, width: int = 80) -> str:
    return repr(clip(text, width))


def listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | dict) else list(items)


def source_of(record: Record) -> str:
    """What a row or a citation calls this document, hit or passage."""
    source = record.get(CITE_AS) or record.get("url") or record.get("source") or record.get("id")
    return source if isinstance(source, str) else ""


class Allowance:
    """Turns a program's value into JSON data, and gives up as soon as it proves too large."""

    def __init__(self, characters: int, what: str) -> None:
        self.characters, self.what = characters, what
        self.used = 0

    def plain(self, value: Any, depth: int = 0) -> Any:
        is_text = isinstance(value, str)
        self.used += len(value) + 1 if is_text else 4
        if self.used > self.characters:
            raise TooLarge(f"more than {self.characters:,} characters in {self.what}")
        if is_text or value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            if not -(2**63) <= value < 2**63:
                raise Invalid(f"an integer beyond 64 bits in {self.what}; pass it as a string")
            return value
        if isinstance(value, float):
            if not math.isfinite(value):
                raise Invalid(f"{value} in {self.what}; use None")
            return value
        if depth >= limits.NESTING:
            raise TooLarge(f"more than {limits.NESTING} levels of nesting in {self.what}")
        if isinstance(value, dict):
            return self._plain_dict(value, depth + 1)
        if isinstance(value, list | tuple):
            return [self.plain(item, depth + 1) for item in value]
        if isinstance(value, set | frozenset):
            return sorted((self.plain(item, depth + 1) for item in value), key=str)
        if isinstance(value, datetime.date | datetime.time):
            return value.isoformat()
        if isinstance(value, decimal.Decimal):
            return self.plain(float(value))
        kind = type(value).__name__
        # The interpreter sends a stand-in, whose name would mean nothing to the program's author.
        odd = "an object, a match or a function" if "Monty" in kind else f"a value of type {kind}"
        raise Invalid(f"{odd} in {self.what}; use strings, numbers, lists and dicts")

    def _plain_dict(self, given: dict[Any, Any], depth: int) -> dict[str, Any]:
        plain = {}
        for key, item in given.items():
            size = len(key) + len(item) + 2 if type(key) is type(item) is str else 0
            if size and self.used + size <= self.characters:  # most; a call for each is slow
                plain[key], self.used = item, self.used + size
            else:
                name = str(self.plain(key, depth))
                plain[name] = self.plain(item, depth)
        return plain
