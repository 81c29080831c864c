"""Filters, reduced to the few conditions that every index translates."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct, structs

from sac_sdk.documents import Scalar
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.filters import Filters, parse_filters, period, shown
from sac_sdk.index import analysis
from sac_sdk.index.languages import ENGLISH
from sac_sdk.index.limits import MAX_CONDITIONS, MAX_PHRASE_TERMS, MAX_QUERY, MAX_QUERY_TERMS
from sac_sdk.index.port import FieldType
from sac_sdk.index.slots import AS_WRITTEN, BUILT_IN, EXACT_INTEGERS, Compared, Slot, as_keyword


class Is(Struct):
    slot: Slot
    values: list[Compared]


class Between(Struct):
    slot: Slot
    bounds: dict[str, Compared]


class UrlStarts(Struct):
    prefix: str


class OnSite(Struct):
    host: str


class Has(Struct):
    slot: Slot


class Says(Struct):
    """All the words of `text` are in the document; with `together`, as one phrase."""

    text: str
    together: bool = False
    language: str = ENGLISH

    def phrases(self) -> list[analysis.Phrase]:
        read = analysis.consecutive if self.together else analysis.required
        return read(self.text, self.language)


class Not(Struct):
    condition: "Condition"


class AnyOf(Struct):
    conditions: list["Condition"]


class AllOf(Struct):
    conditions: list["Condition"]


Condition = Is | Between | UrlStarts | OnSite | Has | Says | Not | AnyOf | AllOf
TypesOf = Callable[[str], list[FieldType]]
PUBLISHED = Slot("published", "date")
_EXPECTED = {
    "keyword": "strings",
    "number": "numbers",
    "boolean": "True or False",
    "date": 'dates such as "2024", "2024-03" or "2024-03-31"',
}


def leaves(condition: Condition) -> Iterator[Condition]:
    match condition:
        case Not(inner):
            yield from leaves(inner)
        case AnyOf(conditions) | AllOf(conditions):
            for inner in conditions:
                yield from leaves(inner)
        case _:
            yield condition


def check_query(text: str) -> str:
    if len(text) > MAX_QUERY:
        raise TooLarge(f"A query has at most {MAX_QUERY:,} characters, not {len(text):,}.")
    readings = (analysis.required, analysis.ranking) if len(text) > MAX_QUERY_TERMS // 2 else ()
    if any(len(read(text)) > MAX_QUERY_TERMS for read in readings):
        raise TooLarge(f"A query has at most {MAX_QUERY_TERMS} different words. Shorten it.")
    return text


def says(text: str | None, *, together: bool = False) -> list[Condition]:
    if not text or text.isspace():
        return []
    condition = Says(check_query(text), together)
    if any(len(phrase) > MAX_PHRASE_TERMS for phrase in condition.phrases()):
        raise TooLarge(f"A phrase has at most {MAX_PHRASE_TERMS} words. Shorten it.")
    return [condition]


def in_language(conditions: list[Condition], language: str) -> list[Condition]:
    return [structs.replace(c, language=language) if isinstance(c, Says) else c for c in conditions]


def conditions_of(filters: Filters, types_of: TypesOf | None) -> list[Condition]:
    """Without `types_of`, as for a scope, the meaning depends on no document."""
    filters = parse_filters(structs.asdict(filters))
    found = says(filters.phrase, together=True)
    if filters.site is not None:
        found.append(AnyOf([OnSite(host) for host in filters.site]))
    if filters.exclude_site:
        found.append(Not(AnyOf([OnSite(host) for host in filters.exclude_site])))
    if filters.url_prefix is not None:
        found.append(AnyOf([UrlStarts(p) for given in filters.url_prefix for p in _spelt(given)]))
    dates = {"gte": filters.after, "lt": filters.before}
    if dates := {operator: bound for operator, bound in dates.items() if bound}:
        found.append(_range("published", dates, ["date"]))
    for field, wanted in filters.where.items():
        types = [BUILT_IN[field]] if field in BUILT_IN else types_of(field) if types_of else None
        if isinstance(wanted, dict):
            found.append(_range(field, wanted, types or ["number", "date", "keyword"]))
        else:
            found.append(_equal(field, wanted if isinstance(wanted, list) else [wanted], types))
    if sum(1 for _ in leaves(AllOf(found))) > MAX_CONDITIONS:
        raise TooLarge(
            f"The filters have more than {MAX_CONDITIONS} sites, URL prefixes, dates and ranges. "
            "Ask in several calls."
        )
    return found


def _spelt(prefix: str) -> list[str]:
    if "://" in prefix or prefix.startswith("file:"):
        return [prefix]
    if prefix.startswith("/"):
        return [prefix, f"file://{prefix}"]
    return [prefix, *(f"{s}://{www}{prefix}" for s in ("https", "http") for www in ("", "www."))]


def _equal(field: str, values: list[Any], types: list[FieldType] | None) -> Condition:
    held = types or AS_WRITTEN
    options: list[Condition] = []
    by_type: dict[FieldType, list[Compared]] = {}
    for value in values:
        if value is None:
            options.append(Not(AnyOf([Has(Slot(field, type)) for type in held])))
            continue
        readings = {type: _read(value, type, strictly=types is None) for type in held}
        if all(reading is None for reading in readings.values()):
            raise _mismatch(field, held[0], value)
        for type, reading in readings.items():
            if type == "date" and reading is not None:
                options.append(_range(field, {"gte": value, "lte": value}, ["date"]))
            elif reading is not None:
                by_type.setdefault(type, []).append(reading)
    return AnyOf([*options, *(Is(Slot(field, type), found) for type, found in by_type.items())])


def _range(field: str, bounds: dict[str, Any], types: list[FieldType]) -> Condition:
    def read_as(type: FieldType) -> list[Condition]:
        read = {op: _read(bound, type, end=op in ("gt", "lte")) for op, bound in bounds.items()}
        known = {op: bound for op, bound in read.items() if bound is not None}
        return [Between(Slot(field, type), known)] if type in types and known == read else []

    options = read_as("number") + read_as("date")
    if not options and all(isinstance(bound, str) for bound in bounds.values()):
        options = read_as("keyword")
    if not options:
        raise _mismatch(field, types[0], bounds)
    return AnyOf(options)


def _read(
    value: Scalar, type: FieldType, *, end: bool = False, strictly: bool = False
) -> Compared | None:
    """A value as a slot of this type would hold it. Strictly, "5" is 5 but "005" is not."""
    text = as_keyword(value)
    if type == "keyword":
        return text
    if type == "boolean":
        return text.lower() if text.lower() in ("true", "false") else None
    if type == "date":
        moment = period(text)
        return moment[end] if moment else None
    try:
        number = float(text)
    except ValueError:
        return None
    if EXACT_INTEGERS < abs(number) < 2**62 and text.lstrip("-").isdecimal():
        return int(text)  # for the long fields of an attached index
    inexact = as_keyword(number) != text or abs(number) > EXACT_INTEGERS
    return None if not math.isfinite(number) or (strictly and inexact) else number


def _mismatch(field: str, type: FieldType, given: object) -> Invalid:
    return Invalid(
        f"where: {shown(field)} holds {_EXPECTED[type]}, which do not compare with {shown(given)}."
    )
