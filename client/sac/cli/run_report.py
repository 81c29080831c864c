"""Shows a run: its steps as they happen, on stderr, and its result, on stdout."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NoReturn, cast

from sac import terminal
from sac.cli import options
from sac.programs import Watch
from sac_agent.run import Step
from sac_api.runs import export
from sac_api.schemas import Run
from sac_sdk.errors import SacError
from sac_sdk.rows import State

SHOWN_ROWS = 20
SHOWN_COLUMNS = 8
LONG_WAIT = timedelta(seconds=30)
DOUBTS: dict[State, str] = {
    "unquoted": "not in their quote",
    "judged": "judged yes or no",
    "computed": "computed",
    "not_stated": "not stated",
    "not_found": "not found in what was read",
}


class _Steps:
    """Prints each program when it appears, and its output when it has ended."""

    def __init__(self) -> None:
        self.begun = self.ended = 0

    def show(self, run: Run) -> None:
        for number, step in enumerate(run.steps[self.ended :], self.ended + 1):
            if number > self.begun:
                self.begun = number
                terminal.note(f"\nStep {number}", "bold")
                terminal.print_code(step.code, stderr=True)
            if step.state == "running":
                break
            self.ended = number
            _show_output(step)
            if number == len(run.steps):
                terminal.note(f"{run.usage.total_tokens:,} tokens so far", "cyan")


def _show_output(step: Step) -> None:
    for text, style in ((step.output, "dim"), (step.error, "red")):
        for line in (text or "").strip("\n").splitlines():
            terminal.note(f"│ {line}", style)


@contextmanager
def watching() -> Iterator[Watch]:
    """A `watch` for the client, which shows a model's programs and what the run is doing."""
    steps = _Steps()
    latest: Run | None = None
    told: set[datetime] = set()
    with terminal.progress() as bars:
        bar = bars.add_task("Starting", total=None)

        def watch(run: Run) -> None:
            nonlocal latest
            latest = run
            if run.question:
                steps.show(run)
            wait = run.waiting_for  # a log has no progress bar, so a long wait gets a line
            if wait and wait.since not in told and datetime.now(UTC) - wait.since > LONG_WAIT:
                told.add(wait.since)
                terminal.note(f"Still waiting for {wait.model} at {wait.server}.", "yellow")
            bars.update(bar, description=_activity(run))

        try:
            yield watch
        except KeyboardInterrupt:
            if latest is None or latest.status != "cancelled":
                raise
            raise SacError(f"Cancelled. To go on: sac runs resume {latest.id}") from None


def _activity(run: Run) -> str:
    step = run.steps[-1] if run.steps and run.steps[-1].state == "running" else None
    doing = "Running the program" if step else "Waiting for the model"
    if wait := run.waiting_for:
        doing = f"Waiting for {wait.model} at {wait.server}"
    if reading := [one for one in run.coverage if one.ended == "reading"]:
        doing = f"Reading, {sum(one.found for one in reading):,} found"
    if step and step.branches:
        doing = f"Running {counted(step.branches, 'branch', 'branches')}"
    if run.progress:
        doing = f"Mapped {run.progress.done:,} of {counted(run.progress.documents, 'document')}"
    return f"{doing}: {counted(run.usage.total_tokens, 'token')}, {counted(run.row_count, 'row')}"


def finish(run: Run, *, as_json: bool = False, out: Path | None = None) -> NoReturn:
    """Show the result, and exit with 0 only if the run completed."""
    show(run, as_json=as_json, out=out)
    sys.exit(0 if run.status == "completed" else 1)


def show(run: Run, *, as_json: bool = False, out: Path | None = None) -> None:
    # A file is never replaced with the nothing that a failed run found.
    written = out and (run.rows or run.status == "completed")
    if out and written:
        write_rows(run, out)
    if as_json:
        terminal.print_json(run)
    else:
        _show_result(run)
    terminal.note(f"\n{_summary(run)}")
    if scanned := sum(any(x.ocr for x in each.places) for each in run.evidence if each):
        terminal.note(f"Quoted from OCR, which may misread: {counted(scanned, 'row')}.", "yellow")
    if written:
        terminal.note(f"Wrote {counted(len(run.rows), 'row')} to {out}")
    _show_web(run)
    _show_reading(run)
    if run.error:
        terminal.note(run.error, "yellow" if run.status == "incomplete" else "red")


