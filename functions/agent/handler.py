"""Takes a run, or one slice of its fan-out, forward for the state machine."""

import os

import msgspec
from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.engine import engine, machine
from functions.logs import logger
from sac_agent.hosts.deadline import Deadline
from sac_agent.hosts.step_functions import ROUNDS, Turn
from sac_agent.hosts.tasks import Done


@logger.inject_lambda_context(clear_state=True)
def handler(event: object, context: LambdaContext) -> object:
    turn = msgspec.convert(event, Turn)
    logger.append_keys(run=turn.task.run, slice=turn.task.slice)
    following = Turn(turn.task, turn.round + 1)
    if following.round % ROUNDS == 0:
        machine.start(following)
        return msgspec.to_builtins(Done())
    reply = engine().advance(turn.task, Deadline.of(context))
    concurrency = int(os.environ["SAC_MAP_CONCURRENCY"])
    return (
        msgspec.to_builtins(following) | msgspec.to_builtins(reply) | {"concurrency": concurrency}
    )
