"""The local stack, with every call between its parts open to faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NoReturn

from werkzeug import Response

from benchmarks.faults.injector import MODEL_TIMEOUT, Injector, Ways
from infra.local.calls import OPERATOR, Call, Lost, Proceed
from infra.local.stack import Stack
from sac.transports.port import Api
from sac.transports.remote import Remote
from tests.fixtures.model import ModelServer

ACTIONS = {"s3:PutObject": "write", "s3:GetObject": "read", "states:StartExecution": "start"}


def parameters(model: ModelServer, prefix: str) -> dict[str, str]:
    return {
        "Model": model.environment["SAC_MODEL"],
        "ModelApiKey": model.environment["OPENAI_API_KEY"],
        "ModelBaseUrl": model.url,
        "IndexPrefix": prefix,
    }


class _Once(Remote):
    """The harness does its own retrying, so as not to sit out leases."""

    send = Remote._send


class StackHost:
    name = "local stack"

    def __init__(self, stack: Stack, model: ModelServer) -> None:
        self.stack, self.model, self.store = stack, model, stack.store
        self.api = Api(_Once(stack.url, stack.key))

    @contextmanager
    def faulted(self, injector: Injector) -> Iterator[None]:
        def hook(call: Call, proceed: Proceed) -> Response:
            if point := _point(call):
                # moto does not name a dropped connection as Step Functions would.
                drop = partial(call.refusal, 500, "ServiceException") if point == "task" else _drop
                return injector.call(point, proceed, Ways(call.throttling, drop, call.kill))
            return proceed()

        changed = {"ModelTimeout": MODEL_TIMEOUT} if injector.slows_the_model else {}
        with self.stack.hooked(hook):
            if not changed:
                yield
                return
            with self.stack.configured(**changed):
                yield

    def is_idle(self) -> bool:
        # In this order, since a function that is busy may start an execution.
        stack, running = self.stack, {"statusFilter": "RUNNING", "maxResults": 1000}
        return not (
            stack.functions.busy
            or stack.states.list_executions(stateMachineArn=stack.machine, **running)["executions"]
        )

    def recover(self) -> None:
        """Lambda replaces a function that was killed."""


def _point(call: Call) -> str | None:
    if call.caller in (OPERATOR, "gateway", "authorizer"):
        return None
    if call.action == "lambda:InvokeFunction":
        return "task" if call.caller == "runs" else "sandbox"
    return "index" if call.action.startswith("es:") else ACTIONS.get(call.action)


def _drop() -> NoReturn:
    raise Lost
