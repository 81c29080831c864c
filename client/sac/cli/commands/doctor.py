import sys

import click

from sac import terminal
from sac.cli import options
from sac_api.schemas import Check, Checks
from sac_sdk.errors import SacError, Unauthorized

_STYLES = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command("doctor")
@options.as_json
def command(as_json: bool) -> None:
    """Check the set-up, and say how to mend what is wrong."""
    try:
        checks = options.connect().api.call("POST", "/v1/doctor", kind=Checks).checks
    except SacError as error:
        name = "key" if isinstance(error, Unauthorized) else "set-up"
        checks = [Check(name, "failed", str(error))]
    if as_json:
        terminal.print_json(Checks(checks))
    else:
        for check in checks:
            terminal.say(f"{check.status:8}{check.name:9}{check.detail}", _STYLES[check.status])
    sys.exit(int(any(check.status == "failed" for check in checks)))
