"""As a saved program's run ends: what changed, what drifted, and whether it is the new baseline."""

import re
from collections import Counter
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sac_agent.engine import Engine
from sac_agent.programs import baselines, last_pages, limits
from sac_agent.programs.baselines import Baseline
from sac_agent.programs.changes import Diff, compare
from sac_agent.programs.sources import mapped_pages
from sac_agent.programs.sources.renames_and_rereads import (
    following_renames,
    reread_note,
    unusual_ids,
)
from sac_agent.run import Run
from sac_agent.runs import traffic
from sac_agent.runs.claim import Claim
from sac_agent.shortfalls.record import undone
from sac_agent.stores.port import Store, decode
from sac_sdk.errors import NotFound, SacError
from sac_sdk.filters import View
from sac_sdk.rows import Row
from sac_sdk.shortfall import Shortfall

FORMAT = 1
LABEL = "tracking"
REJECTED = "Mend the program, or run it with --accept to go on without them."
READ_IN_PART = (
    "The documents were read only in part, in this run or the last good one. "
    "A difference may come from how far the reading went, and not from the sources."
)
TAKES_DOCUMENTS = re.compile(r"\b(scan|fetch|sample|map_docs|web_fetch)\(")


class Tracking(Struct, kw_only=True, omit_defaults=True):
    """Kept among the labels of a saved program's run."""

    origin: View  # in which the program was saved
    baseline: str  # its key in the store
    usual: str | None = None  # the default parameters' baseline, used until this one exists
    version: int | None = None
    diff: bool = False  # show the diff with the run
    accept: bool = False  # go on despite drift and rejected rows
    seen: str | None = None  # but only those that this run reported
    trial: bool = False  # the code is not saved yet, so the baseline waits for `adopt`
    fresh: bool = False  # compare with nothing

    @classmethod
    def of(cls, run: Run) -> "Tracking | None":
        return msgspec.convert(run.request.labels.get(LABEL), cls | None)

    def labels(self) -> dict[str, Any]:
        return {LABEL: msgspec.to_builtins(self)}


class Report(Struct, kw_only=True):
    """Kept beside the run, since it can be as large as the rows."""

    format: int = FORMAT
    good: bool
    diff: Diff
    drifted: dict[str, list[str]] = {}  # documents, by source
    unchanged: list[str] = []  # with drift: the documents that are as the baseline has them
    rejected: dict[str, int] | None = None  # rows, by source
    resumed: int = 0  # as the run had it
    compared: list[Row] | None = None  # the baseline's rows, if the run may yet read further


def close(engine: Engine, run: Run) -> None:
    tracking = Tracking.of(run)
    if tracking is None:
        return
    earlier = _stored(engine.store, run.id)
    if earlier and earlier.good and earlier.resumed == run.resumed:
        # The baseline may have moved already, so what changed cannot be worked out again.
        run.status, run.error = "completed", None
    else:
        _report(engine, run, tracking, earlier)
    if run.status == "completed" and not tracking.trial:
        adopt(engine.store, run, tracking.baseline)


def failed_work(run: Run) -> list[Shortfall]:
    """What a program failed to do, as opposed to rows that were refused or sources that drifted."""
    return [one for one in run.shortfalls if one.kind not in ("rejected_rows", "drift")]


def lacks_only_rejected_rows(run: Run) -> bool:
    kinds = {one.kind for one in run.shortfalls}
    return run.status == "incomplete" and kinds == {"rejected_rows"}


def adopt(store: Store, run: Run, key: str, *, keep_rows: bool = False) -> None:
    """Make a good run the baseline. With `keep_rows`, the next diff reports its changes again."""
    if baseline := baselines.load(store, _key(run.id, "baseline")):
        if keep_rows and (old := baselines.load(store, key)):
            baseline = replace(baseline, run=old.run, rows=old.rows)
        folder = f"{key.removesuffix('.json')}-marks/{run.id}-"
        baseline.mapped = mapped_pages.save(store, baseline.mapped, folder)
        baselines.advance(store, key, baseline)
        last_pages.save(store, run, key)


def report_of(store: Store, run: Run) -> Report:
    report = _stored(store, run.id) if run.ended else None
    if report is None:
        raise NotFound("Only a saved program's run has a diff, once it has ended.")
    return report


