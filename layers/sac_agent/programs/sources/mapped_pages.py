"""What `map_docs` read, beside what it read in the last good run. Neither is ever held whole.

The documents that give no rows may be millions. Of each, a baseline keeps only a mark, in parts
that lie beside it.
"""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from sac_agent.stores.port import Store, decode
from sac_sdk.errors import NotFound
from sac_sdk.messages.mapping import Pages, PagesKept

FORMAT = 1


class Marks(Struct, kw_only=True):
    format: int = FORMAT
    digests: dict[str, str]  # by the hash of the document's source


class MappedPage(NamedTuple):
    name: str
    digest: str
    layout: list[str]
    before: str | None  # its digest in the last good run


def compared(
    store: Store, new: list[PagesKept], old: list[PagesKept]
) -> Iterator[list[MappedPage]]:
    """Each part of the run's record in turn."""
    for kept in new:
        pages = _pages(store, kept)
        near = [one for one in old if one.first <= kept.last and kept.first <= one.last]
        before = digests_in(store, near, pages.sources)
        each = zip(pages.sources, pages.digests, pages.layout_numbers, strict=True)
        yield [
            MappedPage(name, digest, pages.layouts[n], before.get(name)) for name, digest, n in each
        ]


def unread(store: Store, parts: list[PagesKept], names: list[str]) -> list[str]:
    """Those of these documents that are not in a run's record."""
    left = set(names)
    for kept in parts:
        if left:
            left.difference_update(_pages(store, kept).sources)
    return [name for name in names if name in left]


def digests_in(store: Store, parts: list[PagesKept], names: list[str]) -> dict[str, str]:
    """Of those among these documents that a baseline's parts have."""
    wanted = {_hashed(name): name for name in names if parts}
    found: dict[str, str] = {}
    for part in parts if names else []:
        digests = read(_data(store, part.key)).digests
        found |= {wanted[mark]: digests[mark] for mark in wanted.keys() & digests.keys()}
    return found


def save(store: Store, parts: list[PagesKept], folder: str) -> list[PagesKept]:
    """Copy the marks of a run's record to where they will outlive the run."""
    saved = []
    for n, kept in enumerate(parts):
        pages = _pages(store, kept)
        marks = Marks(digests=dict(zip(map(_hashed, pages.sources), pages.digests, strict=True)))
        saved.append(PagesKept(f"{folder}{n}", kept.first, kept.last))
        store.put(saved[-1].key, msgspec.json.encode(marks))
    return saved


def read(data: bytes) -> Marks:
    return decode(data, Marks, "Part of a saved program's baseline", FORMAT)


def _pages(store: Store, kept: PagesKept) -> Pages:
    return msgspec.msgpack.decode(_data(store, kept.key), type=Pages)


def _data(store: Store, key: str) -> bytes:
    if (stored := store.get(key)) is None:
        raise NotFound("Part of the record of what was read has gone. Run the program again.")
    return stored.data


def _hashed(name: str) -> str:
    return hashlib.blake2b(name.encode(), digest_size=8).hexdigest()
