"""Sends the reader its calls, a batch at a time, and saves what each batch has bought."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sac_agent import spending
from sac_agent.context import Context
from sac_agent.limits import BAD_REPLIES, EXTRACT_BATCH, EXTRACT_REPLY_TOKENS
from sac_agent.models.conversation import ModelTurn, UserTurn
from sac_agent.models.port import (
    Busy,
    Completion,
    ContextFull,
    Lost,
    ModelError,
    Prompt,
    estimate,
)
from sac_agent.runs.budget import ran_out, tokens_left
from sac_sdk.text import clip

PLANNER_TOKENS = 6_000  # besides its conversation, kept back so that it can still answer


class BadReply(Exception):
    pass


@dataclass
class Job:
    prompt: Prompt
    take: Callable[[str], "list[Job]"]  # the reply's text; gives the jobs that follow from it
    fail: Callable[[str], None]
    second_chances: int = 1  # after a bad reply
    losses: int = 0


class Reader:
    def __init__(self, context: Context, save: Callable[[], None]) -> None:
        self._context, self._save = context, save
        self._at_once = EXTRACT_BATCH
        self._refusals = 0  # in a row
        self.stopped: str | None = None  # why no further call is worth making
        self.out_of_tokens = False
        turns = context.state.transcript.turns if context.run.request.code is None else []
        kept_back = 2 * estimate(*turns) + PLANNER_TOKENS if turns else 0
        self._kept_back = min(kept_back, tokens_left(context.run) // 2)

    @property
    def tokens_left(self) -> int:
        return tokens_left(self._context.run) - self._kept_back

    def read(self, jobs: Iterable[Job]) -> None:
        """Jobs are drawn as they are needed. If the reader stops, the rest are left undone."""
        context, fresh, queue = self._context, iter(jobs), deque[Job]()
        while not self.stopped:
            while len(queue) < self._at_once and (job := next(fresh, None)):
                queue.append(job)
            if not queue:
                return
            context.check()
            prompts = [job.prompt for job in queue][: self._at_once]
            replies = spending.complete(context, prompts, context.reader, self._kept_back)
            if not replies:
                self._run_out()
            for job, reply in [(queue.popleft(), reply) for reply in replies]:
                if not spending.can_wait(context, reply):
                    queue += self._handle(job, reply)
            self._save()
            if any(spending.can_wait(context, reply) for reply in replies):
                spending.postpone(context)
            context.claim.save()
            if any(isinstance(reply, Busy) for reply in replies):
                self._at_once = max(1, self._at_once // 2)

    def _handle(self, job: Job, reply: Completion | ModelError) -> list[Job]:
        if isinstance(reply, Completion):
            self._refusals = 0
            return self._take(job, reply)
        job.losses += 1
        # A rate limit that lets other calls through will let this one through in a smaller batch.
        is_crowded = isinstance(reply, Busy) and self._at_once > 1 and job.losses == 1
        if is_crowded or (isinstance(reply, Lost) and job.losses <= BAD_REPLIES):
            return [job]
        job.fail(str(reply))
        self._refusals += not isinstance(reply, Lost | ContextFull)
        if self._refusals >= EXTRACT_BATCH:
            self.stopped = str(reply)
        return []

    def _take(self, job: Job, reply: Completion) -> list[Job]:
        try:
            if reply.ending != "done":
                raise BadReply(f"The model's reply was {reply.ending}.")
            return job.take(reply.said.text)
        except BadReply as bad:
            if reply.ending == "cut" and self.tokens_left < EXTRACT_REPLY_TOKENS:
                self._run_out()
                return []
            job.second_chances -= 1
            if job.second_chances >= 0:
                said = ModelTurn(clip(reply.said.text.strip(), 2_000) or "…")
                job.prompt.turns += [said, UserTurn(f"{bad}\nReply again, as you were asked to.")]
                return [job]
            job.fail(str(bad))
            return []

    def _run_out(self) -> None:
        self.out_of_tokens = True
        self.stopped = ran_out(self._context.root.run.request.budget.max_tokens, "tokens")
