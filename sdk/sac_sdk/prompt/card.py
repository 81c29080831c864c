"""The collection card: what a view holds, in a few lines for the model's first message."""

import hashlib
import json
import threading
from collections import Counter, defaultdict
from contextlib import suppress
from os.path import commonprefix
from pathlib import Path, PurePosixPath
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Struct

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.errors import TooLarge
from sac_sdk.filters import Filters, View
from sac_sdk.index.languages import ENGLISH
from sac_sdk.index.port import Collection, CollectionInfo, Index, Query
from sac_sdk.index.several import Several
from sac_sdk.prompt import texts
from sac_sdk.prompt.guide import several
from sac_sdk.prompt.sampling import read
from sac_sdk.text import clip

LISTED = 1_000  # documents from which typical values are learnt
LISTED_PER_SITE = 100
LISTED_FILES = 20_000
COUNTED_FOLDERS = 100  # each costs a query
SPREAD = 20  # documents from which length and languages are learnt
NAMEABLE = 1_000  # places that the preview can recognise in a question
RECORD_FILES = 8  # the largest files of records are listed apart from their folders
CACHED_CARDS = 64
CHOICES = 8  # a field with no more values than this shows them all


class Place(Struct):
    """A site, a folder or a file of records."""

    name: str
    filters: Filters
    documents: int


class Card(Struct):
    text: str
    places: list[Place]
    documents: int
    is_prose: bool = False


_cards: WeakKeyDictionary[Index, dict[bytes, Card]] = WeakKeyDictionary()
_cache_folders: WeakKeyDictionary[Index, Path] = WeakKeyDictionary()
_lock = threading.Lock()


def cache_cards_in(index: Index, folder: Path) -> None:
    """Also cache attached collections' cards on disk, to spare their clusters."""
    _cache_folders[index] = folder


def card_text(index: Index, view: View, collection: Collection) -> str:
    """Of several collections, each has its own card."""
    if not isinstance(collection, Several):
        return card_of(index, view, collection).text
    cards = [card_of(index, View(m.name, view.forced), m.view).text for m in collection.members]
    return "\n\n".join([*cards, several(collection.names)])


def card_of(index: Index, view: View, collection: Collection) -> Card:
    """Cached until the collection's revision changes, since a card costs many queries."""
    info = collection.info()
    # Not the number of documents, which in a live attached index never stands still.
    key = msgspec.json.encode([view, info.revision, info.fields, info.language])
    with _lock:
        kept = _cards.setdefault(index, {})
        card = kept.get(key) if info.revision else None
    if not card and info.attached and index in _cache_folders:
        name = hashlib.sha256(msgspec.json.encode(view)).hexdigest()[:24]
        card = _from_file(_cache_folders[index] / f"{name}.json", collection, info)
    card = card or make_card(collection, info)
    with _lock:
        kept.pop(key, None)
        kept[key] = card
        if len(kept) > CACHED_CARDS:
            del kept[next(iter(kept))]
    return card


def _from_file(path: Path, collection: Collection, info: CollectionInfo) -> Card:
    """A file that is stale, half written or of another release is only written again."""
    with suppress(OSError, msgspec.DecodeError):
        revision, card = msgspec.json.decode(path.read_bytes(), type=tuple[str, Card])
        if revision == info.revision:
            return card
    card = make_card(collection, info)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode([info.revision, card]))
    return card


