"""The options that commands share, and their kind of command group."""

from pathlib import Path
from typing import Any

import click
import msgspec

from sac.client import Client

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON value on stdout.")


def _only_one(context: click.Context, option: click.Parameter, names: tuple[str, ...]) -> str:
    if len(set(names)) > 1:
        raise click.UsageError(
            f"`sac {context.info_name}` works on one collection, and --collection names "
            f"{len(set(names))}. Run it once for each."
        )
    return names[0]


collection = click.option(
    "--collection",
    multiple=True,
    default=["default"],
    callback=_only_one,
    show_default=True,
    metavar="NAME",
    help="Which documents.",
)
collections = click.option(
    "--collection",
    "collections",
    multiple=True,
    metavar="NAME",
    help="Which documents. Repeat it to search several collections.  [default: default]",
)
max_tokens = click.option(
    "--max-tokens", type=click.IntRange(min=1), metavar="N", help="Stop at this many tokens."
)
max_steps = click.option(
    "--max-steps", type=click.IntRange(min=1), metavar="N", help="Stop after this many steps."
)
max_seconds = click.option(
    "--max-seconds", type=click.IntRange(min=1), metavar="N", help="Stop after this long."
)
max_searches = click.option(
    "--max-searches",
    type=click.IntRange(min=1),
    metavar="N",
    help="At most N web searches.",
)
max_fetches = click.option(
    "--max-fetches", type=click.IntRange(min=1), metavar="N", help="At most N web pages."
)
web = click.option(
    "--web/--no-web", default=None, help="Search the web: alone, or beside a named collection."
)


def _read_where(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for name, value in map(_split, pairs):
        values.setdefault(name, []).append(value)
    return {name: given if len(given) > 1 else given[0] for name, given in values.items()}


def _read_params(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    return {name: _typed(value) for name, value in map(_split, pairs)}


def _split(pair: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    if not (name.strip() and equals):
        raise click.BadParameter(f'"{pair}" is not NAME=VALUE.')
    return name.strip(), value


def _typed(text: str) -> object:
    """JSON where it reads back as typed, so that `007` and `3.10` stay text."""
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return text
    return text if isinstance(value, float) and str(value) != text else value


where = click.option(
    "--where",
    multiple=True,
    callback=_read_where,
    metavar="FIELD=VALUE",
    help="Only documents with this value. Repeat a field to allow several.",
)
params = click.option(
    "--param",
    "params",
    multiple=True,
    callback=_read_params,
    metavar="K=V",
    help="An entry of the program's `params`: JSON if it is JSON, or else text.",
)


def _check_out(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Refuse now, not after the tokens are spent."""
    if path and path.suffix.lower() not in (".csv", ".xlsx", ".json", ".jsonl"):
        raise click.BadParameter("The file's name must end in .csv, .xlsx, .json or .jsonl.")
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"There is no folder {path.parent}.")
    return path


out = click.option(
    "--out",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_check_out,
    help="Write the rows to a .csv, .xlsx, .json or .jsonl file.",
)


def connect(*collections: str) -> Client:
    """A client from the environment, which is closed when the command ends."""
    context = click.get_current_context()
    # Left unnamed, a follow-up or a saved program stays in the collection that it came from.
    unnamed = context.get_parameter_source("collection") is click.ParameterSource.DEFAULT
    named = [] if unnamed and collections == ("default",) else list(filter(None, collections))
    return context.with_resource(Client(collections=named or None))


class ListByDefault(click.Group):
    """A group that runs its `list` subcommand when it is given none."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["list", *args]
        return super().parse_args(ctx, args)
