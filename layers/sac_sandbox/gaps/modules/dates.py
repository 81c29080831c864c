"""Dates as CPython reads them, and durations with fractions."""

import re
from datetime import date, datetime, time, timedelta, timezone
from functools import partial
from typing import Any

from sac_sandbox.gaps.modules.digits import plain

DAY = r"([0-9]{4})(-?)(?:([0-9]{2})\2([0-9]{2})|W([0-9]{2})(?:\2([1-7]))?)"
CLOCK = r"([0-9]{2})(?:(:?)([0-9]{2})(?:\2([0-9]{2})(?:[.,]([0-9]+))?)?)?"
TWO_NUMBERS = r"%[dmyYHIMS]\s+%[dmyYHIMS]"  # Monty would cut "2024" in two for them
SECOND = 1_000_000
MICROSECONDS = {  # in the order of `timedelta`'s parameters
    "days": 86_400 * SECOND,
    "seconds": SECOND,
    "microseconds": 1,
    "milliseconds": 1_000,
    "minutes": 60 * SECOND,
    "hours": 3_600 * SECOND,
    "weeks": 604_800 * SECOND,
}


def reader(owner: Any, name: str) -> Any:
    """`owner.strptime` or `owner.fromisoformat`."""
    if name == "strptime" and hasattr(owner, "perf_counter"):
        return lambda *texts: owner.strptime(*[_ascii(text) for text in texts])
    if owner is datetime or owner is date or owner is time or isinstance(owner, (date, time)):
        return partial(strptime if name == "strptime" else fromisoformat, owner)
    return getattr(owner, name)


def strptime(kind: Any, text: str, layout: str) -> Any:
    """Refuses what Monty would misread, or a loop over layouts would stop at the wrong one."""
    spelt = _ascii(text)
    moment = kind.strptime(spelt, _ascii(layout))
    if (
        ("%Y" in layout and f"{moment.year:04}" not in spelt)  # "24" as the year 24
        or ("%y" in layout and f"{moment.year % 100:02}" not in spelt)  # "1.2.3" as a day of 2003
        or (len(spelt.split()) < len(layout.split()) and re.search(TWO_NUMBERS, layout))
    ):
        raise ValueError(f"time data {text!r} does not match format {layout!r}")
    return moment


def _ascii(text: Any) -> Any:
    if type(text) is not str or text.isascii():
        return text
    return "".join([" " if each.isspace() else each for each in plain(text)])


def fromisoformat(kind: Any, text: str) -> Any:
    """Monty reads only the commonest forms."""
    try:
        return kind.fromisoformat(text)
    except ValueError:
        pass
    if kind is time:
        return _time(text.removeprefix("T"), text)
    found = re.match(DAY, text)
    if not found or (kind is date and found.end() < len(text)):
        raise ValueError(f"Invalid isoformat string: {text!r}")
    day = _day(found.groups())
    if kind is date:
        return day
    rest = text[found.end() :]
    return datetime.combine(day, _time(rest[1:], text) if rest else time())


def _day(parts: tuple[Any, ...]) -> date:
    year, _, month, day, week, weekday = parts
    if month:
        return date(int(year), int(month), int(day))
    fourth = date(int(year), 1, 4)  # it is always in the first week
    thursday = fourth + timedelta(days=3 - fourth.weekday(), weeks=int(week) - 1)
    if thursday.year != fourth.year:
        raise ValueError(f"Invalid week: {int(week)}")
    return thursday + timedelta(days=int(weekday or 1) - 4)


def _time(part: str, text: str) -> time:
    own, sign, offset = part.replace("Z", "+00").replace("-", "+").partition("+")
    zone = None
    if sign:
        hours, minutes, seconds, _ = _clock(offset, text)
        ahead = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        zone = timezone(-ahead if "-" in part else ahead)
    hours, minutes, seconds, fraction = _clock(own, text)
    return time(hours, minutes, seconds, fraction, zone)


def _clock(part: str, text: str) -> list[int]:
    if not (found := re.fullmatch(CLOCK, part)):
        raise ValueError(f"Invalid isoformat string: {text!r}")
    hours, _, minutes, seconds, fraction = found.groups()
    return [int(each or 0) for each in (hours, minutes, seconds, f"{fraction or ''}000000"[:6])]


def duration(_sac_kind: Any, *given: Any, **named: Any) -> Any:
    """A call that may be of `timedelta`."""
    if _sac_kind is not timedelta or float not in [type(n) for n in (*given, *named.values())]:
        return _sac_kind(*given, **named)
    timedelta(*[0 for _ in given], **dict.fromkeys(named, 0))  # for its errors
    whole, fractions = 0, 0.0
    for unit, amount in [*zip(MICROSECONDS, given), *named.items()]:  # noqa: B905
        part = (amount - int(amount)) * MICROSECONDS[unit]
        whole += int(amount) * MICROSECONDS[unit] + int(part)
        fractions += part - int(part)
    odd = whole % 2  # a half goes to the even total
    return _lasting(whole - odd + round(fractions + odd))


def times(a: Any, b: Any, in_place: bool = False) -> Any:
    if type(a) is timedelta and type(b) is float:
        return _scaled(a, *_ratio(b))
    if type(b) is timedelta and type(a) is float:
        return _scaled(b, *_ratio(a))
    if not in_place:
        return a * b
    a *= b
    return a


def divided(a: Any, b: Any, in_place: bool = False) -> Any:
    if type(a) is timedelta and type(b) is float:
        return _scaled(a, *_ratio(b)[::-1])
    if not in_place:
        return a / b
    a /= b
    return a


def _ratio(number: float) -> tuple[int, int]:
    below = 1
    while number != int(number):
        number, below = number * 2, below * 2
    return int(number), below


def _scaled(length: timedelta, above: int, below: int) -> timedelta:
    """To the nearest microsecond, and a half to the even one."""
    own = (length.days * 86_400 + length.seconds) * SECOND + length.microseconds
    whole, left = divmod(own * above, below)
    return _lasting(whole + (abs(2 * left) + whole % 2 > abs(below)))


def _lasting(microseconds: int) -> timedelta:
    days, rest = divmod(microseconds, MICROSECONDS["days"])
    return timedelta(days=days, microseconds=rest)
