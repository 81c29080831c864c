import shlex
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from sac import terminal
from sac.cli import options, program_report, run_report
from sac.client import Client
from sac.programs import program_fields
from sac_api.schemas import Run
from sac_sdk.errors import Invalid, NotFound, SacError


@click.command("run")
@click.argument("program", metavar="FILE_OR_NAME")
@options.params
@click.option("--diff", is_flag=True, help="Show what changed since the last good run.")
@click.option("--repair", is_flag=True, help="If a source has drifted, have the model mend it.")
@click.option("--accept", is_flag=True, help="Go on despite the drift that was last reported.")
@click.option(
    "--drift-exit",
    type=click.IntRange(3, 125),
    metavar="STATUS",
    help="Exit with this status on drift, in place of 1.",
)
@click.option("--version", type=click.IntRange(min=1), metavar="N", help="An earlier version.")
@click.option(
    "--unsandboxed",
    is_flag=True,
    help="Run it on this Python, with any package and a debugger. It can do all that you can.",
)
@options.max_tokens
@options.max_seconds
@options.max_searches
@options.max_fetches
@options.out
@options.collections
@options.web
@options.as_json
def command(
    program: str,
    params: dict[str, Any],
    repair: bool,
    unsandboxed: bool,
    drift_exit: int | None,
    out: Path | None,
    collections: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Run a program from a file, or a saved one."""
    if repair and (settings["accept"] or settings["version"]):
        raise Invalid("--repair mends the latest version, so it takes no --accept or --version.")
    client = options.connect(*collections)
    if unsandboxed:
        run = _unsandboxed(
            client, program, params, repair=repair, drift_exit=drift_exit, **settings
        )
        run_report.finish(run, as_json=as_json, out=out)
    if repair or drift_exit or any(settings[name] for name in ("diff", "accept", "version")):
        program = _saved_name(client, program, bool(settings["web"]))
    whole = _refresh(client, program)
    with run_report.watching() as watch:
        run = client.run(program, params, watch=watch, **settings)
    if repair and "drift" in run.findings:
        run = _repaired(client, run, settings["max_tokens"], settings["max_seconds"])
    elif repair:
        terminal.note("No source has drifted, so there is nothing to repair.")
    program_report.show(run, as_json=as_json, out=out)
    if run.program and run.status == "completed" and not settings["diff"]:
        program_report.mention(client.programs.changes(run.id), run)
    if "drift" in run.findings:
        sys.exit(drift_exit or 1)
    sys.exit(0 if whole and run.status == "completed" else 1)


def _unsandboxed(client: Client, program: str, params: dict[str, Any], **settings: Any) -> Run:
    """The program prints to stderr, so that stdout has only the result."""
    given = {name: value for name, value in settings.items() if value}
    if others := sorted(given.keys() - {"version", "web", "max_tokens"}):
        raise Invalid(f"--{others[0].replace('_', '-')} needs the sandbox. Leave out one of them.")
    terminal.note("No sandbox: this program can do all that you can.", "yellow")
    try:
        with redirect_stdout(sys.stdout if sys.stdout.isatty() else sys.stderr):
            return client.run_unsandboxed(program, params, **given)
    except SacError:
        raise
    except Exception as error:
        # The program's own error, from its first frame on.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_name != "<module>":
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)


def _refresh(client: Client, program: str) -> bool:
    """Read again the files that `sac ask --docs` saved the program over. False if one failed."""
    if client.collections not in ([], ["default"]) or "code" in program_fields(program):
        return True
    names = client.programs.get(program).collections
    failed = [name for name in names if name.startswith("docs-") and not _reread(client, name)]
    return not failed


def _reread(client: Client, collection: str) -> bool:
    from sac.cli.commands.ingest import ingest_showing_progress
    from sac.ingesting import mirrored

    sources = mirrored(client, collection)
    return not (sources and ingest_showing_progress(client, sources, collection).failed)


def _saved_name(client: Client, program: str, web: bool) -> str:
    """Only a saved program has a baseline, so a file is saved under its name, if that is free."""
    code = program_fields(program).get("code")
    if code is None:
        return program
    name = Path(program).stem
    try:
        saved = client.programs.get(name)
    except NotFound:
        program_report.show_saved(client.programs.put(name, code, web=web))
        return name
    if saved.code != code:
        raise Invalid(
            f'{program} differs from the saved program "{name}", version {saved.version}. Run that '
            f"by its name, or replace it: sac programs import {shlex.quote(program)}"
        )
    return name


def _repaired(client: Client, drifted: Run, max_tokens: int | None, max_seconds: int | None) -> Run:
    """The mended program's run or, if it could not be mended, the one that drifted."""
    terminal.note(drifted.error, "yellow")
    try:
        with run_report.watching() as watch:
            saved, run, tokens = client.programs.repair(
                drifted, max_tokens=max_tokens, max_seconds=max_seconds, watch=watch
            )
    except SacError as error:
        drifted.findings["repair"] = {"error": str(error)}
        drifted.error = f"{drifted.error}\n{error}"
        return drifted
    assert saved.program
    program_report.show_saved(saved)
    terminal.note(f"The repair took {run_report.counted(tokens, 'token')}.")
    run.findings["repair"] = {
        "version": saved.program.version,
        "patch": saved.patch,
        "total_tokens": tokens,
    }
    return run
