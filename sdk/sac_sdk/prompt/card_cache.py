"""Collection cards, kept until their collection's revision changes: each costs many queries."""

import hashlib
import threading
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import msgspec

from sac_sdk.filters import View
from sac_sdk.index.port import Collection, CollectionInfo, Index
from sac_sdk.prompt.card import Card, make_card

KEPT = 64

_cards: WeakKeyDictionary[Index, dict[bytes, Card]] = WeakKeyDictionary()
_folders: WeakKeyDictionary[Index, Path] = WeakKeyDictionary()
_lock = threading.Lock()


def keep_in(index: Index, folder: Path) -> None:
    """Have the cards of attached collections outlast this process, to spare their clusters."""
    _folders[index] = folder


def card_of(index: Index, view: View, collection: Collection) -> Card:
    info = collection.info()
    # Not the number of documents, which in a live attached index never stands still.
    key = msgspec.json.encode([view, info.revision, info.fields])
    with _lock:
        kept = _cards.setdefault(index, {})
        card = kept.get(key) if info.revision else None
    if not card and info.attached and index in _folders:
        name = hashlib.sha256(msgspec.json.encode(view)).hexdigest()[:24]
        card = _from_file(_folders[index] / f"{name}.json", collection, info)
    card = card or make_card(collection, info)
    with _lock:
        kept.pop(key, None)
        kept[key] = card
        if len(kept) > KEPT:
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
