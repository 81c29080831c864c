import sys
from pathlib import Path

import click
import msgspec

from sac import terminal
from sac.cli import options, program_report, run_report
from sac.programs import complete_diff, program_fields
from sac_api.caller import fields_naming
from sac_api.programs.schemas import Program, Saved
from sac_sdk.errors import Forbidden, Invalid, SacError

name = click.argument("name")
collections = click.option(
    "--collection",
    "collections",
    multiple=True,
    metavar="NAME",
    help="The program's collection. It may be repeated.",
)
version = click.option("--version", type=click.IntRange(min=1), metavar="N", help="An earlier one.")


@click.group("programs", cls=options.ListByDefault)
def command() -> None:
    """List, show, save, export, import and delete saved programs."""


@command.command("list")
@collections
@options.as_json
def list_programs(collections: tuple[str, ...], as_json: bool) -> None:
    """List the saved programs."""
    programs = options.connect(*collections).programs.list()
    if as_json:
        terminal.print_json({"programs": programs})
    elif not programs:
        terminal.note('No saved programs yet. Try `sac ask "..." --save NAME`.')
    else:
        terminal.print_table(
            ["name", "collection", "version", "parameters", "tokens", "question"],
            (
                [
                    program.name,
                    ", ".join(program.collections),
                    program.version,
                    list(program.params),
                    "yes" if program.costs_tokens else "none",
                    terminal.brief(program.question, 60),
                ]
                for program in programs
            ),
        )


@command.command()
@name
@version
@collections
@options.as_json
def show(name: str, version: int | None, collections: tuple[str, ...], as_json: bool) -> None:
    """Show a program, and its versions with the run that made each."""
    program = options.connect(*collections).programs.get(name, version)
    if as_json:
        terminal.print_json(program)
        return
    terminal.print_code(program.code or f"# Parameters: {', '.join(program.params) or 'none'}")
    terminal.note()
    for each in program.versions:
        made = f" from run {each.run}" if each.run else ""
        terminal.note(f"Version {each.version}: {each.how} {each.saved.astimezone():%F %R}{made}")


@command.command()
@name
@click.argument("run_id", metavar="RUN")
@options.as_json
def save(name: str, run_id: str, as_json: bool) -> None:
    """Save the program of an earlier run, after a replay."""
    _show_saved(options.connect().programs.save(name, run_id), as_json)


@command.command()
@name
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@version
@collections
@options.as_json
def export(
    name: str, file: Path | None, version: int | None, collections: tuple[str, ...], as_json: bool
) -> None:
    """Write a program's source to FILE, or to stdout."""
    program = options.connect(*collections).programs.get(name, version)
    code = _source(program)
    if file:
        try:
            file.write_text(code, "utf-8")
        except OSError as error:
            raise SacError(f"Cannot write {file}: {error.strerror}.") from None
        terminal.note(f"Wrote version {program.version} to {file}")
    if as_json:
        terminal.print_json(program)
    elif not file:
        terminal.print_code(code) if sys.stdout.isatty() else click.echo(code.encode(), nl=False)


@command.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", help="In place of the file's name.")
@collections
@click.option("--web", is_flag=True, help="With no --collection: it reads the web alone.")
@options.as_json
def import_file(
    file: Path, name: str | None, collections: tuple[str, ...], web: bool, as_json: bool
) -> None:
    """Save a Python file as a program, or as its next version."""
    code = program_fields(file)["code"]
    programs = options.connect(*collections).programs
    _show_saved(programs.put(name or file.stem, code, web=web), as_json)


@command.command()
@click.argument("run_id", metavar="RUN")
@options.out
@options.as_json
def diff(run_id: str, out: Path | None, as_json: bool) -> None:
    """Show again what an earlier run of a saved program changed."""
    client = options.connect()
    run = client.get(run_id)
    run.findings["diff"] = msgspec.to_builtins(client.programs.changes(run_id))
    complete_diff(client.api, run)
    program_report.show(run, as_json=as_json, out=out)


@command.command()
@click.argument("run_id", metavar="RUN")
@options.out
@options.as_json
def accept(run_id: str, out: Path | None, as_json: bool) -> None:
    """Run a saved program again, accepting the drift that RUN reported and no other."""
    client = options.connect()
    seen = client.get(run_id)
    if seen.program is None:
        raise Invalid(f"Run {run_id} is not a saved program's, so it has no drift to accept.")
    body: dict[str, object] = {"program": seen.program, "params": seen.params, "web": seen.web}
    body |= fields_naming(seen.collections)
    with run_report.watching() as watch:
        run = client.submit(body | {"accept": seen.id, "diff": True}, watch)
    program_report.show(run, as_json=as_json, out=out)
    sys.exit(0 if run.status == "completed" else 1)


@command.command()
@name
@collections
@options.as_json
def delete(name: str, collections: tuple[str, ...], as_json: bool) -> None:
    """Delete a program, with its versions and baselines."""
    options.connect(*collections).programs.delete(name)
    terminal.print_json({"deleted": name}) if as_json else terminal.say(f'Deleted "{name}".')


def _show_saved(saved: Saved, as_json: bool) -> None:
    program_report.show_saved(saved)
    if as_json:
        terminal.print_json(saved)


def _source(program: Program) -> str:
    if program.code is None:
        raise Forbidden("This key may run that program, but not read it.")
    return program.code
