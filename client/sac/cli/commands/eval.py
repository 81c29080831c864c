import os
import sys
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Any

import click

from sac import terminal
from sac.cli import options
from sac.eval import chart
from sac.eval.measurer import Measurer, open_report
from sac.eval.results import STRATEGIES, Report, Result, Total
from sac.eval.tasks import Task, read_tasks
from sac_agent.run import Budget, StrategyName
from sac_api.schemas import Run
from sac_sdk.errors import Invalid

FAILURES_IN_A_ROW = 3
# Each search or fetch of `tools` is a step, so it is fair to ask for the operator's ceiling.
ALL_STEPS = 1_000_000
FIGURES = ["right", "precision", "recall", "tokens", "calls", "seconds"]
FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command("eval")
@click.argument(
    "path", metavar="TASKS", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--task", "patterns", multiple=True, metavar="ID", help="Only this id or kind; * is a wildcard."
)
@click.option(
    "--strategy", "strategies", multiple=True, type=click.Choice(STRATEGIES), help="Only this one."
)
@click.option("--out", type=FILE, help="The JSON report.  [default: TASKS's name, .report.json]")
@click.option("--chart", "drawn", type=FILE, help="The SVG chart.  [default: beside the report]")
@click.option("--caption", metavar="TEXT", help="The line under the chart's title.")
@click.option("--fresh", is_flag=True, help="Ask again, even what the report already holds.")
@options.max_tokens
@options.max_steps
@options.max_seconds
@options.collection
@options.as_json
def command(
    path: Path,
    patterns: tuple[str, ...],
    strategies: tuple[StrategyName, ...],
    out: Path | None,
    drawn: Path | None,
    caption: str | None,
    fresh: bool,
    collection: str,
    as_json: bool,
    **budget: Any,
) -> None:
    """Compare the strategies on questions with known answers.

    TASKS has one JSON object a line: a `question`, and `answer_contains`, `number`, `url`, `rows`
    or `abstain`. Run it again to go on after an interruption. Given a saved .json report in
    place of TASKS, it shows and draws that.
    """
    strategies = tuple(dict.fromkeys(strategies)) or STRATEGIES
    saved = path.suffix.lower() == ".json"
    out = path if saved else _writable(out or Path(f"{path.stem}.report.json"), ".json")
    drawn = _writable(drawn or out.with_suffix(".svg"), ".svg")
    if saved:
        report = Report.read(path)
        names = _chosen({result.task: result.kind for result in report.results}, patterns)
        whole = True
    else:
        found = read_tasks(path)
        for warning in found.warnings:
            terminal.note(warning, "yellow")
        names = _chosen({task.name: task.kind for task in found.tasks}, patterns)
        client = options.connect(collection)
        report = open_report(out, client)
        report.skipped = found.skipped
        budget["max_steps"] = budget["max_steps"] or ALL_STEPS
        measurer = Measurer(client, report, out, Budget(**budget), fresh)
        whole = _measure(measurer, [task for task in found.tasks if task.name in names], strategies)
    shown = report.only(names, strategies)
    drawn.write_text(chart.draw(shown, caption), "utf-8", errors="replace")
    terminal.print_json(shown.with_totals()) if as_json else _show(shown)
    terminal.note(f"\nReport: {out}\nChart: {drawn}")
    sys.exit(0 if whole else 1)


def _writable(path: Path, suffix: str) -> Path:
    """Refuse now, not after the tokens are spent."""
    if path.suffix.lower() != suffix:
        raise Invalid(f"The name of {path} must end in {suffix}.")
    if not os.access(path.parent, os.W_OK):
        raise Invalid(f"Cannot write {path}: its folder is missing or read-only.")
    return path


def _chosen(kinds: dict[str, str], patterns: tuple[str, ...]) -> set[str]:
    if not kinds:
        raise Invalid("The file has no task with an answer. `sac eval --help` gives the format.")
    chosen: set[str] = set()
    for pattern in patterns or ("*",):
        found = {n for n, kind in kinds.items() if pattern in (n, kind) or fnmatchcase(n, pattern)}
        if not found:
            raise Invalid(f'No task is "{pattern}". Tasks: {terminal.brief(list(kinds), 600)}')
        chosen |= found
    return chosen


def _measure(measurer: Measurer, tasks: list[Task], strategies: tuple[StrategyName, ...]) -> bool:
    """Whether every run came to its end."""
    pairs, whole, failures = list(product(tasks, strategies)), True, 0
    with terminal.progress() as bars:
        bar = bars.add_task("", total=len(pairs))
        for task, strategy in pairs:
            label = f"{terminal.brief(task.name, 40)}, {strategy}"

            def watch(run: Run, label: str = label) -> None:
                bars.update(bar, description=f"{label}: {run.usage.total_tokens:,} tokens")

            earlier = measurer.report.find(task.name, strategy)
            try:
                result = measurer.measure(task, strategy, watch)
            except KeyboardInterrupt:
                terminal.note(f"{measurer.path} has the results so far. Run this again to go on.")
                raise
            bars.advance(bar)
            _tell(label, result, kept=bool(earlier and earlier.run == result.run))
            whole &= result.measured
            failures = 0 if result.measured else failures + 1
            if failures == FAILURES_IN_A_ROW:
                terminal.note(f"{failures} runs failed in a row. Mend that, then run this again.")
                break
    return whole


def _tell(label: str, result: Result, *, kept: bool) -> None:
    line = f"{label}: {_verdict(result)}, {result.usage.total_tokens:,} tokens"
    terminal.note(f"{line} (run {result.run}{', from the report' * kept})", None)
    for fault in result.faults:
        terminal.note(f"  {terminal.brief(fault, 600)}", "yellow")


def _verdict(result: Result) -> str:
    return "right" if result.right else "wrong" if result.measured else result.status


def _show(report: Report) -> None:
    terminal.print_table(
        ["task", "strategy", *FIGURES],
        (
            [each.task, each.strategy, _verdict(each), *_figures(Total.of([each]))]
            for each in report.results
        ),
    )
    terminal.say()
    terminal.print_table(
        ["strategy", *FIGURES],
        ([name, f"{t.right} of {t.tasks}", *_figures(t)] for name, t in report.totals().items()),
    )
    if headline := chart.headline(report):
        terminal.say(f"\n{headline}.", "bold")


def _figures(total: Total) -> list[str]:
    shares = ["" if share is None else f"{share:.3f}" for share in (total.precision, total.recall)]
    counts = [f"{count:,}" for count in (total.usage.total_tokens, total.usage.model_calls)]
    return [*shares, *counts, f"{total.seconds:.1f}"]