def _report(engine: Engine, run: Run, tracking: Tracking, earlier: Report | None) -> None:
    store, ledger = engine.store, engine.ledger(run)
    old: Baseline | None = None
    drifted: dict[str, list[str]] = {}
    unchanged: list[str] = []
    try:
        old = None if tracking.fresh else baselines.load(store, tracking.baseline)
        old = old and following_renames(old, ledger.backed, run.request.view)
        if run.reached_end and run.status != "cancelled":
            if old and run.request.view.collection:
                reread = engine.sandbox.query(run.request.view, "info", {})["reread"]
                if note := reread_note(old, reread):
                    run.findings["reread"] = note
            drifted, unchanged = _inspect(engine, run, tracking, old)
    except SacError as error:
        if run.status == "completed":
            run.fall_short(Shortfall("drift", f"The check for drift failed. {error}"))
    good = run.status == "completed"
    old_rows, since = (old.rows, old.run) if old else ([], None)
    compared = old_rows if good and _is_read_in_part(run) else None
    if earlier and earlier.compared is not None:  # the run itself has become the baseline since
        old_rows = compared = earlier.compared
        since = earlier.diff.since
    diff = compare(old_rows, ledger.rows, run.row_key, evidence=ledger.evidence, since=since)
    if not good:
        counts = replace(diff.counts, removed=0, unread=diff.counts.removed)
        diff = replace(diff, removed=[], counts=counts)
    differs = since and (diff.added or diff.changed or diff.removed)
    if differs and (_is_read_in_part(run) or (old and old.read_in_part)):
        run.findings["read_in_part"] = READ_IN_PART
    report = Report(
        good=good,
        diff=diff,
        drifted=drifted,
        unchanged=unchanged,
        rejected=_rejected(store, run),
        resumed=run.resumed,
        compared=compared,
    )
    store.put(_key(run.id, "report"), msgspec.json.encode(report))
    if old and not tracking.trial and (drifted or lacks_only_rejected_rows(run)):
        baselines.note_report(store, tracking.baseline, run.id, since=old.run)


def _inspect(
    engine: Engine, run: Run, tracking: Tracking, old: Baseline | None
) -> tuple[dict[str, list[str]], list[str]]:
    """Mark the run if it fell short, and otherwise store the baseline that it would make."""
    from sac_agent.programs.sources import drift
    from sac_agent.programs.sources.survey import Survey

    ledger, rejected = engine.ledger(run), _rejected(engine.store, run)
    # Where nothing was reported before, there is nothing to hold `accept` to.
    strict = not (tracking.fresh or (tracking.accept and tracking.seen is None))
    seen = _stored(engine.store, tracking.seen) if tracking.seen else None
    whole = run.status in ("completed", "incomplete") and not failed_work(run) and old is not None
    if old is None and tracking.usual and (usual := baselines.load(engine.store, tracking.usual)):
        old = usual.layouts_only()
    web = traffic.encoded(Claim.to_read(engine.store, run))
    survey = Survey(engine.sandbox, engine.store, run.request.view, ledger, old, web)
    if lacks_only_rejected_rows(run):
        was_seen = seen and (seen.rejected is None or rejected <= Counter(seen.rejected))
        if strict and not (was_seen or (old and old.has_rejections(rejected))):
            run.error = f"{run.error} {REJECTED}"
        else:
            run.status, run.error = "completed", None
    code = run.request.code or ""
    # A reader takes any layout, so a program that parses nothing itself cannot fall behind one.
    watched = strict and (not run.coverage or ledger.read or TAKES_DOCUMENTS.search(code))
    drifted = drift.drifted(survey, old.created, code, whole=whole) if watched and old else {}
    if unseen := _unseen(drifted, seen):
        named = list(unseen.items())[: limits.NAMED_SOURCES]
        found = [drift.describe(survey, source, names, whole=whole) for source, names in named]
        lines = [f"Drift: {each.message}" for each in found]
        if more := len(unseen) - len(found):
            lines.append(f"And {more:,} more sources.")
        if tracking.seen:
            lines.append(f"Nothing was accepted, as run {tracking.seen} did not report this.")
        run.findings["drift"] = msgspec.to_builtins(found)
        run.status, run.error = "incomplete", "\n".join(filter(None, [*lines, run.error]))
        run.shortfalls.append(Shortfall("drift", "\n".join(lines), [*dict(named)], len(unseen)))
        return drifted, list(filter(survey.is_unchanged, survey.digests))
    if run.status == "completed":
        pages, sources = survey.for_baseline()
        new = Baseline(
            run=run.id,
            created=run.created,
            rows=ledger.rows,
            pages=pages,
            sources=sources,
            mapped=ledger.pages,
            rejected=rejected.total(),
            rejected_sources=dict(rejected),
            ids=unusual_ids(ledger.backed, run.request.view),
            read_in_part=_is_read_in_part(run),
        )
        engine.store.put(_key(run.id, "baseline"), msgspec.json.encode(new))
    return {}, []


def _is_read_in_part(run: Run) -> bool:
    return any(one.ended != "whole" for one in run.coverage)


def _unseen(drifted: dict[str, list[str]], seen: Report | None) -> dict[str, list[str]]:
    known = {name for names in seen.drifted.values() for name in names} if seen else set()
    left = {source: [n for n in names if n not in known] for source, names in drifted.items()}
    return {source: names for source, names in left.items() if names}


def _rejected(store: Store, run: Run) -> Counter[str]:
    return Counter(one.source for one in undone(store, run).rejections)


def _stored(store: Store, run_id: str) -> Report | None:
    stored = store.get(_key(run_id, "report"))
    return decode(stored.data, Report, "This run's diff", FORMAT) if stored else None


def _key(run_id: str, name: str) -> str:
    return f"runs/{run_id}/{name}.json"
