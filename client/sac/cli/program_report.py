"""Shows what is particular to saved programs: a diff, drift, and what was saved."""

import shlex
from pathlib import Path

from msgspec.structs import replace

from sac import terminal
from sac.cli import run_report
from sac.programs import diff_of
from sac_agent.programs.changes import Counts, Diff
from sac_api.programs.schemas import Saved
from sac_api.runs import export
from sac_api.schemas import Run
from sac_sdk.rows import EVIDENCE

EXAMPLE_LINES = 12


def show(run: Run, *, as_json: bool, out: Path | None) -> None:
    """As `run_report.show`, but a diff takes the place of the rows."""
    diff = diff_of(run)
    if diff is None:
        run_report.show(run, as_json=as_json, out=out)
    else:
        if not as_json:
            _show_diff(diff, run)
        quiet = replace(run, rows=[], steps=[], citations=[])
        run_report.show(run if as_json else quiet, as_json=as_json)
        # Even an empty diff is written, or the last one would be taken for this one.
        changes = replace(run, rows=diff.flat(), evidence=[], row_count=len(diff.flat()))
        if out:
            run_report.write_rows(changes, out)
            terminal.note(f"Wrote {run_report.counted(len(diff.flat()), 'change')} to {out}")
    _show_drift(run)
    for note in filter(None, map(run.findings.get, ("reread", "read_in_part"))):
        terminal.note(note, "yellow")


def show_saved(saved: Saved) -> None:
    assert saved.program
    program = saved.program
    if saved.patch:
        terminal.print_code(saved.patch, "diff", stderr=True)
    checked = ", confirmed by replay" if saved.replay else ""
    terminal.note(f'\nSaved "{program.name}", version {program.version}{checked}.', "green")
    for note in saved.notes:
        terminal.note(note, "yellow")
    if program.params:
        terminal.note(f"Parameters: {', '.join(program.params)}")
    terminal.note(f"To see what changes: sac run {shlex.quote(program.name)} --diff")


def mention(diff: Diff, run: Run) -> None:
    """A run without --diff moves the baseline too, and the next diff will not have these."""
    counts = diff.counts
    if diff.since and (counts.added or counts.changed or counts.removed):
        terminal.note(
            f"Since the last good run: {_totals(counts)}. See: sac programs diff {run.id}"
        )


def _totals(counts: Counts) -> str:
    return f"{counts.added:,} added, {counts.changed:,} changed, {counts.removed:,} removed"


def _show_diff(diff: Diff, run: Run) -> None:
    counts = diff.counts
    since = f"since run {diff.since}" if diff.since else "(no earlier good run to compare with)"
    terminal.say(f"{_totals(counts)} {since}.", "bold")
    if run.status != "completed":
        terminal.say(f"The run is {run.status}, so there may be more.", "yellow")
    if counts.unread:
        terminal.say(f"Not found, and not counted as removed: {counts.unread:,}.", "yellow")
    most = run_report.SHOWN_ROWS
    marked = [("+", row) for row in diff.added[:most]]
    for change in diff.changed[:most]:
        before, after = change.before, change.after
        moves = {
            name: f"{terminal.brief(before.get(name), 90)} → {terminal.brief(after.get(name), 90)}"
            for name in change.columns
        }
        marked.append(("~", after | moves))
    marked += [("-", row) for row in diff.removed[:most]]
    if not marked:
        return
    own = [name for name in export.columns([row for _, row in marked]) if name not in EVIDENCE]
    moved = [name for change in diff.changed[:most] for name in change.columns]
    names = list(dict.fromkeys([*own[: run_report.SHOWN_COLUMNS], *moved, "source"]))
    terminal.say()
    terminal.print_table(["", *names], ([mark, *map(row.get, names)] for mark, row in marked))
    if len(marked) < (total := counts.added + counts.changed + counts.removed):
        terminal.note(
            f"Shown: {len(marked):,} of {total:,} changes. "
            f"For all: sac programs diff {run.id} --out changes.csv"
        )


def _show_drift(run: Run) -> None:
    drift = run.findings.get("drift", [])
    for each in drift:
        example = each["example"]
        if lines := [line for line in example["text"].splitlines() if line.strip()]:
            terminal.note(f"\n{example['source']} begins:")
            terminal.note("\n".join(f"│ {line}" for line in lines[:EXAMPLE_LINES]))
    if drift:
        mend = "Run it again with --repair to have the model mend the program"
        if not any(each["example"]["text"] for each in drift):
            mend = "Ingest the missing documents again"
        elif "error" in run.findings.get("repair", {}):
            mend = "Export the program, mend it and import it"
        terminal.note(f"\n{mend}.")
        terminal.note(f"If documents like these should give no rows: sac programs accept {run.id}")
