"""Methods and attributes that Monty's built-in types lack. Each takes its object first."""

import re
from collections import namedtuple
from datetime import date, datetime, timedelta, timezone
from functools import partial
from typing import Any

from sac_sandbox.gaps.modules.ordering import ordered
from sac_sandbox.gaps.modules.re_match import Match
from sac_sandbox.gaps.modules.re_syntax import expanded

IsoCalendarDate = namedtuple("IsoCalendarDate", "year week weekday")


def method(owner: Any, name: str, lacking: list[str]) -> Any:
    own = name.removesuffix("_or")
    if hasattr(owner, own) or type(owner).__name__ in lacking:
        return getattr(owner, own)
    if isinstance(owner, type) and name not in ("maketrans", "utcnow", "today"):
        return METHODS[name]
    return partial(METHODS[name], owner)


def attribute(owner: Any, name: str) -> Any:
    if not hasattr(owner, name):
        if name == "__class__":
            return type(owner)
        if name == "__name__" and repr(owner).startswith("<function "):
            return repr(owner).split()[1].rpartition(".")[2]
        if name == "__dict__" and hasattr(owner, "__dataclass_fields__"):
            return {field: getattr(owner, field) for field in owner.__dataclass_fields__}
        if name in ("min", "max") and (owner is date or owner is datetime):
            last = datetime(9999, 12, 31, 23, 59, 59, 999999)
            moment = datetime(1, 1, 1) if name == "min" else last
            return moment if owner is datetime else moment.date()
        if name == "UTC":
            return timezone.utc  # noqa: UP017
        if name == "lastindex" and isinstance(owner, (re.Match, Match)):
            return last_index(owner)
        if name == "lastgroup" and isinstance(owner, (re.Match, Match)):
            names = owner.names if isinstance(owner, Match) else {}
            return {number: group for group, number in names.items()}.get(last_index(owner) or 0)
    return getattr(owner, name)


def last_index(match: Any) -> int | None:
    """The group that closed last: of those that end furthest on, the outermost."""
    spans = [(match.end(n + 1), -n - 1) for n, g in enumerate(match.groups()) if g is not None]
    return -max(spans)[1] if spans else None


def maketrans(_: Any, old: Any, new: str = "", gone: str = "") -> dict[int, Any]:
    if isinstance(old, dict):
        return {ord(key) if isinstance(key, str) else key: value for key, value in old.items()}
    table: dict[int, Any] = {ord(a): ord(b) for a, b in zip(old, new, strict=True)}
    return table | {ord(character): None for character in gone}


def translate(text: str, table: dict[int, Any]) -> str:
    changes = {}
    for character in set(text):
        new = table.get(ord(character), character)
        changes[character] = chr(new) if isinstance(new, int) else new or ""
    return "".join([changes[character] for character in text])


def sort(items: list[Any], *, key: Any = None, reverse: bool = False) -> None:
    items[:] = ordered(items, key=key, reverse=reverse)


def isocalendar(day: date) -> IsoCalendarDate:
    thursday = day + timedelta(days=3 - day.weekday())
    week = (thursday.toordinal() - date(thursday.year, 1, 1).toordinal()) // 7 + 1
    return IsoCalendarDate(thursday.year, week, day.isoweekday())


def _become(members: set[Any], new: set[Any]) -> None:
    members.clear()
    members.update(new)


def _remove(members: set[Any], *others: Any) -> None:
    for other in others:
        for member in list(other):
            members.discard(member)


METHODS: dict[str, Any] = {
    "maketrans": maketrans,
    "translate": translate,
    "format_map": lambda text, values: text.format(**values),
    "sort": sort,
    "isocalendar": isocalendar,
    "utcnow": lambda _: datetime.now(),  # the interpreter's zone is UTC
    "today": lambda kind: datetime.now() if kind is datetime else date.today(),
    "expand": expanded,
    "groups_or": lambda match, default: tuple(
        [default if g is None else g for g in match.groups()]
    ),
    "difference_update": _remove,
    "intersection_update": lambda own, other: _become(own, own.intersection(other)),
    "symmetric_difference_update": lambda own, other: _become(own, own ^ set(other)),
    "__getitem__": lambda owner, key: owner[key],
    "__contains__": lambda owner, member: member in owner,
    "__len__": len,
}
