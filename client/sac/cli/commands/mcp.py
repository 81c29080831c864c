"""`sac mcp`."""

import click

from sac.cli import options


@click.command("mcp")
@click.option(
    "--collection",
    "collections",
    multiple=True,
    metavar="NAME",
    help="The collection of a call that names none. It may be repeated.",
)
@options.as_json
def command(collections: tuple[str, ...], as_json: bool) -> None:
    """Serve MCP on stdio, for a host whose own model writes the programs.

    It needs no model key. Its stdout carries the protocol alone, with or without --json.
    """
    from sac_api.dialects.mcp.server import serve_stdio
    from sac_api.dialects.mcp.tools import Workspace

    place = ",".join(sorted(set(filter(None, collections))))
    serve_stdio(Workspace(options.connect().api.call, place))
