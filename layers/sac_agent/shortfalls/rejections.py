"""Which rejected rows are still missing. A row is mended when another is emitted in its place."""

from collections import Counter

from sac_sdk.rows import Emission, Rejection, Row, fingerprint, sources_of
from sac_sdk.shortfall import Shortfall

REASONS_SHOWN = 3


def unmended(emissions: list[Emission]) -> list[Rejection]:
    """Of one step's rejections, those whose row was not accepted in that call or a later one."""
    rejected = [one for emission in emissions for one in emission.rejected]
    keys, accepted, left = {tuple(one.key) for one in rejected}, set(), []
    for emission in reversed(emissions if rejected else []):
        accepted |= _identities(emission.rows, keys)
        left += [one for one in reversed(emission.rejected) if _identity(one) not in accepted]
    return left[::-1]


def left_after(
    earlier: list[Rejection], emissions: list[Emission], rows: list[Row], new: list[Row]
) -> list[Rejection]:
    """Those of earlier steps that a step with these rows, of which some are `new`, has not mended.

    The same row mends one. Failing that, any new row from its source does, one for one. A row that
    is rejected again takes the earlier one's place.
    """
    keys = {tuple(one.key) for one in earlier}
    accepted = _identities(rows, keys)
    mended = {_identity(one) for one in earlier} & accepted
    spare = [row for row in new if not _identities([row], keys) & mended]
    attempts = [(sources_of(row)[0], fingerprint(row, [])) for row in spare]
    attempts += [(one.source, one.values) for emission in emissions for one in emission.rejected]
    by_source = Counter(source for source, _ in attempts)
    by_values = Counter(values for _, values in attempts)
    by_values[""] = len(attempts)  # what was not even a row has no values to compare
    left = []
    for one in earlier:
        if _identity(one) in mended:
            continue
        # Where the source itself was wrong, only the values can tell.
        spares, name = (by_source, one.source) if one.is_document else (by_values, one.values)
        spares[name] -= 1
        if spares[name] < 0:
            left.append(one)
    return left


def summary(rejected: list[Rejection]) -> list[Shortfall]:
    if not rejected:
        return []
    counts = Counter(one.reason for one in rejected)
    examples = {one.reason: one.example for one in reversed(rejected)}
    reasons = "; ".join(
        f"{n:,} × {reason}" + (f": {examples[reason]}" if examples[reason] else "")
        for reason, n in counts.most_common(REASONS_SHOWN)
    )
    others = "; and for other reasons" * (len(counts) > REASONS_SHOWN)
    message = f"Rows were rejected ({len(rejected):,}): {reasons}{others}."
    sources = list(dict.fromkeys(one.source for one in rejected if one.source))
    return [Shortfall("rejected_rows", message, sources, len(rejected))]


def _identity(one: Rejection) -> tuple[str, ...]:
    return (*one.key, one.key_values) if one.key else (one.source, one.values)


def _identities(rows: list[Row], keys: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """A row is known by its key or, with none, by its source and values."""
    return {
        (*key, fingerprint(row, list(key))) if key else (sources_of(row)[0], fingerprint(row, []))
        for key in keys
        for row in rows
    }
