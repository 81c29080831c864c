"""`find`: the documents of which a condition is true, each with the words that show it."""

from sac_agent.calls import Arguments, Served
from sac_agent.context import Context
from sac_agent.reading import serving
from sac_agent.reading.cells import Answer
from sac_agent.reading.table import Table
from sac_agent.runs.state import Waiting
from sac_sdk.limits import ROW_QUOTES
from sac_sdk.rows import Row


def serve(context: Context, _: Waiting, arguments: Arguments) -> Served:
    return serving.serve(context, "find", arguments, _rows)


def _rows(table: Table) -> list[Row]:
    pairs = zip(table.texts, table.columns[0].cells, strict=True)
    return [
        {"source": text.source, "quote": _quote(cell.answer)} for text, cell in pairs if cell.answer
    ]


def _quote(answer: Answer) -> str | list[str]:
    quotes = [quote for quote, _ in answer.quotes[:ROW_QUOTES]]
    return quotes if quotes[1:] else quotes[0]
