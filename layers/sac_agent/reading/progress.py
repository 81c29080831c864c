"""The cells that `review` has filled so far, for a table that is watched while it is read."""

from typing import Any

from sac_agent.context import Context
from sac_agent.reading.cells import Cells

DOCUMENTS = 1_000  # the first ones; they are saved after every batch of calls


def keep(context: Context, columns: list[Cells]) -> None:
    if context.in_branch or columns[0].column.is_condition:
        return
    values = {cells.column.name: _values(cells) for cells in columns}
    context.claim.discard(context.run.cells_so_far)
    context.run.cells_so_far = context.claim.keep(values)


def _values(cells: Cells) -> dict[str, Any]:
    return {
        text.id: cell.answer.value if cell.answer else None
        for text, cell in zip(cells.texts[:DOCUMENTS], cells.cells, strict=False)
        if not cell.is_open
    }
