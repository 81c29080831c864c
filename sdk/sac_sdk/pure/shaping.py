"""Filters, searches, merges and prints items that a program already holds."""

import re
from datetime import date
from typing import Any

_FILTERS = (
    "phrase",
    "site",
    "exclude_site",
    "url_prefix",
    "after",
    "before",
    "where",
    "collection",
)
_COLLECTION = re.compile(r"^[\w.-]+:(?=\w+://)")  # before a URL, in a run over several
_ORDERS = {"gt": (1,), "gte": (0, 1), "lt": (-1,), "lte": (-1, 0)}
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TRACKING = ("utm_", "gclid=", "fbclid=")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_CONTEXT = 80  # characters either side of a match
_FUSION_OFFSET = 60
_NEAR = 0.85  # the share of three-word runs that near-identical texts have in common
_PROBES = 6
_CANDIDATES = 20
_CHARACTERS_PER_TOKEN = 3
_TEXTS_A_CALL = 200


def filter_docs(items: list[dict[str, Any]], **filters: Any) -> list[dict[str, Any]]:
    """the items that pass the filters

    Applies the retrieving functions' filters in memory. `phrase` looks in the title and the text
    or snippet, and matches as in the index: in any letter case, by stem, and `C++` is not `C`.

    Example:
        docs = scan()
        print(len(filter_docs(docs, site="acme.example", before="2024-01-01")))
    """
    items = _records(items, "filter_docs")
    for name in filters:
        if name not in _FILTERS:
            raise TypeError(f"filter_docs(): no filter {name!r}. Filters: {', '.join(_FILTERS)}.")
    given = {name: value for name, value in filters.items() if value is not None}
    _check_filters(given, items)
    if "collection" in given:
        items = _in_collections(items, _listed(given["collection"]))
    if "site" in given:
        hosts = _hosts(given["site"])
        items = [item for item in items if _on_site(item, hosts)]
    if "exclude_site" in given:
        hosts = _hosts(given["exclude_site"])
        items = [item for item in items if not _on_site(item, hosts)]
    if "url_prefix" in given:
        prefixes = tuple(_listed(given["url_prefix"]))
        items = [item for item in items if _starts(_source(item), prefixes)]
    for field, wanted in given.get("where", {}).items():
        items = [item for item in items if _satisfies(item.get(field), wanted)]
    if phrase := given.get("phrase", "").strip():
        try:
            items = _saying(phrase, items)
        except Exception as error:
            if "cannot suspend" not in str(error):
                raise
            # The host, which has the stemmer, cannot be called from here.
            print("filter_docs: here, phrase matches only as written. A loop matches it by stem.")
            words = r"\s+".join([re.escape(word) for word in phrase.split()])
            exact = re.compile(rf"(?i)(?<!\w){words}(?![\w+#])")
            items = [i for i in items if exact.search(f"{i.get('title') or ''}\0{_body(i)}")]
    if "after" in given or "before" in given:
        dated = [item for item in items if item.get("published")]
        if len(dated) < len(items):
            print(f"Undated, so left out by the date filter: {len(items) - len(dated):,}.")
        after, before = _day(given.get("after", "0001")), _day(given.get("before", "9999"))
        items = [item for item in dated if after <= item["published"] < before]
    return items


def grep(pattern: Any, docs: Any) -> list[dict[str, Any]]:
    """[{source, match, groups, context}]

    Every match of a regular expression in documents, passages or strings. `context` is the exact
    text around the match, so it can be quoted. For flags, pass a compiled pattern or write (?i).

    Example:
        for found in grep(r"firmware (\\d+\\.\\d+)", scan("firmware")):
            print(found["source"], found["groups"][0])
    """
    if isinstance(pattern, (list, tuple, dict)):
        raise TypeError("grep(pattern, docs) takes one regular expression, and then the documents.")
    compiled = re.compile(pattern)
    found = []
    for doc in _listed(docs):
        text = doc if isinstance(doc, str) else doc.get("text")
        if text is None:
            raise TypeError("grep() needs text. Hits have none: fetch() them.")
        source = _source(doc) or None
        for match in compiled.finditer(text):
            start, end = match.span()
            context = text[max(0, start - _CONTEXT) : end + _CONTEXT]
            groups = list(match.groups())
            found.append(
                {"source": source, "match": match.group(0), "groups": groups, "context": context}
            )
    return found


def dedupe(items: list[Any], by: Any = "url") -> list[Any]:
    """the first of each group of duplicates

    `by="url"` compares URLs without their scheme, "www.", tracking parameters or final slash; rows
    and passages, which have no `url`, must be equal but for `score`. `by="text"` finds identical
    and near-identical text (85% of three-word runs in common). Otherwise `by` is a field, a list
    of fields or a function. Items with no value are all kept.

    Example:
        hits = search("battery") + search("overheats")
        print(len(dedupe(hits)), len(dedupe(fetch(hits), by="text")))
    """
    items = _listed(items)
    if by == "text":
        return _distinct_texts(items)
    if by != "url" and isinstance(by, (str, list, tuple)):
        _note_absent(_listed(by), _records(items, "dedupe"), "dedupe")
    seen = set()
    kept = []
    for item in items:
        key = _key(item, by)
        mark = _mark(key)
        if key is None or mark not in seen:
            seen.add(mark)
            kept.append(item)
    return kept


