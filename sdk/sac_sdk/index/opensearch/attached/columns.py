"""The fields of a user's index, and its documents as records."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from sac_sdk.documents import Record, Scalar
from sac_sdk.filters import site_of
from sac_sdk.index.opensearch.cluster import Json
from sac_sdk.index.port import Attachment, FieldType
from sac_sdk.index.slots import RESERVED, from_slot

_ANALYSED = {"text", "match_only_text", "search_as_you_type"}
_NUMBERS = "long integer short byte double float half_float scaled_float unsigned_long"
_TYPES: dict[str, FieldType] = {
    **dict.fromkeys([*_ANALYSED, "keyword", "constant_keyword", "wildcard", "ip"], "keyword"),
    **dict.fromkeys(_NUMBERS.split(), "number"),
    **dict.fromkeys(["date", "date_nanos"], "date"),
    "boolean": "boolean",
}
_DOC_VALUES = 100  # OpenSearch's default for index.max_docvalue_fields_search


class Column(Struct, omit_defaults=True):
    path: str
    type: FieldType
    exact: str | None = None  # what filters, sorts and facets: itself or a sub-field, if either
    analysed: bool = False
    nested: str | None = None


class Plan(Struct, kw_only=True):
    """An attachment, resolved against the mapping of its day."""

    attachment: Attachment
    text: list[Column]
    columns: dict[str, Column]  # by the name that programs use; `title`, `url` and `published` too
    several: bool  # indexes, which may share ids, so an id starts with its index
    ranking: Json | None = None  # the template's query

    def fetching(self, *, text: bool) -> Json:
        """The part of a request that asks for the fields that may be seen, and no others."""
        paths = [column.path for column in [*self.columns.values(), *(self.text if text else [])]]
        dates = [
            c.path for c in self.columns.values() if c.type == "date" and c.exact and not c.nested
        ]
        return {
            "_source": paths or False,
            "docvalue_fields": [
                {"field": path, "format": "strict_date_optional_time"}
                for path in dates[:_DOC_VALUES]
            ],
        }

    def id_of(self, hit: Json) -> str:
        return f"{hit['_index']}/{hit['_id']}" if self.several else str(hit["_id"])

    def record(self, hit: Json, *, text: bool) -> Record:
        record: Record = {
            "id": self.id_of(hit),
            **dict.fromkeys(("url", "site", "title", "published", "first_seen", "changed")),
        }
        for name, column in self.columns.items():
            values, listed = _values(hit, column)
            if values:
                record[name] = values if listed and name not in RESERVED else values[0]
        record["title"] = record["title"] or ""
        record["published"] = record["published"] and record["published"][:10]
        if "url" in self.columns and self.columns["url"].exact:
            record["site"] = site_of(record["url"])
        if text:
            record["text"] = "\n\n".join(str(v) for c in self.text for v in _values(hit, c)[0])
        return record


def columns_of(capabilities: dict[str, dict[str, Json]]) -> dict[str, Column]:
    """From `_field_caps`, which has each field's types across all the indexes."""

    def mapped(path: str) -> set[str]:
        return capabilities.get(path, {}).keys() - {"unmapped"}

    def lacking(path: str) -> object:
        return capabilities[path].get("unmapped", {}).get("indices")

    def compares(path: str) -> bool:
        kinds = mapped(path)
        alike = len({_TYPES.get(kind) for kind in kinds}) == 1 and not kinds & _ANALYSED
        return alike and all(capabilities[path][kind]["aggregatable"] for kind in kinds)

    columns: dict[str, Column] = {}
    for path in sorted(capabilities):
        kinds, parent = mapped(path), path.rpartition(".")[0]
        if path.startswith("_") or not kinds or not kinds <= _TYPES.keys():
            continue
        if mapped(parent) - {"object", "nested"}:
            column = columns.get(parent)
            # A sub-field that only some of the indexes have would count too few, in silence.
            whole = kinds == {"keyword"} and compares(path) and lacking(path) == lacking(parent)
            if column and whole and not column.exact:
                column.exact = path
            continue
        types = {_TYPES[kind] for kind in kinds}
        above = [path[:at] for at, character in enumerate(path) if character == "."]
        columns[path] = Column(
            path,
            types.pop() if len(types) == 1 else "keyword",
            exact=path if compares(path) else None,
            analysed=bool(kinds & _ANALYSED),
            nested=next((p for p in reversed(above) if "nested" in mapped(p)), None),
        )
    return columns


def at_path(source: object, path: str) -> Iterator[Any]:
    """The values under a dotted path, through arrays and keys that have dots of their own.

    A list is yielded before its items.
    """
    if isinstance(source, list):
        yield source
        for item in source:
            yield from at_path(item, path)
    elif isinstance(source, dict):
        for key, value in source.items():
            if path == key or path.startswith(key + "."):
                yield from at_path(value, path[len(key) + 1 :])
    elif source is not None and not path:
        yield source


def _values(hit: Json, column: Column) -> tuple[list[Scalar], bool]:
    """As the index reads them, and whether the document has them as a list."""
    found = list(at_path(hit.get("_source"), column.path))
    values = [_as(column.type, value) for value in found if not isinstance(value, list)]
    listed = len(values) != len(found)
    if column.type == "date" and column.path in hit.get("fields", {}):
        values = [moment.removesuffix("T00:00:00.000Z") for moment in hit["fields"][column.path]]
    return values, listed


def _as(type: FieldType, value: Scalar) -> Scalar:
    if type == "boolean":
        return value in (True, "true")
    if type != "number":
        return str(value).lower() if isinstance(value, bool) else str(value)
    with suppress(ValueError):
        if isinstance(value, str) and math.isfinite(float(value)):
            return int(value) if value.isdigit() else from_slot(type, float(value))
    return value
