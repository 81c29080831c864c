"""When a ranked reading stops, and how many documents it has probably missed.

`finds` has an entry for each passage in the order of reading: whether it gave a new document.
"""

import math

QUIET_SHARE = 0.3  # of the reading so far
QUIET_FINDS = 0.01  # of all its finds
LONG_READING = 8  # times the patience
TRICKLE = 0.02  # finds for each passage


def patience(passages: int, depth: int = 0) -> int:
    """The fewest passages that must give next to nothing. Each "read on" doubles it."""
    return max(250, round(3 * math.sqrt(passages))) << depth


def is_enough(finds: list[bool], least_quiet: int) -> bool:
    quiet = max(least_quiet, round(QUIET_SHARE * len(finds)))
    recent = sum(finds[-quiet:])
    # A reader that now and then accepts a wrong passage would never let the finds die out.
    if len(finds) >= LONG_READING * least_quiet and recent <= TRICKLE * quiet:
        return True
    return len(finds) >= quiet and recent <= QUIET_FINDS * sum(finds)


def missing(finds: list[bool], unread: int, *, stopped_by_rule: bool) -> tuple[int, int]:
    """A range, from how far the finds have thinned out. `unread` documents could hold one.

    Each doubling of a reading finds a share of what the last one found, so what is left is a
    small multiple of the finds in the latter half. The multiples come from `benchmarks.reading`.
    """
    found, late = sum(finds), sum(finds[len(finds) // 2 :])
    if stopped_by_rule:
        most = math.ceil(2.5 * late + 0.01 * found) + 2
    else:
        most = 4 * late + 4 if found else unread
    return min(late // 5, unread), min(most, unread)
