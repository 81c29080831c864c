"""What the model is shown to mend a program, and what the mended program must do."""

from itertools import chain, zip_longest
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from sac_agent.engine import Engine
from sac_agent.programs import baselines, limits
from sac_agent.programs.changes import compare, content
from sac_agent.programs.sources import mapped_pages
from sac_agent.programs.sources.survey import source_of
from sac_agent.programs.tracking import Tracking, failed_work, report_of
from sac_agent.run import Request, Run
from sac_agent.shortfalls.record import describe
from sac_sandbox.source.prepare import calls_the_model
from sac_sdk.documents import CITE_AS, Record
from sac_sdk.errors import Conflict
from sac_sdk.filters import Filters, View
from sac_sdk.prompt.layouts import grouped
from sac_sdk.rows import Row, sources_of
from sac_sdk.text import shorten

T = TypeVar("T")
LABEL = "repairs"
TASK = """\
The program gives no rows from documents like those above. If they hold nothing that it is meant \
to find, run nothing and say so. Otherwise mend it, and run the whole of it in one step, with no \
docstring. Change as little as you can: it must still give the same rows on the old layouts, \
though only the {count:,} drifted documents are visible now."""
ENDING = ' End with finish("Mended.").'


def request(engine: Engine, drifted: Run) -> Request:
    """A run in which the model can see the drifted documents, and no others."""
    by_source = report_of(engine.store, drifted).drifted.values()
    names = _in_turn(list(by_source))[: limits.REPAIR_DOCUMENTS]
    if not names:
        raise Conflict(f"Run {drifted.id} found no drift, so there is nothing to repair.")
    if drifted.request.web:
        raise Conflict(
            "A program that reads the web is not repaired. Ask its question again with "
            f"--web --from {drifted.request.program} --save {drifted.request.program}."
        )
    view = drifted.request.view
    documents: list[Record] = engine.sandbox.query(view, "fetch", {"docs": names})
    if not documents:
        raise Conflict(
            "The documents that gave rows are gone, so the program is not at fault. "
            "Ingest them again, or run it with --accept."
        )
    parts = [f"A saved program:\n{drifted.request.code}", *map(_shown, _examples(documents, view))]
    if error := drifted.steps[-1].error:
        parts.append(f"It now raises:\n{error}")
    only = Filters(where={"id": [view.split(document["id"])[1] for document in documents]})
    ending = "" if "finish(" in (drifted.request.code or "") else ENDING
    return Request(
        view=replace(view, forced=[*view.forced, only]),
        question=TASK.format(count=len(documents)) + ending,
        instructions="\n\n".join(parts),
        preview=False,
        params=drifted.request.params,
        labels={LABEL: drifted.id},
    )


def objection(engine: Engine, drifted: Run, mended: Run) -> str | None:
    """Why the mended program's run will not do, in words for the model too."""
    report, ledger = report_of(engine.store, drifted), engine.ledger(mended)
    rows = ledger.rows
    if error := mended.steps[-1].error or describe(failed_work(mended)):
        return f"On all the documents, the mended program fails: {error}"
    if mended.status != "completed" and "drift" not in mended.findings:
        output = shorten(mended.steps[-1].output, 500)
        return f"The mended program's run is {mended.status}: {mended.error}\n{output}"
    suspects = set(chain(*report.drifted.values()))
    if suspects.isdisjoint(source for row in rows for source in sources_of(row)):
        return "The mended program still gives no rows from the drifted documents."
    unchanged = set(report.unchanged)
    diff = compare(_old_rows(engine, drifted), rows, mended.row_key, evidence=ledger.evidence)
    unchanged |= _unchanged_and_mapped(engine, drifted, diff.added)
    problems = [("lacks", row) for row in diff.removed] + [("adds", row) for row in diff.added]
    # A row from a drifted document may take the place of an old one with its key.
    altered = [each for each in diff.changed if _is_quoted_from(each.after, unchanged)]
    if not calls_the_model(mended.request.code or ""):  # whose wording varies from run to run
        problems += [("alters", each.before) for each in altered]
    # A total takes in the documents that the repair has made readable, so it may change.
    problems = [(verb, row) for verb, row in problems if _is_quoted_from(row, unchanged)]
    if not problems:
        return None
    verb, row = problems[0]
    shown = shorten(msgspec.json.encode(content(row)).decode(), 500)
    return (
        f"On the unchanged documents, the mended program differs in {len(problems):,} rows. "
        f"For one, it {verb} {shown}"
    )


def _unchanged_and_mapped(engine: Engine, drifted: Run, rows: list[Row]) -> set[str]:
    """Of these rows' sources. A report does not list what `map_docs` read and got nothing from."""
    tracking = Tracking.of(drifted)
    baseline = baselines.load(engine.store, tracking.baseline) if tracking else None
    sources = sorted({source for row in rows for source in sources_of(row)})
    before = mapped_pages.digests_in(engine.store, baseline.mapped if baseline else [], sources)
    now = engine.sandbox.query(drifted.request.view, "digests", {"sources": list(before)})
    return {source for source, digest in before.items() if now.get(source) == digest}


def _is_quoted_from(row: Row, sources: set[str]) -> bool:
    return isinstance(row["source"], str) and row["source"] in sources


def _old_rows(engine: Engine, drifted: Run) -> list[Row]:
    """The baseline's are out of date if a date range has moved on, so they come second."""
    tracking = Tracking.of(drifted)
    if tracking and (drifted.steps[-1].error or failed_work(drifted)):
        baseline = baselines.load(engine.store, tracking.baseline)
        return baseline.rows if baseline else []
    return engine.rows(drifted)


def _examples(documents: list[Record], view: View) -> list[Record]:
    """A typical one of each layout, from each source in turn."""
    by_source: dict[str, list[Record]] = {}
    for document in documents:
        by_source.setdefault(source_of(_name(document), view), []).append(document)
    typical = [[group[0] for group in grouped(own)] for own in by_source.values()]
    return _in_turn(typical)[: limits.REPAIR_EXAMPLES]


def _shown(document: Record) -> str:
    head = f"{_name(document)} (published: {document['published']})"
    return f"Drifted: {head}\n{shorten(document['text'], limits.EXAMPLE_CHARACTERS)}"


def _name(document: Record) -> str:
    return str(document.get(CITE_AS) or document["url"] or document["id"])


def _in_turn(lists: list[list[T]]) -> list[T]:
    return [item for item in chain(*zip_longest(*lists)) if item is not None]
