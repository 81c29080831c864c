import getpass
import logging
import os
from contextlib import suppress
from dataclasses import replace

import click

from sac import terminal
from sac.cli import options
from sac.client import Client
from sac_api import limits


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free one.")
@options.as_json
def command(port: int, as_json: bool) -> None:
    """Serve the HTTP API and the console on loopback, with no AWS."""
    from sac_api.console.signin import SignInLink
    from sac_api.http.server import HOST, make_server
    from sac_api.keys import new_secret
    from sac_api.runs.concurrency import RunLimiter

    # A shell that is set up to call this server has SAC_API_URL too.
    environ = {name: value for name, value in os.environ.items() if name != "SAC_API_URL"}
    given = environ.pop("SAC_API_KEY", "").strip()
    key = given or new_secret()
    link = None if given or as_json else SignInLink(f"{_user()} (browser)")
    with Client(environ=environ) as client:
        assert client.services
        services = replace(
            client.services,
            limiter=RunLimiter(limits.SERVE_RUNS),
            operator_key=key,
            sign_in_link=link,
        )
        server = make_server(services, port)
        url = f"http://{HOST}:{server.server_port}"
        if as_json:
            terminal.print_json({"url": url, "key": None if given else key})
        else:
            terminal.say(f"Listening on {url}, with the console at / and the API at /v1.", "bold")
            terminal.say(f"export SAC_API_URL={url}" + ("" if given else f" SAC_API_KEY={key}"))
        if link:
            terminal.say(f"To sign a browser in, open this once: {link.url(url)}")
        if services.engine.model is None:
            terminal.note("No model is set up, so only searches and programs work: `sac doctor`.")
        log = logging.getLogger("sac.api")
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
        with server, suppress(KeyboardInterrupt):
            server.serve_forever()


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # as in a container, whose user may have no name
        return "operator"
