"""The filters that every retrieving function takes, and the one place that checks them."""

import calendar
import math
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct, structs

from sac_sdk.documents import unqualified
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.index.limits import MAX_COLLECTION_NAME, MAX_COLLECTIONS, MAX_FILTER_VALUES
from sac_sdk.text import clip

NO_COLLECTION = ""  # in the view of a run over the web alone
OPERATORS = ("gte", "gt", "lte", "lt")
_MOMENT = re.compile(
    r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?)?)?",
    re.ASCII,
)


class Filters(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    phrase: str | None = None
    site: str | list[str] | None = None
    exclude_site: str | list[str] | None = None
    url_prefix: str | list[str] | None = None
    after: str | None = None  # inclusive
    before: str | None = None  # exclusive
    where: dict[str, Any] = {}  # {"field": value or [values] or {"gte": ...}}


class CollectionFilters(Filters, kw_only=True):
    """A call's filters may also choose among the run's collections. A scope's cannot."""

    collection: list[str]


class View(Struct, omit_defaults=True):
    """The part of some collections that a caller may see: documents that pass all of `forced`."""

    collection: str  # of several, the first by name
    forced: list[Filters] = []
    others: list[str] = []

    @classmethod
    def of(cls, collections: Iterable[str], forced: list[Filters]) -> "View":
        first, *others = sorted(set(collections)) or [NO_COLLECTION]
        if len(others) >= MAX_COLLECTIONS:
            raise TooLarge(
                f"{len(others) + 1:,} collections are over the limit of {MAX_COLLECTIONS}. "
                "Ingest them into fewer, with a field that tells them apart."
            )
        return cls(first, forced, others)

    @property
    def collections(self) -> list[str]:
        return [self.collection, *self.others] if self.collection else []

    def split(self, source: str) -> tuple[str | None, str]:
        """The collection of one of a run's sources, if it has several, and the plain URL or id."""
        return unqualified(source, self.collections) if self.others else (None, source)


def check_collection(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.-]*", name) or len(name.encode()) > MAX_COLLECTION_NAME:
        raise Invalid(
            f"{shown(name)} cannot name a collection. Start with a letter or digit, go on with "
            f"those, '-', '_' or '.', and use at most {MAX_COLLECTION_NAME} bytes."
        )
    return name


def shown(value: object) -> str:
    """A caller's value, fit for a message."""
    return clip(repr(value), 80)


def site_of(url: str | None) -> str | None:
    return _site_of_root("/".join((url or "").split("/", 3)[:3]))


@lru_cache(maxsize=4096)
def _site_of_root(root: str) -> str | None:
    try:
        parts = urlsplit(root)
    except ValueError:
        return None
    return None if parts.scheme == "file" else parts.hostname


def period(text: str) -> tuple[str, str] | None:
    """The first and last millisecond, in UTC, of an ISO 8601 year, month, day or time."""
    match = _MOMENT.fullmatch(text)
    if not match:
        return None
    year, month, day, time, zone = match.groups()
    try:
        first = date(int(year), int(month or 1), int(day or 1))
        if time:
            moment = datetime.fromisoformat(f"{first}T{time}{zone or 'Z'}").astimezone(UTC)
            start = moment.isoformat(timespec="milliseconds")[:23]
            return start, start[: 11 + len(time)] + "0000-00-00T00:00:59.999"[11 + len(time) :]
    except (ValueError, OverflowError):
        return None
    last = first if month else first.replace(month=12)
    if not day:
        last = last.replace(day=calendar.monthrange(last.year, last.month)[1])
    return f"{first}T00:00:00.000", f"{last}T23:59:59.999"


def parse_filters(given: Mapping[str, Any]) -> Filters:
    """Filters from what a person or a model typed. Parsing its own result changes nothing."""
    for name in given:
        if name not in Filters.__struct_fields__:
            raise Invalid(
                f"There is no filter {shown(name)}. Filters: "
                f"{', '.join(Filters.__struct_fields__)}. For a field, use where={{field: value}}."
            )
    phrase = given.get("phrase")
    if phrase is not None and not isinstance(phrase, str):
        raise Invalid(f"phrase must be one string, not {shown(phrase)}.")
    return Filters(
        phrase=phrase,
        site=_hosts("site", given.get("site")),
        exclude_site=_hosts("exclude_site", given.get("exclude_site")),
        url_prefix=_strings("url_prefix", given.get("url_prefix")),
        after=_date("after", given.get("after")),
        before=_date("before", given.get("before")),
        where=_where(given.get("where")),
    )


def parse_call_filters(given: Mapping[str, Any]) -> Filters:
    """As `parse_filters`, with `collection` too."""
    filters = parse_filters({name: given[name] for name in given if name != "collection"})
    names = _strings("collection", given.get("collection"))
    return (
        filters if names is None else CollectionFilters(**structs.asdict(filters), collection=names)
    )


def chosen(filters: Filters, collections: list[str]) -> tuple[list[str], Filters]:
    """Those of a run's collections that a call covers, and its other filters."""
    if not isinstance(filters, CollectionFilters):
        return collections, filters
    for name in filters.collection:
        if name not in collections:
            # The same words whether or not it exists, and whatever the key may see.
            raise Invalid(
                f"collection {shown(name)} was not named for this run, which has only: "
                f"{', '.join(collections)}."
            )
    rest = Filters(**{name: getattr(filters, name) for name in Filters.__struct_fields__})
    return [name for name in collections if name in filters.collection], rest


def _strings(name: str, given: object) -> list[str] | None:
    if given is None:
        return None
    values = list(given) if isinstance(given, list | tuple | set) else [given]
    _check_count(len(values))
    for value in values:
        if not isinstance(value, str) or not value.strip():
            raise Invalid(f"{name} takes a string or a list of strings, not {shown(value)}.")
    return [str(value).strip() for value in values]


def _hosts(name: str, given: object) -> list[str] | None:
    values = _strings(name, given)
    if values is None:
        return None
    hosts = []
    for value in values:
        address = value if "://" in value else "//" + value.lstrip("*.")
        host = site_of(f"//[{value}]" if re.fullmatch(r"[\da-f]*:[\da-f]*:.*", value) else address)
        if not host or re.search(r"[\s,*]", host):
            raise Invalid(f'{name} takes hosts such as "example.org", not {shown(value)}.')
        if urlsplit(address).path.strip("/"):
            raise Invalid(f"{name} takes a host, and {shown(value)} has a path. Use url_prefix.")
        hosts.append(host)
    return hosts


def _date(name: str, given: object) -> str | None:
    if given is None:
        return None
    text = str(given).strip()
    if not period(text):
        raise Invalid(
            f'{name} takes a date such as "2024", "2024-03" or "2024-03-31", not {shown(given)}.'
        )
    return text


def _where(given: object) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, dict) or not all(isinstance(field, str) for field in given):
        raise Invalid(f'where takes a dict such as {{"field": "value"}}, not {shown(given)}.')
    where = {field: _wanted(field, wanted) for field, wanted in given.items()}
    _check_count(sum(len(wanted) if isinstance(wanted, list) else 1 for wanted in where.values()))
    return where


def _wanted(field: str, wanted: object) -> object:
    if isinstance(wanted, list | tuple | set):
        _check_count(len(wanted))
        return [_scalar(field, value) for value in wanted]
    if not isinstance(wanted, dict):
        return _scalar(field, wanted)
    if not wanted or any(key not in OPERATORS or wanted[key] is None for key in wanted):
        raise Invalid(
            f"where: {shown(wanted)} is not a range of {shown(field)}. Give a value to one or more "
            f"of {', '.join(OPERATORS)}; or give a value, a list of values, or None for no value."
        )
    return {operator: _scalar(field, bound) for operator, bound in wanted.items()}


def _scalar(field: str, value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int | float) and abs(value) < 1e300 and math.isfinite(value):
        return value
    raise Invalid(f"where: {shown(field)} is compared with strings, numbers, booleans or None.")


def _check_count(values: int) -> None:
    if values > MAX_FILTER_VALUES:
        raise TooLarge(
            f"The filters list {values:,} values, and the limit is {MAX_FILTER_VALUES:,}. "
            "Ask in several calls."
        )
