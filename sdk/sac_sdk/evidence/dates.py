"""The dates in a folded, lower-case text, each with what it may mean."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_NAMES = (
    "january jan januar janvier enero gennaio janeiro januari",
    "february feb februar février febrero febbraio fevereiro februari",
    "march mar märz mars marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember décembre diciembre dicembre dezembro",
)
MONTHS = {name: number for number, names in enumerate(_NAMES, 1) for name in names.split()}

_MONTH = rf"(?P<month>{'|'.join(MONTHS)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_YEAR = r"(?P<year>\d{4})"
_ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
_SPELLINGS = [
    re.compile(rf"(?<![\da-z])(?<!\d[./]){spelling}(?![./]?\d)")
    for spelling in (
        rf"{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?:t00:00:00z?)?",
        rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<day>\d\d?)(?P<either>[-/])(?P<month>\d\d?)(?P=either){_ANY_YEAR}",
        rf"{_DAY}(?: day of| of| de)? {_MONTH}(?:,| de)? {_YEAR}",
        rf"{_DAY}(?P<mark>[-/]){_MONTH}(?P=mark){_ANY_YEAR}",
        rf"{_MONTH} {_DAY}(?: ?, ?| ){_YEAR}",
        rf"{_MONTH}(?:,| de)? {_YEAR}",
        rf"{_YEAR}-(?P<month>\d\d)(?!-)",
    )
]
_IN_DIGITS = [spelling for spelling in _SPELLINGS if _MONTH not in spelling.pattern]
_WORD = re.compile(r"[^\W\d_]+")

Day = tuple[int, int, int | None]  # the year, the month and, if it is given, the day


class Date(NamedTuple):
    start: int
    end: int
    values: frozenset[Day]  # 03/04/24 has four


def dates(text: str) -> Iterator[Date]:
    names_a_month = not MONTHS.keys().isdisjoint(_WORD.findall(text))
    for spelling in _SPELLINGS if names_a_month else _IN_DIGITS:
        for match in spelling.finditer(text):
            yield Date(*match.span(), _readings(match))


def may_name(text: str, days: frozenset[Day]) -> bool:
    """A quick test, by their years, which spares most texts the full reading."""
    spellings = (
        spelling
        for year, _, _ in days
        for spelling in (f"{year:04}", f"-{year % 100:02}", f"/{year % 100:02}")
    )
    return not text.isascii() or any(spelling in text for spelling in spellings)


def date_in_full(text: str) -> frozenset[Day]:
    """What the text means if it is a date and nothing else."""
    matches = (spelling.fullmatch(text) for spelling in _SPELLINGS)
    return next(map(_readings, filter(None, matches)), frozenset())


def _readings(match: re.Match[str]) -> frozenset[Day]:
    parts = match.groupdict()
    year, month = int(parts["year"]), MONTHS.get(parts["month"]) or int(parts["month"])
    day = int(parts["day"]) if "day" in parts else None
    orders = [(month, day), (day or 0, month)] if "either" in parts else [(month, day)]
    years = [year] if len(parts["year"]) == 4 else [1900 + year, 2000 + year]
    return frozenset((y, m, d) for y in years for m, d in orders if 1 <= m <= 12)
