"""`review`: a row for each document, in which each column has a value and a quote of its own."""

from typing import Any

from sac_agent.calls import Arguments, Served
from sac_agent.context import Context
from sac_agent.reading import serving
from sac_agent.reading.cells import Cell
from sac_agent.reading.table import Table
from sac_agent.runs.state import Waiting
from sac_sdk.limits import ROW_QUOTES
from sac_sdk.messages.reading import Text
from sac_sdk.rows import Row


def serve(context: Context, _: Waiting, arguments: Arguments) -> Served:
    return serving.serve(context, "review", arguments, _rows)


def _rows(table: Table) -> list[Row]:
    rows, most = [], ROW_QUOTES // len(table.columns)
    for n, text in enumerate(table.texts):
        cells = {one.column.name: one.cells[n] for one in table.columns}
        values = {name: cell.answer.value if cell.answer else None for name, cell in cells.items()}
        quotes = {name: _evidence(cell, text, most) for name, cell in cells.items()}
        rows.append(values | {"source": text.source, "quote": quotes})
    return rows


def _evidence(cell: Cell, text: Text, most_quotes: int) -> Any:
    if cell.answer is None:
        return {"state": "not_stated" if cell.whole and not text.is_part else "not_found"}
    quotes = [
        quote if start is None or text.is_part else {"text": quote, "start": start}
        for quote, start in cell.answer.quotes[:most_quotes]
    ]
    return quotes if quotes[1:] else quotes[0]
