import re
from datetime import UTC, datetime, timedelta
from typing import Any

import click
import msgspec

from sac import terminal
from sac.cli import options
from sac.transports.port import segment
from sac_api.schemas import Grant, Key, Keys, NewKey
from sac_sdk.filters import Filters

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        if span := re.fullmatch(r"(\d+) ?([smhdw])", text.strip().lower()):
            return datetime.now(UTC) + timedelta(**{_UNITS[span[2]]: int(span[1])})
        moment = datetime.fromisoformat(text.strip())
    except (ValueError, OverflowError):
        raise click.BadParameter("Give a date, as in 2030-01-31, or a span, as in 30d.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@click.group("keys", cls=options.ListByDefault)
def command() -> None:
    """Make, list and revoke API keys."""


@command.command()
@click.option("--name", default="", help="Who or what the key is for.")
@click.option(
    "--collection", "collections", multiple=True, metavar="NAME", help="Only this collection."
)
@options.where
@click.option("--site", "sites", multiple=True, metavar="HOST", help="Only this site's documents.")
@click.option("--expires", callback=_moment, metavar="WHEN", help="A date (UTC), or 12h, 30d, 8w.")
@click.option("--read-only", is_flag=True, help="It may search and ask, but change nothing.")
@click.option("--programs-only", is_flag=True, help="It may only run saved programs.")
@click.option(
    "--daily-tokens", type=click.IntRange(min=0), metavar="N", help="Its quota for a day."
)
@click.option("--web", is_flag=True, help="It may reach the web, though it is restricted.")
@options.as_json
def create(
    collections: tuple[str, ...],
    where: dict[str, Any],
    sites: tuple[str, ...],
    as_json: bool,
    **rest: Any,
) -> None:
    """Make a key, and print its secret this once."""
    scope = Filters(where=where, site=list(sites) or None) if where or sites else None
    grant = Grant(collections=list(collections) or None, scope=scope, **rest)
    key = options.connect().api.call("POST", "/v1/keys", grant, kind=NewKey)
    if as_json:
        terminal.print_json(key)
        return
    terminal.note(f"Made {key.id} ({_limits(key)}). Keep its secret, as it is not shown again:")
    terminal.say(key.key)


@command.command("list")
@options.as_json
def list_keys(as_json: bool) -> None:
    """List the keys, without their secrets."""
    found = options.connect().api.call("GET", "/v1/keys", kind=Keys)
    if as_json:
        terminal.print_json(found)
    elif not found.keys:
        terminal.note("No keys yet. `sac keys create` makes one.")
    else:
        rows = ([key.id, key.name, f"{key.created:%Y-%m-%d}", _limits(key)] for key in found.keys)
        terminal.print_table(["id", "name", "made", "limits"], rows)


@command.command()
@click.argument("key_id", metavar="ID")
@options.as_json
def revoke(key_id: str, as_json: bool) -> None:
    """Revoke a key, at once."""
    key = options.connect().api.call("DELETE", f"/v1/keys/{segment(key_id)}", kind=Key)
    terminal.print_json(key) if as_json else terminal.say(f"Revoked {key.id}.")


def _limits(key: Key) -> str:
    parts = [
        key.revoked and "revoked",
        key.collections and f"only {', '.join(key.collections)}",
        key.scope and msgspec.json.encode(key.scope).decode(),
        key.read_only and "read-only",
        key.programs_only and "saved programs only",
        key.daily_tokens is not None and f"{key.daily_tokens:,} tokens a day",
        key.web and key.restricted and "may reach the web",
        key.expires and f"until {key.expires:%Y-%m-%d %H:%M %Z}",
    ]
    return "; ".join(part for part in parts if isinstance(part, str)) or "unrestricted"
