"""What `find` and `review` have in common: the reading, and what the run is told of it."""

from collections.abc import Callable

import msgspec

from sac_agent.calls import Arguments, Served
from sac_agent.context import Context
from sac_agent.models.settings import SET_UP
from sac_agent.reading.cache import digest
from sac_agent.reading.table import Refused, Table
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.messages.reading import Ending, Reading, merged
from sac_sdk.rows import Row
from sac_sdk.shortfall import Shortfall
from sac_sdk.text import clip


def serve(
    context: Context, function: str, arguments: Arguments, rows_of: Callable[[Table], list[Row]]
) -> Served:
    if context.reader is None:
        return Served(error=f"{function}(): {SET_UP}")
    reading, asked = msgspec.convert(arguments, Reading), context.root.run.request
    reading.depth = asked.depth
    reading.everything |= asked.read_all
    try:
        table = Table(context.claim.store, context.sandbox, asked.view, context.reader, reading)
        reader = table.read(context)
    except (Refused, Invalid, TooLarge) as refusal:
        context.state.was_cut |= isinstance(refusal, Refused)
        return Served(error=f"{function}(): {refusal}")
    stop: Ending | None = "budget" if reader.out_of_tokens else "error" if reader.stopped else None
    coverage, rows = table.coverage(stop), rows_of(table)
    context.run.coverage = merged(context.run.coverage, coverage)
    context.state.was_cut |= any(one.ended in ("budget", "error") for one in coverage)
    shortfalls, succeeded = [], []
    for cells, own in zip(table.columns, coverage, strict=True):
        subject = f"{function}() {digest(cells.column, reading.scope)}"
        if own.ended in ("whole", "rule"):
            succeeded.append(subject)
            continue
        failed = [n for n in cells.failed if cells.cells[n].is_unfinished]
        if own.ended == "budget":
            why = f"{str(reader.stopped).partition(' Raise')[0]} {table.budget_needed(context)}"
        elif reader.stopped:
            why = reader.stopped
        else:
            first = failed[0]
            why = (
                f"The reader failed on {len(failed):,} documents, first on "
                f"{table.texts[first].source}: {cells.failed[first]}"
            )
        message = f"{function}({clip(own.column or own.question, 60)!r}) is not whole. {why}"
        shortfalls.append(Shortfall("unread", message, [subject], len(failed) or 1))
    titles = {text.source: text.title for text in table.texts}
    return Served(
        rows,
        shortfalls=shortfalls,
        succeeded=succeeded,
        output="\n".join(f"{function}: {one.summary}" for one in coverage),
        retrieved={row["source"]: titles[row["source"]] for row in rows},
    )
