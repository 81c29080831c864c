"""When a step that raised is run again, the new rows take the place of those that it had emitted.

No other row is ever dropped: identical rows are legal.
"""

from collections import Counter
from collections.abc import Hashable

from msgspec.structs import replace

from sac_agent.runs.claim import Claim
from sac_agent.runs.ledger import Ledger
from sac_sdk.rows import Emission, Rejection, Row, add_up, columns_of, fingerprint, sources_of

Columns = frozenset[str]


def not_among(rows: list[Row], earlier: list[Row]) -> list[Row]:
    known = Counter(map(_identity, earlier))
    return [row for row in rows if not _take(known, _identity(row))]


def replace_rows(claim: Claim, emissions: list[Emission], rejected: list[Rejection]) -> set[int]:
    """Drop what these emissions repeat. Returns the ledger's entries that they redid in full."""
    rows, redone = add_up(emissions), set()
    unmatched = Counter(map(_identity, rows))
    for place, blob in enumerate(claim.run.ledger if rows else []):
        entry = claim.load(blob, Ledger)
        old = [row for one in entry.emissions if one.replaceable for row in one.rows]
        if not old:
            continue
        kinds = {_kind(row) for row in old}
        rerun = {kind for kind in kinds if _is_rerun(kind, old, rows, rejected)}
        left: set[Columns] = set()
        for n, emission in enumerate(entry.emissions):
            if emission.replaceable:
                entry.emissions[n] = _without(emission, rerun, unmatched)
                keyed = {fingerprint(row, emission.key) for row in rows if emission.key}
                standing = entry.emissions[n].rows
                left |= {_kind(r) for r in standing if fingerprint(r, emission.key) not in keyed}
        if _kind(old[-1]) not in left:
            redone.add(place)
        claim.discard(blob)
        claim.run.ledger[place] = claim.keep(entry)
    return redone


def _is_rerun(kind: Columns, old: list[Row], new: list[Row], rejected: list[Rejection]) -> bool:
    """Whether the new rows cover all the old ones of a kind, though their values may be mended."""
    old = [row for row in old if _kind(row) == kind]
    new = [row for row in new if _kind(row) <= kind or kind <= _kind(row)]
    had, has = Counter(map(_source, old)), Counter(map(_source, new))
    had.update(one.source for one in rejected if one.source in had)
    if not had <= has:
        return False
    # Within one document, more rows may just be the rest of it.
    starts_alike = [row["quote"] for row in new[: len(old)]] == [row["quote"] for row in old]
    return len(had) > 1 or (len(has) > 1 and starts_alike)


def _without(emission: Emission, rerun: set[Columns], unmatched: Counter[Hashable]) -> Emission:
    kept = [
        n
        for n, row in enumerate(emission.rows)
        if not (_take(unmatched, _identity(row)) or _kind(row) in rerun)
    ]
    evidence = [emission.evidence[n] for n in kept if emission.evidence]
    return replace(emission, rows=[emission.rows[n] for n in kept], evidence=evidence)


def _take(counts: Counter[Hashable], item: Hashable) -> bool:
    counts[item] -= 1
    return counts[item] >= 0


def _identity(row: Row) -> Hashable:
    return _source(row), str(row.get("page")), fingerprint(row, [])


def _source(row: Row) -> str:
    return " ".join(sources_of(row))


def _kind(row: Row) -> Columns:
    return frozenset(columns_of(row))
