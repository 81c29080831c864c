"""The SDK's side in the interpreter. This file runs in Monty, and `host_calls.py` answers it."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Any

from _host import call  # type: ignore[import-not-found]

SCALARS = (str, int, float, bool, type(None))
COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
# In a branch of `map_docs`, what came of each document since the host was last told.
_results: list[Any] = []


class _Unsendable:
    """The host refuses it, as it does any object."""


def host_function(name: str) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        sent = (_sendable(list(args)), _sendable(kwargs))
        _report()
        reply = call(name, sent[0], sent[1])
        if isinstance(reply, tuple):  # it was given web hits, and needs their pages
            call("web_fetch", [reply[1]], {})
            reply = call(name, sent[0], sent[1])
        return reply

    return function


def scan(*args: Any, **kwargs: Any) -> list[Any]:
    """A page at a time, as JSON, which leaves the host free to read the next."""
    sent = (_sendable(list(args)), _sendable(kwargs))
    _report()
    documents: list[Any] = []
    page = call("begin scan", sent[0], sent[1])
    while page:
        documents.extend(json.loads(page))
        page = call("page of scan")
    return documents


def parallel(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """The host answers with the results, with one item to run as a branch, or with None."""
    if isinstance(function, (list, tuple, set, dict, str)) or isinstance(items, str):
        raise TypeError("parallel(function, items) takes a function, and then a list.")
    items = list(items)
    labels = [_label(item) for item in items]
    _report()
    reply = call("parallel", [None, labels], {})
    if reply is None:
        reply = [_in_series("parallel", function, item, labels[n]) for n, item in enumerate(items)]
    elif isinstance(reply, tuple):
        # Even a handler that lets an error pass loses its line. So there is one only if the
        # program's own could otherwise take the error, and run all the rest in this branch.
        number, guard = reply
        if not guard:
            call("branch returned", _packed(function(items[number])))
        try:
            call("branch returned", _packed(function(items[number])))
        except BaseException as error:
            call("branch failed", f"{type(error).__name__}: {error}")
    return [None if value is None else _unpack(json.loads(value)) for value in reply]


def map_docs(function: Callable[[Any], Any], query: Any = None, **filters: Any) -> list[Any]:
    """The host answers with the results, with "slice" to a branch, or with the documents."""
    if isinstance(function, (list, tuple, set, dict, *SCALARS)):
        raise TypeError("map_docs(function, query, **filters) takes a function first.")
    _report()
    reply = call("map_docs", [None, _sendable(query)], _sendable(filters))
    if isinstance(reply, str):
        _map_slice(function)
    if reply and isinstance(reply[0], dict):
        each = [_in_series("map_docs", function, one, _label(one)) for one in reply]
        reply = [f"[{value}]" for value in each if value not in (None, "null")]
    return [_unpack(value) for part in reply for value in json.loads(part)]


def _map_slice(function: Callable[[Any], Any]) -> None:
    """Never returns: the host ends the branch."""
    while True:
        for document in call("next page"):
            try:
                value = function(document)
                _results.append(None if value is None else _packed(value))
            except BaseException as error:
                _results.append([f"{type(error).__name__}: {error}"[:1000]])
        _report()


def _report() -> None:
    if _results:
        call("documents done", _results)
        _results.clear()


def _in_series(name: str, function: Callable[[Any], Any], item: Any, label: str) -> str | None:
    try:
        return _packed(function(item))
    except (Exception, SystemExit) as error:
        why = f"{type(error).__name__}: {error}"
        call("item failed", f"{name}: {label[:80]} failed: {why}", label)
        return None


def _label(item: Any) -> str:
    if isinstance(item, dict):
        item = item.get("url") or item.get("id") or item
    if isinstance(item, (list, tuple)) and len(item) > 3:
        return f"[{_label(item[0])[:60]}, ... {len(item)} items]"
    return repr(item[:400]) if isinstance(item, str) else repr(item)[:80]


def _sendable(value: Any) -> Any:
    """Monty would send a view, a range, an iterator, a match or a function as its `repr`."""
    if isinstance(value, SCALARS):
        return value
    if isinstance(value, dict):
        return {k: v if isinstance(v, SCALARS) else _sendable(v) for k, v in value.items()}
    if hasattr(value, "__dataclass_fields__"):
        return {name: _sendable(getattr(value, name)) for name in value.__dataclass_fields__}
    if isinstance(value, (bytes, set, frozenset)):
        return value
    if hasattr(value, "_value_"):  # a member of an `Enum`
        return _sendable(value._value_)
    if type(value).__name__.endswith(("Match", "function", "partial")):
        return _Unsendable()
    try:
        members = iter(value)
    except TypeError:
        return value
    return [_sendable(member) for member in members]


def _packed(value: Any) -> str:
    return json.dumps(_pack(value), ensure_ascii=False, separators=(",", ":"))


def _pack(value: Any) -> Any:
    """As JSON, in which each array begins with the name of a type."""
    if isinstance(value, SCALARS):
        return value
    if isinstance(value, dict):
        kind = "Counter" if isinstance(value, Counter) else "dict"
        return [kind, [_pack(key) for key in value], [_pack(each) for each in value.values()]]
    for kind, collection in COLLECTIONS.items():
        if isinstance(value, collection):
            return [kind, [_pack(member) for member in value]]
    if isinstance(value, date):
        return ["datetime" if isinstance(value, datetime) else "date", value.isoformat()]
    raise TypeError(
        "a function given to parallel() or map_docs() returns plain data (text, numbers, dates, "
        f"lists, tuples, sets, dicts), not {type(value).__name__}"
    )


def _unpack(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    kind, content = value[0], value[1]
    if kind in ("date", "datetime"):
        return (date if kind == "date" else datetime).fromisoformat(content)
    members = [_unpack(member) for member in content]
    if kind in COLLECTIONS:
        return COLLECTIONS[kind](members)
    mapping = {key: _unpack(value[2][n]) for n, key in enumerate(members)}
    return Counter(mapping) if kind == "Counter" else mapping
