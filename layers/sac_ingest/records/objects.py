"""JSON and JSONL. Values keep the types that they were given."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from sac_ingest import limits
from sac_ingest.file import File
from sac_ingest.formats import extension
from sac_ingest.items import Failure, Item, Note
from sac_ingest.records import table
from sac_ingest.records.columns import Cell, Written
from sac_ingest.records.lines import bounded_lines
from sac_ingest.records.table import Record
from sac_sdk.errors import Invalid
from sac_sdk.index.entries import storable

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_STRICT = "JSON has no comments, code fences, or commas after the last item."
_RECORD_KEYS = {"id", "title", "name", "text"}


def read(file: File) -> Iterator[Item]:
    if extension(file.name) != ".json":
        yield from table.documents(file, lambda: _lines(file), exact=True)
        return
    value = _load(file.text())
    if key := _wrapped_list(value):
        if others := [name for name in value if name != key]:
            yield Note(f'Its records are under "{key}". Left out: {", ".join(others)}.')
        value = value[key]
    if _is_keyed(value):
        name = "_key" if any("key" in record for record in value.values()) else "key"
        value = [{name: key, **record} for key, record in value.items()]
    yield from from_values(file, value if isinstance(value, list) else [value])


def from_values(file: File, items: list[Any], *, typed: bool = True) -> Iterator[Item]:
    """Records that are in memory already. Unless `typed`, a string may spell a number."""

    def records() -> Iterator[Record | Failure]:
        for number, item in enumerate(items, 1):
            record = _record(f"item {number}", item)
            if not typed and isinstance(record, Record):
                record.cells.update({name: _untyped(x) for name, x in record.cells.items()})
            yield record

    return table.documents(file, records, exact=typed)


def _untyped(value: Any) -> Any:
    return [cell.text for cell in value] if isinstance(value, list) else value.text


def _load(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        hint = "If it has one record on each line, name it .jsonl."
        hint = hint if error.msg == "Extra data" else _STRICT
        raise Invalid(
            f"It is not JSON: line {error.lineno}, column {error.colno}: {error.msg}. {hint}"
        ) from None
    except (RecursionError, ValueError):
        raise Invalid("It is nested too deeply, or has a number too long to read.") from None


def _wrapped_list(value: Any) -> str | None:
    """The key of the records in a reply such as {"count": 2, "results": [...]}."""
    if not isinstance(value, dict) or "text" in value or "id" in value:
        return None
    keys = [
        key
        for key, items in value.items()
        if isinstance(items, list) and items and all(isinstance(item, dict) for item in items)
    ]
    if len(keys) != 1:
        return None
    # {"title": "Lease", "parties": [...]} is one record, unless the list is most of the file.
    described = _RECORD_KEYS & {key.lower() for key in value}
    return keys[0] if not described or len(value[keys[0]]) > 2 * len(value) else None


def _is_keyed(value: Any) -> bool:
    """Records under their names, as in {"a1": {...}, "a2": {...}}: most of their keys recur."""
    records = list(value.values()) if isinstance(value, dict) else []
    if len(records) < 2 or not all(isinstance(record, dict) for record in records):
        return False
    keys = Counter(key for record in records for key in record)
    return 2 * sum(count for count in keys.values() if count > 1) > keys.total()


def _lines(file: File) -> Iterator[Record | Failure]:
    for number, line in enumerate(bounded_lines(file), 1):
        if line.isspace():
            continue
        if number == 1 and line.strip() in ("[", "{"):
            raise Invalid("It is one JSON value over many lines, not one a line. Name it .json.")
        try:
            value = _parse(line)
        except json.JSONDecodeError as error:
            yield Failure(f"Line {number} is not JSON: column {error.colno}: {error.msg}.")
        except (RecursionError, ValueError):
            yield Failure(f"Line {number} is nested too deeply, or has a number too long to read.")
        else:
            for item in value if isinstance(value, list) else [value]:
                yield _record(f"line {number}", item)


def _parse(line: str) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:
        return json.loads(line)  # slower, but takes NaN and half an emoji, and names the column


def _record(place: str, value: Any) -> Record | Failure:
    if not isinstance(value, dict):
        return Failure(f'{place.capitalize()} is not an object, such as {{"text": "..."}}.')
    cells: dict[str, Cell | list[Cell]] = {}
    try:
        _flatten(value, "", cells, False, limits.NESTING)
    except RecursionError:
        return Failure(f"{place.capitalize()} is nested more than {limits.NESTING} deep.")
    if not cells:
        return Failure(f"{place.capitalize()} has no values.")
    pooled = any(isinstance(cell, list) for cell in cells.values())
    return Record(place, cells, items=list(_items(value, "")) if pooled else ())


def _items(value: Any, path: str) -> Iterator[str]:
    """A line for each object or list within a list, such as "items[2]: sku = nut; qty = 7"."""
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, dict | list):
                yield from _items(item, f"{path}.{_storable(key)}".lstrip("."))
        return
    for number, item in enumerate(value, 1):
        if isinstance(item, dict | list):
            if own := "; ".join(_own_values(item, "")):
                yield f"{path}[{number}]: {own}"
            yield from _items(item, f"{path}[{number}]")


def _own_values(value: Any, name: str) -> Iterator[str]:
    """What it holds, but for the objects and lists within its lists."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _own_values(item, f"{name}.{key}".lstrip("."))
        return
    plain = [
        item if isinstance(item, str) else json.dumps(item)
        for item in (value if isinstance(value, list) else [value])
        if item not in (None, "") and not isinstance(item, dict | list)
    ]
    if plain:
        yield _storable(f"{name} = {', '.join(plain)}" if name else ", ".join(plain))


def _flatten(
    value: Any, name: str, cells: dict[str, Cell | list[Cell]], listed: bool, depth: int
) -> None:
    """{"a": {"b": 1}} gives a.b = 1, and {"a": [{"b": 1}, {"b": 2}]} gives a.b = [1, 2]."""
    if depth < 0:
        raise RecursionError
    if isinstance(value, dict):
        for key, item in value.items():
            key = _storable(key).strip() or "_"
            path = f"{name}.{key}" if name else key
            if type(item) is str and item.isascii() and item and not listed and path not in cells:
                cells[path] = Written(item)  # most values; a call for each doubles the time
            else:
                _flatten(item, path, cells, listed, depth - 1)
    elif isinstance(value, list):
        for item in value:
            _flatten(item, name, cells, True, depth - 1)
    elif value not in (None, "") and (not isinstance(value, float) or math.isfinite(value)):
        cell = Written(_storable(value)) if isinstance(value, str) else value
        earlier = cells.get(name)
        if isinstance(earlier, list):
            earlier.append(cell)
        elif earlier is not None:
            cells[name] = [earlier, cell]
        else:
            cells[name] = [cell] if listed else cell


def _storable(text: str) -> str:
    """Half an emoji, as a careless cut leaves, has no UTF-8."""
    return text if storable(text) else _SURROGATE.sub("\ufffd", text)
