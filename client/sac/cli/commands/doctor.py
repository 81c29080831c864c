import sys

import click

from sac import end_to_end, terminal
from sac.cli import options
from sac_agent.models.settings import SET_UP
from sac_api.schemas import Check, Checks
from sac_sdk.errors import SacError, Unauthorized

_STYLES = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command("doctor")
@click.option(
    "--full",
    is_flag=True,
    help="Also ingest, search, run and ask, in a collection of its own, and print a bug report.",
)
@options.as_json
def command(full: bool, as_json: bool) -> None:
    """Check the set-up, and say how to mend what is wrong."""
    checks: list[Check] = []
    address = None

    def add(check: Check) -> None:
        checks.append(check)
        if not as_json:
            show = terminal.note if full else terminal.say  # stdout is then the report alone
            show(f"{check.status:8}{check.name:9}{check.detail}", _STYLES[check.status])

    try:
        client = options.connect()
        address = client.address if client.hosted else None
        for check in client.api.call("POST", "/v1/doctor", kind=Checks).checks:
            add(check)
        has_model = all(check.detail != SET_UP for check in checks)
        for check in end_to_end.try_everything(client, has_model=has_model) if full else ():
            add(check)
    except SacError as error:
        add(Check("key" if isinstance(error, Unauthorized) else "set-up", "failed", str(error)))
    if as_json:
        terminal.print_json(Checks(checks))
    elif full:
        click.echo(end_to_end.report(checks, address))
    sys.exit(int(any(check.status == "failed" for check in checks)))
