"""The hosted host: Step Functions takes runs on. infra/runs.asl.json is the state machine."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING

import boto3
import msgspec
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from sac_agent.hosts.tasks import Task
from sac_agent.stores.port import Store
from sac_sdk.errors import Unavailable

if TYPE_CHECKING:
    from types_boto3_stepfunctions import SFNClient

    from sac_agent.engine import Engine

# An execution fails at 25,000 events. A fan-out adds 450, or 4,800 if every retry is used up,
# so every fifth round moves the run to a new execution.
ROUNDS = 5
LOOK_SECONDS = 3
TASKS_REMEMBERED = 1_000
# An execution's name makes starting it safe to repeat.
CONFIG = Config(
    retries={"mode": "standard", "total_max_attempts": 3}, connect_timeout=2, read_timeout=5
)


class Turn(msgspec.Struct):
    """What the state machine passes from state to state."""

    task: Task
    round: int = 0  # how often it has advanced the run itself, as opposed to a slice


class StateMachine:
    revives = True

    def __init__(self, arn: str) -> None:
        self.arn = arn
        self._seen: dict[Task, tuple[float, int]] = {}  # when each was looked up, and its round

    @cached_property
    def client(self) -> "SFNClient":
        return boto3.client("stepfunctions", config=CONFIG)

    def attending(self, store: Store, run_id: str) -> AbstractContextManager[None]:
        return nullcontext()

    def is_attended(self, store: Store, run_id: str) -> bool:
        """Only the lease can tell."""
        return True

    def was_aborted(self, task: Task) -> bool:
        """Asks at most every few seconds, to spare the quota. If it cannot, the lease decides."""
        looked, round_ = self._seen.get(task, (0.0, 0))
        if time.time() - looked < LOOK_SECONDS:
            return False
        if len(self._seen) > TASKS_REMEMBERED:
            self._seen.clear()
        with suppress(BotoCoreError, ClientError):
            while True:
                self._seen[task] = time.time(), round_
                name = _execution_name(Turn(task, round_))
                arn = f"{self.arn.replace(':stateMachine:', ':execution:')}:{name}"
                status = self.client.describe_execution(executionArn=arn)["status"]
                if status != "SUCCEEDED":
                    return status in ("ABORTED", "FAILED", "TIMED_OUT")
                round_ += ROUNDS
        return False

    def start_task(self, engine: "Engine", task: Task) -> None:
        self.start(Turn(task))

    def start(self, turn: Turn) -> None:
        name = _execution_name(turn)
        try:
            with suppress(self.client.exceptions.ExecutionAlreadyExists):
                self.client.start_execution(
                    stateMachineArn=self.arn, name=name, input=msgspec.json.encode(turn).decode()
                )
        except (BotoCoreError, ClientError) as error:
            raise Unavailable(f"Step Functions did not take the run on: {error}") from error


def _execution_name(turn: Turn) -> str:
    return f"{turn.task.run}-{turn.task.epoch}-{turn.round}"
