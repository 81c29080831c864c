"""The `sac` command: finds its commands, and turns every failure into a line and a status."""

import atexit
import gc
import importlib
import io
import logging
import os
import pkgutil
import sys
from typing import NoReturn

import click

from sac import terminal
from sac.cli import commands
from sac_sdk.errors import Invalid, SacError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        found: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return found


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="serverless-search-as-code")
def sac() -> None:
    """Search your own documents: a model writes a program, and checked rows come out.

    New here? Try `sac demo`, then `sac ask "..." --docs FOLDER`.
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # An ingest makes millions of objects with no cycles, and a last collection frees nothing.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    debug = bool(os.environ.get("SAC_DEBUG"))
    # Without a handler, what libraries log would reach the terminal, tracebacks and all.
    logging.basicConfig(handlers=None if debug else [logging.NullHandler()])
    try:
        sys.exit(sac.main(arguments, "sac", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f" See `{context.command_path} --help`." if context else ""
        _fail(Invalid(error.format_message() + hint), arguments)
    except click.Abort:
        _fail(SacError("Interrupted."), arguments)
    except SacError as error:
        _fail(error, arguments)
    except OSError as error:
        _fail(SacError(str(error)), arguments)
    except Exception as error:
        if debug:
            raise
        _fail(SacError(f"A bug: {error!r}. SAC_DEBUG=1 shows where; please report it."), arguments)


def _fail(error: SacError, arguments: list[str]) -> NoReturn:
    if "--json" in arguments:
        terminal.print_json({"error": {"code": error.code, "message": str(error)}})
    click.echo(f"{click.style('error:', fg='red')} {terminal.plain(error)}", err=True)
    sys.exit(2 if isinstance(error, Invalid) else 1)
