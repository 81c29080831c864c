"""What a reading is likely to cost, before any of it is spent. What is cached costs nothing."""

import math

from sac_agent.reading.cells import Cells
from sac_agent.reading.passages import PART_BYTES, PASSAGE_BYTES
from sac_agent.reading.ranking import stopping
from sac_sdk.limits import POOL_CHARACTERS
from sac_sdk.messages.reading import Estimate, Text

BYTES_PER_TOKEN = 4.4
CALL, COLUMN = 50, 80  # tokens besides the text: for a call, and for a question and its answer
SCREENED = 78  # tokens for a passage, with its share of the call
CONFIRMED = 330
FIRST_ROUNDS = 4_000  # with less for a column, a ranked reading would show nothing
MARGIN = 20_000  # for the planner, and for what is set aside while calls are under way


def of_text(text: Text, columns: int) -> int:
    calls = math.ceil(text.size / PART_BYTES)
    return math.ceil(text.size / BYTES_PER_TOKEN) + calls * (CALL + COLUMN * columns)


def of_whole(wanted: dict[int, list[Cells]], in_scope: int) -> Estimate:
    total = sum(of_text(columns[0].texts[n], len(columns)) for n, columns in wanted.items())
    # A document is left once its cells are filled, so it may well cost less.
    return _estimate(in_scope, total // 3, total, total * 5 // 4, whole=True)


def of_ranked(columns: list[Cells], depth: int, in_scope: int) -> Estimate:
    figures = [_of_column(cells, depth) for cells in columns]
    low, likely, high = map(sum, zip(*figures, strict=True))
    is_whole = not any(cell.is_open for cells in columns for cell in cells.cells)
    return _estimate(in_scope, low, likely, high, whole=is_whole)


def of_candidates(in_scope: int) -> Estimate:
    low, likely, high = _of_passages(POOL_CHARACTERS // PASSAGE_BYTES, in_scope, 0, rare=True)
    return _estimate(in_scope, low, 2 * likely, 3 * high, whole=False)


def _of_column(cells: Cells, depth: int) -> tuple[int, int, int]:
    pairs = zip(cells.texts, cells.cells, strict=True)
    sizes = [text.size - cell.read for text, cell in pairs if cell.is_open and cell.depth < depth]
    passages = math.ceil(sum(sizes) / PASSAGE_BYTES)
    return _of_passages(passages, len(sizes), depth, rare=cells.column.is_condition)


def _of_passages(passages: int, documents: int, depth: int, *, rare: bool) -> tuple[int, int, int]:
    """The multiples of the stopping rule's patience are those seen in `benchmarks.reading`."""
    patience = stopping.patience(passages, depth)
    finds = (0, min(documents, patience) // 4, min(documents, 2 * patience))
    if not rare:
        finds = (0, documents * 3 // 4, documents)
    low, likely, high = (
        min(passages, round(multiple * patience) + 2 * found) * SCREENED + found * CONFIRMED
        for multiple, found in zip((1, 2, 4), finds, strict=True)
    )
    return low, likely, high


def _estimate(documents: int, low: int, likely: int, high: int, *, whole: bool) -> Estimate:
    return Estimate(documents, rounded(likely), rounded(low), rounded(high), whole)


def rounded(tokens: int) -> int:
    """Up, to two significant figures."""
    unit = 10 ** max(0, len(str(tokens)) - 2)
    return int(math.ceil(tokens / unit) * unit)
