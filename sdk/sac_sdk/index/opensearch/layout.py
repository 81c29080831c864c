"""How a collection lies in OpenSearch.

A document is its head: one entry with its record and the first part of its text. The further
parts of a long one are tails, written first, under a key that is new each time. They count only
while the head holds that key, so one write to the head replaces the whole document.
"""

import hashlib
import re
import secrets
from base64 import b64encode
from functools import lru_cache

import msgspec

from sac_sdk.errors import check_format
from sac_sdk.index.entries import FORMAT, Entry, Previous
from sac_sdk.index.opensearch.attached.columns import Plan
from sac_sdk.index.opensearch.cluster import Json
from sac_sdk.index.reader import Settings
from sac_sdk.index.slots import BUILT_IN, Slot, built_in_slots, own_slots

SETTINGS_ID = "settings"
HEADS = {"term": {"part": 0}}
LONG = {"exists": {"field": "key"}}

_KEYWORD = {"type": "keyword"}
# The first format is that of our dates, and is parsed much faster than the default, which follows.
_DATE_FORMATS = "uuuu-MM-dd'T'HH:mm:ss.SSS||strict_date_optional_time||epoch_millis"
_DATE = {"type": "date", "format": _DATE_FORMATS}
_STORED = {"type": "keyword", "index": False, "doc_values": False, "store": True}
_SUMMED = {"type": "long", "index": False}
SLOT_TYPES = {"keyword": "keyword", "number": "double", "date": "date", "boolean": "keyword"}
_MAPPED = {type: {"type": mapped} for type, mapped in SLOT_TYPES.items()} | {"date": _DATE}

# A domain may refuse these: with a standby zone it wants three copies, and on OR1 a slower refresh.
PREFERRED_SETTINGS = {
    # A write, or a series of them, ends with a refresh. More of them only make segments to merge.
    "refresh_interval": "30s",
    "auto_expand_replicas": "0-1",
    "number_of_replicas": 0,  # to begin with, or one node would want room for a second copy
}
DEFINITION: Json = {
    "settings": {
        # One shard, so that ranking has one set of statistics, and tails show before their head.
        "number_of_shards": 1,
        "mapping.total_fields.limit": 5_000,
    },
    "mappings": {
        "_source": {"enabled": False},
        # The name of a slot is a type and a hash. No user's name or value shapes the mapping.
        "dynamic_templates": [
            {type: {"match": f"{type}_*", "mapping": mapping}} for type, mapping in _MAPPED.items()
        ],
        "properties": {
            **{field: _MAPPED[type] for field, type in BUILT_IN.items()},
            **dict.fromkeys(("host", "origin", "kinds"), _KEYWORD),
            **dict.fromkeys(("record", "text", "state", "settings"), _STORED),
            **dict.fromkeys(("stamp", "parts", "length", "total_length"), _SUMMED),
            "terms": {"type": "text", "analyzer": "whitespace"},
            "part": {"type": "integer"},
            "key": {"type": "keyword", "store": True},
            "written": _DATE,
            "embedded": {"type": "boolean"},
            "vectors": {"type": "binary", "doc_values": True},
        },
    },
}


class Recorded(Settings, kw_only=True):
    attached: Plan | None = None


class State(Previous, array_like=True):
    key: str | None = None


def state_of(head: Json) -> State:
    return msgspec.json.decode(head["fields"]["state"][0], type=State)


def recorded(name: str, entry: Json | None) -> Recorded:
    if not entry:
        return Recorded(format=FORMAT)
    (text,) = entry["fields"]["settings"]
    check_format(f'Collection "{name}"', msgspec.json.decode(text)["format"], FORMAT)
    return msgspec.json.decode(text, type=Recorded)


def escaped(collection: str) -> str:
    """An index's name has no capitals, and gives meaning to some symbols."""
    return re.sub(r"[^a-z0-9-]", lambda m: "".join(f"_{b:02x}" for b in m[0].encode()), collection)


def unescaped(name: str) -> str:
    def character(match: re.Match[str]) -> str:
        return bytes.fromhex(match[0].replace("_", "")).decode(errors="replace")

    return re.sub(r"(_[0-9a-f]{2})+", character, name)


@lru_cache(maxsize=4096)
def hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


@lru_cache(maxsize=4096)
def slot_name(slot: Slot) -> str:
    return slot.field if slot.field in BUILT_IN else f"{slot.type}_{hashed(slot.field)[:20]}"


def new_key(parts: int) -> str | None:
    return f"{secrets.token_hex(10)}-{parts}" if parts > 1 else None


def tail_ids(key: str | None) -> list[str]:
    return [f"{key}:{n}" for n in range(1, int(key.rpartition("-")[2]))] if key else []


def sources(entry: Entry, key: str | None, time: str) -> list[Json]:
    """The head, then the tails. All have the slots, so that a filter applies to each."""
    slots, kinds = own_slots(entry.record)
    shared: Json = built_in_slots(entry.record) | {slot_name(s): v for s, v in slots.items()}
    if key:
        shared |= {"key": key, "written": time}
    found = [
        shared | {"part": n, "text": part.text, "terms": part.terms, "length": part.length}
        for n, part in enumerate(entry.parts)
    ]
    for source, part in zip(found, entry.parts, strict=True):
        if part.vectors:
            source["vectors"] = b64encode(part.vectors).decode()
    draft, record, embedded = entry.draft, entry.record, entry.parts[0].vectors is not None
    state = State(
        draft.digest, record["first_seen"], record["changed"], draft.origin, embedded, key
    )
    found[0] |= {
        "record": msgspec.json.encode(record).decode(),
        "state": msgspec.json.encode(state).decode(),
        "origin": None if draft.origin is None else hashed(draft.origin),
        "kinds": kinds,
        "stamp": entry.stamp,
        "parts": len(entry.parts),
        "total_length": sum(part.length for part in entry.parts),
        "embedded": embedded,
    }
    return found
