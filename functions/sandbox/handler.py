"""Runs programs, each invocation in a fresh interpreter, and answers every read of the index."""

import socket
from collections.abc import Callable

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.index import index, models
from functions.logs import logger
from sac_sandbox.local import LocalSandbox
from sac_sdk import wire

PROBE_SECONDS = 3

sandbox = LocalSandbox(index, models)


def probe(host: str, address: str, port: int) -> dict[str, bool]:
    """Try the two ways out, for `sac doctor`. No program can call this."""
    found = {"dns": True, "tcp": True}
    try:
        socket.getaddrinfo(host, port)
    except OSError:
        found["dns"] = False
    try:
        socket.create_connection((address, port), PROBE_SECONDS).close()
    except OSError:
        found["tcp"] = False
    return found


methods: dict[str, Callable[..., object]] = {
    "run": sandbox.run,
    "fork": sandbox.fork,
    "query": sandbox.query,
    "probe": probe,
    "wake": lambda: None,
}


@logger.inject_lambda_context
def handler(event: object, context: LambdaContext) -> object:
    return wire.serve(event, methods)