def fuse(lists: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """one ranking from several

    Reciprocal rank fusion: each item comes once, with `score` the sum of 1 / (60 + its rank).

    Example:
        best = fuse(search_many(["battery fire", "overheats while charging"]))
        print(best[0]["title"])
    """
    merged: dict[Any, dict[str, Any]] = {}
    for ranking in lists:
        if isinstance(ranking, dict):
            raise TypeError("fuse() takes a list of lists of hits, as search_many() gives.")
        for rank, item in enumerate(_records(ranking, "fuse")):
            key = item.get("id") or item.get("url") or _mark(_content(item))
            if key not in merged:
                merged[key] = {**item, "score": 0.0}
            merged[key]["score"] += 1 / (_FUSION_OFFSET + rank + 1)
    return sorted(merged.values(), key=lambda item: -item["score"])


def render(items: Any, max_tokens: int = 1000) -> str:
    """compact text to print

    Gives each hit, document, passage or row with its source, sharing about `max_tokens` among
    them. "…" marks a cut text, and a last line counts the items that were left out.

    Example:
        print(render(search("battery"), max_tokens=300))
    """
    items = _listed(items)
    room = max_tokens * _CHARACTERS_PER_TOKEN
    blocks: list[str] = []
    for item in items:
        head, body = _head_and_body(item)
        share = max(room // (len(items) - len(blocks)) - len(head), 160)
        share = min(share, room - len(head))
        if share < min(len(body), 40):
            break
        block = (head + "\n" + (body if len(body) <= share else body[:share] + "…")).strip()
        blocks.append(block)
        room -= len(block) + 2
    if len(blocks) < len(items):
        blocks.append(f"… {len(items) - len(blocks):,} more not shown")
    return "\n\n".join(blocks)


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, (str, dict)) else list(items)


def _records(items: Any, function: str) -> list[dict[str, Any]]:
    records = _listed(items)
    for item in records:
        if not isinstance(item, dict):
            raise TypeError(f"{function}() needs items that are dicts, not {type(item).__name__}.")
    return records


def _note_absent(names: Any, items: list[dict[str, Any]], function: str) -> None:
    """Most likely a misspelling, but a document leaves out the fields that it has no value for."""
    for name in names:
        if items and not any(name in item for item in items):
            known = ", ".join([str(field) for field in items[0]])
            print(f"{function}: no item has the field {name!r}. The first has: {known}.")


def _check_filters(given: dict[str, Any], items: list[dict[str, Any]]) -> None:
    if not isinstance(given.get("phrase", ""), str):
        raise TypeError("filter_docs(): phrase must be one string.")
    if not isinstance(given.get("where", {}), dict):
        raise TypeError('filter_docs(): where takes a dict such as {"field": "value"}.')
    _note_absent(given.get("where", {}), items, "filter_docs")


def _source(item: Any) -> str:
    if not isinstance(item, dict):
        return ""
    source = item.get("cite_as") or item.get("url") or item.get("source") or item.get("id")
    return str(source or "")


def _starts(source: str, prefixes: tuple[str, ...]) -> bool:
    return source.startswith(prefixes) or _COLLECTION.sub("", source).startswith(prefixes)


def _in_collections(items: list[dict[str, Any]], names: list[str]) -> list[dict[str, Any]]:
    if any("id" in item for item in items) and not any("cite_as" in item for item in items):
        raise ValueError(
            "filter_docs(): these name no collection, as only those of a run over several do. "
            'For a field of that name, write where={"collection": ...}.'
        )
    prefixes = tuple([f"{name}:" for name in names])
    return [item for item in items if _source(item).startswith(prefixes)]


def _body(item: Any) -> str:
    return str(item.get("text") or item.get("snippet") or "") if isinstance(item, dict) else item


def _saying(phrase: str, items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    from sac_sdk.index.analysis import holding

    kept = []
    for start in range(0, len(items), _TEXTS_A_CALL):
        some = items[start : start + _TEXTS_A_CALL]
        found = holding(phrase, [[str(item.get("title") or ""), _body(item)] for item in some])
        kept += [item for n, item in enumerate(some) if found[n]]
    return kept


def _host(url: str) -> str:
    return url.split("://")[-1].split("/")[0].split(":")[0].lower()


def _hosts(sites: Any) -> tuple[str, ...]:
    for site in _listed(sites):
        if "/" in site.split("://")[-1].strip("/ "):
            raise ValueError(f"filter_docs(): {site!r} is a host with a path. Use url_prefix.")
    return tuple(["." + _host(site.strip()).lstrip("*.") for site in _listed(sites)])


def _on_site(item: dict[str, Any], hosts: tuple[str, ...]) -> bool:
    return ("." + (item.get("site") or _host(_source(item)))).endswith(hosts)


def _day(given: Any) -> str:
    day = str(given)[:10]
    day += "-01" * (2 - day.count("-"))
    if len(day) != 10 or not day.replace("-", "").isdigit() or day[4] != "-":
        raise ValueError(f"filter_docs(): {given!r} is not a date. Write YYYY-MM-DD.")
    return day


def _satisfies(value: Any, wanted: Any) -> bool:
    if isinstance(value, list):
        return any(_satisfies(one, wanted) for one in value or [None])
    if isinstance(wanted, (list, tuple, set)):
        return any(_compared(value, one) == 0 for one in wanted)
    if not isinstance(wanted, dict):
        return _compared(value, wanted) == 0
    for operator, bound in wanted.items():
        if operator not in _ORDERS:
            raise ValueError(f"filter_docs(): no operator {operator!r}. Use gt, gte, lt or lte.")
        if _compared(value, bound) not in _ORDERS[operator]:
            return False
    return True


def _compared(value: Any, bound: Any) -> int | None:
    """-1, 0 or 1; None if they have no order. A date equals the year or month that it is in."""
    if value is None or bound is None:
        return 0 if value is bound else None
    if not isinstance(bound, (str, int, float, date)):
        raise TypeError("filter_docs(): where compares with strings, numbers, booleans or None.")
    if isinstance(value, str):
        bound = str(bound)
        if len(bound) < len(value) and _DATE.match(value) and len(bound) in (4, 7, 10):
            value = value[: len(bound)]
    elif isinstance(bound, str):
        try:
            bound = float(bound)
        except ValueError:
            return None
    return 0 if value == bound else 1 if value > bound else -1


def _mark(value: Any) -> str:
    """The same for values that differ only in the order of a set or a dict."""
    if isinstance(value, dict):
        return repr(sorted([(repr(name), _mark(each)) for name, each in value.items()]))
    if isinstance(value, (set, frozenset)):
        return repr(sorted([_mark(each) for each in value]))
    if isinstance(value, (list, tuple)):
        return repr([_mark(each) for each in value])
    return repr(value)


def _content(item: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in item.items() if name != "score"}


def _key(item: Any, by: Any) -> Any:
    if isinstance(by, (list, tuple)):
        values = [item.get(field) for field in by]
        return None if values.count(None) == len(values) else values
    if not isinstance(by, str):
        return by(item)
    if by != "url":
        return item.get(by)
    if isinstance(item, dict) and not item.get("url"):
        return item["id"] if "url" in item and "id" in item else _content(item)
    url = item["url"] if isinstance(item, dict) else item
    if not isinstance(url, str) or not url.lower().startswith(("http://", "https://")):
        return url
    # The fragment stays: it tells apart the records of one file.
    address, _, fragment = url.split("://", 1)[1].partition("#")
    address, _, query = address.partition("?")
    host, _, path = address.partition("/")
    host = host.lower().removeprefix("www.").removesuffix(":443").removesuffix(":80")
    kept = sorted([part for part in query.split("&") if part and not part.startswith(_TRACKING)])
    return [host, path.removesuffix("index.html").rstrip("/"), kept, fragment]


def _distinct_texts(items: list[Any]) -> list[Any]:
    """Near-identical texts share one of their rarest runs, so only those that do are compared."""
    prints = [_runs(_body(item)) for item in items]
    spread: dict[int, int] = {}
    for runs in prints:
        for run in runs:
            spread[run] = spread.get(run, 0) + 1
    holders: dict[int, list[int]] = {}
    kept = []
    for n, runs in enumerate(prints):
        shared = sorted([(spread[run], run) for run in runs if spread[run] > 1])
        if shared and len(shared) >= _NEAR * len(runs):
            probes = [run for _, run in shared[: _PROBES + int(len(runs) * (1 - _NEAR))]]
            others: set[int] = set()
            for run in probes:
                if len(others) < _CANDIDATES:
                    others.update(holders.get(run, [])[-_CANDIDATES:])
            if _has_near(runs, [prints[other] for other in others]):
                continue
            for run in probes:
                holders.setdefault(run, []).append(n)
        kept.append(items[n])
    return kept


def _runs(text: str) -> set[int]:
    words = _WORD.findall(text.casefold())
    if len(words) < 3:
        return {hash(" ".join(words))} if words else set()
    return {hash(run) for run in zip(words, words[1:], words[2:])}  # noqa: B905


def _has_near(runs: set[int], others: list[set[int]]) -> bool:
    for other in others:
        most = max(len(runs), len(other))
        if min(len(runs), len(other)) >= _NEAR * most and len(runs & other) >= _NEAR * most:
            return True
    return False


def _head_and_body(item: Any) -> tuple[str, str]:
    if not isinstance(item, dict):
        return "", str(item)
    about = [_source(item), item.get("published"), item.get("heading") or item.get("title")]
    head = " | ".join([str(part)[:300] for part in about if part])
    if _body(item):
        return head, _body(item).strip()
    hidden = ("source", "url", "title", "published", "heading", "unquoted", "score", "cite_as")
    return head, "; ".join([f"{name}: {item[name]}" for name in item if name not in hidden])
