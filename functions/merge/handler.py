"""Merges a run's branches, or records that a state of the state machine failed for good."""

from contextlib import suppress

import msgspec
from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.engine import engine
from functions.logs import logger
from sac_agent.hosts.tasks import Task


class Caught(msgspec.Struct, rename="pascal"):
    error: str = "an unnamed error"
    cause: str | None = None

    def reason(self) -> str:
        """Only our own errors' messages are meant for the caller."""
        if self.error in ("Unavailable", "Throttled"):
            with suppress(msgspec.DecodeError, KeyError):
                return msgspec.json.decode(self.cause or "")["errorMessage"]  # type: ignore[no-any-return]
        return f"A function failed on every try ({self.error}). The stack's log has the cause."


class Event(msgspec.Struct):
    task: Task
    error: Caught | None = None


@logger.inject_lambda_context(clear_state=True)
def handler(event: object, context: LambdaContext) -> None:
    asked = msgspec.convert(event, Event)
    logger.append_keys(run=asked.task.run, slice=asked.task.slice)
    if asked.error:
        logger.error("A state failed for good", error=asked.error.error)
        engine().fail(asked.task, asked.error.reason())
    else:
        engine().merge(asked.task)
