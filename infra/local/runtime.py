"""One execution environment of a function: a process that takes one invocation at a time."""

import json
import multiprocessing
import os
import pkgutil
import signal
import socket
import sys
import time
import traceback
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, Protocol

# Forking from a process that has these loaded makes a cold start a tenth as long.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    ["aws_lambda_powertools", "boto3", "msgspec", "openai", "opensearchpy", __name__]
)


@dataclass(frozen=True)
class Blueprint:
    role: str  # "api", "sandbox", ...
    handler: str
    artifacts: tuple[str, ...]  # the logical ids of the function and of its layers
    variables: dict[str, str]
    timeout: float
    in_vpc: bool
    index_ports: tuple[int, ...]
    aws_port: int
    log: Path


class Result(NamedTuple):
    payload: bytes
    failed: bool = False

    @classmethod
    def error(cls, kind: str, message: str) -> "Result":
        return cls(json.dumps({"errorType": kind, "errorMessage": message}).encode(), True)


class Environment(Protocol):
    def invoke(self, payload: bytes) -> Result:
        """Raises `TimeoutError` or `EOFError` when the environment is of no more use."""

    def kill(self) -> None: ...


Runtime = Callable[[Blueprint], Environment]


class Forked:
    """Runs the handler from the source tree."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.timeout = blueprint.timeout
        self.pipe, theirs = _processes.Pipe()
        self.process = _processes.Process(target=_serve, args=(theirs, blueprint), daemon=True)
        self.process.start()
        theirs.close()

    def invoke(self, payload: bytes) -> Result:
        try:
            self.pipe.send_bytes(payload)
            self.pipe.recv_bytes()  # as on Lambda, the time-out runs from the end of the imports
            if self.pipe.poll(self.timeout):
                return Result(*self.pipe.recv())
        except OSError:
            raise EOFError from None
        raise TimeoutError

    def kill(self) -> None:
        if self.process.is_alive():
            with suppress(OSError):
                os.killpg(self.process.pid or -1, signal.SIGKILL)  # its interpreter too
            self.process.kill()


class Context:
    def __init__(self, timeout: float) -> None:
        self.ends = time.monotonic() + timeout
        self.aws_request_id = str(uuid.uuid4())
        self.function_name = self.invoked_function_arn = os.environ["AWS_LAMBDA_FUNCTION_NAME"]
        self.memory_limit_in_mb = os.environ["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"]

    def get_remaining_time_in_millis(self) -> int:
        return max(0, int((self.ends - time.monotonic()) * 1000))


def _serve(pipe: Connection, blueprint: Blueprint) -> None:
    os.setsid()
    os.environ.clear()
    os.environ.update(blueprint.variables)
    os.environ.pop("MONTY_BIN", None)  # it names a layer, and there are none here
    sys.stdout = sys.stderr = blueprint.log.open("a", buffering=1)
    sys.addaudithook(lambda event, arguments: _guard(blueprint, event, arguments))
    try:
        handler = pkgutil.resolve_name(":".join(blueprint.handler.rsplit(".", 1)))
    except Exception:
        traceback.print_exc()
        return
    with suppress(EOFError, BrokenPipeError):
        while True:
            event = json.loads(pipe.recv_bytes())
            pipe.send_bytes(b"")
            try:
                result = Result(json.dumps(handler(event, Context(blueprint.timeout))).encode())
            except Exception as error:
                traceback.print_exc()
                result = Result.error(type(error).__name__, str(error))
            pipe.send(tuple(result))


def _guard(blueprint: Blueprint, event: str, arguments: tuple[Any, ...]) -> None:
    """Stands in for the VPC. It shows up a wrong template; it is no wall against an attacker."""
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        port = arguments[1][1]
        if blueprint.in_vpc and port not in (*blueprint.index_ports, blueprint.aws_port):
            raise ConnectionRefusedError(f"{blueprint.role} is in the VPC, which has no route out")
        if not blueprint.in_vpc and port in blueprint.index_ports:
            raise ConnectionRefusedError(f"{blueprint.role} is outside OpenSearch's VPC")
    looks_up = event in ("socket.getaddrinfo", "socket.gethostbyname")
    if looks_up and blueprint.in_vpc and arguments[0] != "127.0.0.1":
        raise socket.gaierror(socket.EAI_NONAME, "the DNS firewall blocks this name")