def _show_reading(run: Run) -> None:
    # What a program printed is part of its result. What a model's program printed is not.
    shown = "".join([run.answer or "", *(step.output for step in run.steps if not run.question)])
    for one in run.coverage:
        if one.summary not in shown:
            terminal.note(f"Coverage: {one.summary}")
    if run.ended and any(one.ended != "whole" for one in run.coverage):
        terminal.note(f"To read on: sac runs resume {run.id} --read more (or --read all)")
    if len(models := run.usage.by_model) > 1:
        spent = (f"{name} {u.input_tokens + u.output_tokens:,}" for name, u in models.items())
        terminal.note(f"Tokens by model: {', '.join(spent)}")


def _show_web(run: Run) -> None:
    if snippets := sum(bool(evidence and evidence.snippet) for evidence in run.evidence):
        seen = "only a search result's snippet was seen, and not its page"
        terminal.note(f"For {counted(snippets, 'row')}, {seen}.", "yellow")
    if unfetched := run.findings.get("unfetched"):
        pages, first = counted(unfetched["count"], "page"), next(iter(unfetched["pages"]))
        first = terminal.brief(first, 200)
        terminal.note(f"{pages} could not be had, such as {first}. See: sac runs web {run.id}")


def write_rows(run: Run, out: Path, names: list[str] | None = None) -> None:
    """Replace the file in one move."""
    content = _exported(run, cast(export.Format, out.suffix.lower()[1:]), names)
    draft = out.with_name(f".{out.name}.{run.id}")
    try:
        draft.write_bytes(content)
        draft.replace(out)
    except OSError as error:
        raise SacError(
            f"Cannot write {out}: {error.strerror}. "
            f"The rows are kept: sac runs show {run.id} --out FILE"
        ) from None


def _exported(run: Run, kind: export.Format, names: list[str] | None) -> bytes:
    if kind != "xlsx":
        return export.export(run.rows, kind, names)
    from sac_api.runs.workbook import workbook

    return workbook(run, options.connect().verdicts(run.id) if run.evidence and run.id else [])


def _show_result(run: Run) -> None:
    if not run.question:
        for step in run.steps:
            if step.output.strip():
                terminal.say(step.output.strip("\n"))
    if run.answer:
        terminal.say(f"\n{run.answer}")
    if run.citations:
        terminal.say("\nSources", "bold")
        for citation in run.citations:
            place = terminal.brief(citation.url, 2000)
            place += f"  in {citation.collection}" if citation.collection else ""
            terminal.say(f"  {terminal.brief(citation.title)}  {place}")
            if citation.passage:
                terminal.say(f"    {terminal.brief(citation.passage, 200)}", "dim")
    if run.answer and run.question and not (run.citations or run.rows):
        terminal.note("No document backs this answer.", "yellow")
    if run.rows:
        _show_rows(run)


def _show_rows(run: Run) -> None:
    rows = run.rows[:SHOWN_ROWS]
    own = [name for name in export.columns(rows) if name not in ("source", "quote", "unquoted")]
    # The evidence is long, so it is shown only where there is room beside the caller's columns.
    names = [*own[:SHOWN_COLUMNS], *("source", "quote")[: max(0, 3 - len(own))]]
    terminal.say()
    terminal.print_table(names, ([row.get(name) for name in names] for row in rows))
    again = f"sac runs show {run.id}" if run.id else "run it with"  # one that was not stored
    terminal.note(
        f"Shown: {len(rows):,} of {counted(len(run.rows), 'row')}. "
        f"For all, with every column and quote: {again} --out rows.csv"
    )
    states = Counter(cell.state for one in run.evidence if one for cell in one.cells.values())
    if doubts := [f"{states[state]:,} {words}" for state, words in DOUBTS.items() if states[state]]:
        where = f" See: sac runs cells {run.id}" if run.id else ""
        terminal.note(f"Cells: {', '.join(doubts)}.{where}", "yellow")


def _summary(run: Run) -> str:
    parts = [counted(run.row_count, "row"), counted(run.usage.total_tokens, "token")]
    if run.ended and (lost := run.usage.unconfirmed_tokens):
        parts.append(f"up to {lost:,} more in calls whose reply was lost")
    parts += [counted(run.usage.model_calls, "model call")] if run.usage.model_calls else []
    if run.web:
        parts.append(counted(run.usage.web_searches, "web search", "web searches"))
        parts.append(counted(run.usage.web_fetches, "page"))
    parts += [f"{(run.ended - run.created).total_seconds():.1f} s"] if run.ended else []
    return f"{f'Run {run.id}' if run.id else 'Unsandboxed run'} {run.status}: {', '.join(parts)}"


def show_steps(run: Run) -> None:
    _Steps().show(run)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"
