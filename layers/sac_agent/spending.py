"""The one place where a model is called. Tokens are set aside first, so that budgets are hard."""

import random
import time
from concurrent.futures import wait
from datetime import UTC, datetime
from functools import partial
from typing import NoReturn

from msgspec.structs import replace

from sac_agent.context import Context, OutOfTime
from sac_agent.limits import MODEL_ATTEMPTS
from sac_agent.models.port import (
    Busy,
    Completion,
    Lost,
    Model,
    ModelError,
    Prompt,
    estimate,
    input_estimate,
)
from sac_agent.models.settings import SET_UP
from sac_agent.run import ModelUsage, ModelWait, Usage
from sac_agent.runs.budget import tokens_left
from sac_sdk.threads import spawn

SHORTEST_REPLY = 64
LONGEST_WAIT = 60
CALL_SECONDS = 120  # a reasoning model often takes this long, and is paid even if cut off


def complete(
    context: Context, prompts: list[Prompt], model: Model | None = None, kept_back: int = 0
) -> list[Completion | ModelError]:
    """Send, at once, the first prompts that the budget covers: none, if it has run out.

    The caller saves the run, so that the usage and what it bought land in one write.
    """
    run, model = context.run, model or context.model
    if model is None:
        return [ModelError(SET_UP) for _ in prompts]
    prompts = _affordable(prompts, tokens_left(run) - kept_back)
    if not prompts:
        return []
    if context.inline and context.deadline.left() < min(model.timeout, CALL_SECONDS):
        postpone(context)
    run.waiting_for = ModelWait(model.name, model.address, datetime.now(UTC))
    run.usage.unconfirmed_tokens += sum(map(_most, prompts))
    context.claim.save()
    futures = [spawn(partial(_complete_with_retries, context, model, prompt)) for prompt in prompts]
    # The client's time-out is for each read, so a server that trickles could outlast it.
    wait(futures, timeout=context.seconds(MODEL_ATTEMPTS * (model.timeout + LONGEST_WAIT)))
    run.waiting_for, late = None, f"The model at {model.address} did not answer in time."
    replies = [f.result() if f.done() else Lost(late) for f in futures]
    for prompt, reply in zip(prompts, replies, strict=True):
        if not isinstance(reply, Lost):
            run.usage.unconfirmed_tokens -= _most(prompt)
        if isinstance(reply, Completion):
            run.usage.add(_usage(model, prompt, reply))
    return replies


def can_wait(context: Context, reply: Completion | ModelError) -> bool:
    """Whether a call failed only because this invocation has no time for it."""
    if not isinstance(reply, Busy | Lost):
        return False
    return context.inline or context.is_overdue() or context.is_stopped()


def postpone(context: Context) -> NoReturn:
    context.claim.save()
    raise OutOfTime


def _most(prompt: Prompt) -> int:
    return input_estimate(prompt) + prompt.max_output


def _affordable(prompts: list[Prompt], left: int) -> list[Prompt]:
    chosen: list[Prompt] = []
    for prompt in prompts:
        # Half is kept back, for a second try and for error in the estimate.
        room = (left - input_estimate(prompt)) // 2
        if room < (prompt.max_output if chosen else SHORTEST_REPLY):
            break
        chosen.append(replace(prompt, max_output=min(prompt.max_output, room)))
        left -= _most(chosen[-1])
    return chosen


def _complete_with_retries(
    context: Context, model: Model, prompt: Prompt
) -> Completion | ModelError:
    """Try again only after failures that cost nothing."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return model.complete(prompt, context.seconds(model.timeout))
        except Busy as busy:
            backoff = random.uniform(0.25, 0.5) * 2**attempt
            delay = min(backoff if busy.retry_after is None else busy.retry_after, LONGEST_WAIT)
            if (
                context.inline
                or attempt == MODEL_ATTEMPTS
                or context.seconds(delay + 1) < delay + 1
            ):
                return busy
            time.sleep(delay)
            if context.is_stopped():
                return busy
        except ModelError as error:
            return error


def _usage(model: Model, prompt: Prompt, reply: Completion) -> Usage:
    read = reply.input_tokens or input_estimate(prompt)
    wrote = reply.output_tokens or min(estimate(reply.said), prompt.max_output)
    return Usage(
        input_tokens=read,
        output_tokens=wrote,
        total_tokens=read + wrote,
        model_calls=1,
        by_model={model.name: ModelUsage(read, wrote, 1)},
    )