def make_card(collection: Collection, info: CollectionInfo) -> Card:
    listed = _listed(collection, Filters(), LISTED)
    sites, all_sites = _sites(collection, listed)
    folders, uncounted, all_folders = _folders(collection)
    places = sorted(sites + folders, key=lambda p: -p.documents)
    shown = places[: limits.CARD_PLACES]
    lines = [f'Collection "{info.name}": {info.documents} documents']
    if info.documents:
        lines[0] += f", {_dates(collection, Filters())}"
    if info.language != ENGLISH:
        lines[0] += f", in {info.language.title()}"
    spread = listed[:: len(listed) // SPREAD + 1]
    if bodies := [document["text"] for document in read(collection, spread)]:
        lines[0] += f"; {texts.described(bodies)}"
    lines += [
        f"{_url_shape(collection, place)} {place.documents}"
        + (f" {_dates(collection, place.filters)}" if len(places) > 1 else "")
        for place in shown
    ]
    more, exact = len(places) + uncounted - len(shown), all_sites and all_folders
    if more or not exact:
        amount = str(more) if exact else f"at least {more}" if more else "perhaps"
        lines.append(f"… and {amount} more" + '; see facets("site")' * bool(sites))
    if any(".pdf" in line.lower() for line in lines[1:]):
        lines.append(r"In a PDF's text, \f ends each page. emit() adds each row's page itself.")
    if info.fields:
        names = list(info.fields)[: limits.CARD_FIELDS]
        lines.append("Fields:")
        lines += [_field(collection, name, info.fields[name], listed) for name in names]
        if len(info.fields) > len(names):
            lines.append(f"… and {len(info.fields) - len(names)} more")
    text = "\n".join(" ".join(line.split())[:300] for line in lines)
    return Card(text, places[:NAMEABLE], info.documents, texts.is_prose(bodies))


def _listed(collection: Collection, filters: Filters, limit: int) -> list[Record]:
    return list(collection.scan(Query(filters=filters, limit=limit), text=False))


def _sites(collection: Collection, listed: list[Record]) -> tuple[list[Place], bool]:
    """The sites, and whether those are all."""
    try:
        counts, whole = collection.facets("site", Query()), True
    except TooLarge:
        common = Counter(one["site"] for one in listed if one["site"]).most_common(50)
        counts = {site: collection.count(Query(filters=_on(site))) for site, _ in common}
        whole = False
    return [Place(str(site), _on(str(site)), n) for site, n in counts.items() if site], whole


def _on(site: str) -> Filters:
    return Filters(where={"site": site})  # the `site` filter would take in its subdomains


def _folders(collection: Collection) -> tuple[list[Place], int, bool]:
    """Where the documents with no site are: the top folders, and the largest files of records.

    Also how many smaller folders there are, and whether every document was looked at.
    """
    listed = _listed(collection, Filters(where={"site": None}), LISTED_FILES + 1)
    urls = [one["url"] for one in listed if "://" in (one["url"] or "")]
    files = Counter(url.rpartition("#")[0] + "#" for url in urls if "#" in url)
    largest = [name for name, _ in files.most_common(RECORD_FILES)]
    parents = Counter(_parent(u.partition("#")[0]) for u in urls if not u.startswith((*largest,)))
    root = _common_parent([*parents, *largest])
    branches = defaultdict(list)
    for parent in sorted(parents):
        branches[parent[len(root) :].partition("/")[0]].append(parent)
    fullest = sorted(branches.values(), key=lambda own: -sum(parents[one] for one in own))
    folders = [_common_parent(own) for own in fullest[:COUNTED_FOLDERS]]
    scopes = {name: Filters(url_prefix=name) for name in sorted(largest + folders)}
    places = [Place(name, f, collection.count(Query(filters=f))) for name, f in scopes.items()]
    return places, len(fullest) - len(folders), len(listed) <= LISTED_FILES


def _parent(url: str) -> str:
    return url[: url.rfind("/") + 1]


def _common_parent(urls: list[str]) -> str:
    return _parent(commonprefix(urls))  # noqa: RUF071


def _dates(collection: Collection, filters: Filters) -> str:
    counts = collection.facets("published:year", Query(filters=filters))
    years = sorted(str(year) for year in counts if year)
    if not years:
        return "undated"
    span = years[0] if len(years) == 1 else f"{years[0]}-{years[-1]}"
    return f"{span}, {counts[None]} undated" if counts.get(None) else span


def _url_shape(collection: Collection, place: Place) -> str:
    """What the place's URLs begin with, checked against them all."""
    urls = [one["url"] for one in _listed(collection, place.filters, LISTED_PER_SITE)]
    if place.filters.url_prefix:
        files = {url.partition("#")[0] for url in urls if "#" not in place.name}
        kinds = Counter(PurePosixPath(file).suffix[:6] for file in sorted(files))
        return place.name + "*" + ",".join(kind for kind, _ in kinds.most_common(4))
    prefix = _common_parent([url.partition("?")[0] for url in urls])
    branches = sorted({url[len(prefix) :].split("/")[0] for url in urls})
    candidates = [([prefix], f"{prefix}*")]
    if 1 < len(branches) <= 3 and all("/" in url[len(prefix) :].rstrip("/") for url in urls):
        prefixes = [f"{prefix}{branch}/" for branch in branches]
        candidates.insert(0, (prefixes, f"{prefix}{{{','.join(branches)}}}/*"))
    for prefixes, shape in candidates:
        if place.name in prefix.lower():
            filters = Filters(url_prefix=prefixes, where=place.filters.where)
            if collection.count(Query(filters=filters)) == place.documents:
                return shape
    return place.name


def _field(collection: Collection, name: str, kind: str, listed: list[Record]) -> str:
    found = [one[name] for one in listed if one.get(name) is not None]
    if any(isinstance(value, list) for value in found):
        kind += " list"
    seen = Counter(
        one for value in found for one in (value if isinstance(value, list) else [value])
    )
    if kind.startswith("keyword") and len(seen) <= CHOICES < seen.total():
        try:
            values = [value for value in collection.facets(name, Query()) if value is not None]
        except TooLarge:
            values = []
        if 0 < len(values) <= CHOICES:
            return f"{name} ({kind}): {_shown(values)}"
    typical = [value for value, _ in seen.most_common(2)]
    return f"{name} ({kind})" + (f": {_shown(typical)}, …" if typical else "")


def _shown(values: list[Any]) -> str:
    short = [clip(one, 30) if isinstance(one, str) else one for one in values]
    return json.dumps(short, ensure_ascii=False)[1:-1]
