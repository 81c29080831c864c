"""Which rows were added, changed and removed between two runs."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from sac_sdk.rows import Evidence, Row, identity, sources_of


class Changed(Struct):
    before: Row
    after: Row
    columns: list[str]
    evidence: Evidence | None = None  # of the row as it is after


class Counts(Struct):
    added: int
    changed: int
    removed: int
    unchanged: int
    unread: int  # missing from a run that was incomplete, and so not known to be removed


class Diff(Struct, kw_only=True):
    """`since` is the run compared with; with none, every row is added."""

    since: str | None
    key: list[str]
    counts: Counts
    added: list[Row]
    changed: list[Changed]
    removed: list[Row]
    added_evidence: list[Evidence | None] = []  # for each added row, in the same order
    cursor: str | None = None

    def flat(self) -> list[Row]:
        """One table: each row with its `change`, and what a changed one had `before`."""
        rows = [*self.added, *self.removed, *(each.after for each in self.changed)]
        taken = {column for row in rows for column in row}
        change, before = (_free(name, taken) for name in ("change", "before"))
        return [
            *({change: "added", **row} for row in self.added),
            *(
                {change: "changed", **c.after, before: {n: c.before.get(n) for n in c.columns}}
                for c in self.changed
            ),
            *({change: "removed", **row} for row in self.removed),
        ]


def compare(
    old: list[Row],
    new: list[Row],
    key: list[str],
    *,
    evidence: Sequence[Evidence | None] = (),
    since: str | None = None,
) -> Diff:
    """Rows are matched by their content, and those left over by their key.

    With no key, a document that gave one row in each run stands for it. `evidence` is that of the
    new rows. It tells a `page` that is the quote's place from one that is the user's own column.
    """
    paged = any(each and "page" in each.cells for each in evidence)
    says = partial(content, with_page=paged or not any(evidence))
    _, gone, come = _paired(old, new, lambda row: identity(says(row), []))
    crowded = set() if key else _crowded(old) | _crowded(new)
    pairs, gone, come = _paired(
        gone, come, lambda row: _keyed(row, [] if _source(row) in crowded else key or ["source"])
    )
    backing = dict(zip(map(id, new), evidence, strict=False))
    changed = [
        Changed(before, after, _differing(says(before), says(after)), backing.get(id(after)))
        for before, after in pairs
    ]
    unchanged = len(new) - len(come) - len(changed)
    return Diff(
        since=since,
        key=key,
        counts=Counts(len(come), len(changed), len(gone), unchanged, unread=0),
        added=come,
        changed=changed,
        removed=gone,
        added_evidence=[backing.get(id(row)) for row in come],
    )


def content(row: Row, *, with_page: bool = True) -> Row:
    """What a row says. Its quotes may be reworded without that changing, unless they are all."""
    left_out = ("quote", "unquoted") if with_page else ("quote", "unquoted", "page")
    own = {name: value for name, value in row.items() if name not in left_out}
    own["source"] = _source(row)
    return own if own.keys() - {"source", "page"} else own | {"quote": row.get("quote")}


def _source(row: Row) -> str:
    return " ".join(sorted(sources_of(row)))


def _crowded(rows: list[Row]) -> set[str]:
    return {source for source, n in Counter(map(_source, rows)).items() if n > 1}


def _keyed(row: Row, key: list[str]) -> bytes:
    return identity(row, key if all(column in row for column in key) else [])


def _paired(
    old: list[Row], new: list[Row], mark: Callable[[Row], bytes]
) -> tuple[list[tuple[Row, Row]], list[Row], list[Row]]:
    """The pairs with one mark, and what is left of each side."""
    waiting: defaultdict[bytes, deque[int]] = defaultdict(deque)
    for place, row in enumerate(old):
        waiting[mark(row)].append(place)
    pairs, left = [], []
    for row in new:
        if places := waiting.get(mark(row)):
            pairs.append((old[places.popleft()], row))
        else:
            left.append(row)
    return pairs, [old[place] for place in sorted(p for q in waiting.values() for p in q)], left


def _differing(one: Row, other: Row) -> list[str]:
    return [name for name in other | one if one.get(name, ...) != other.get(name, ...)]


def _free(name: str, taken: set[str]) -> str:
    return _free(f"_{name}", taken) if name in taken else name
