"""A program that calls `extract`, `delegate` or `parallel` waits here, as a dump."""

from typing import Any, NamedTuple

import msgspec

from sac_agent.calls import extract
from sac_agent.context import OutOfTime, Work
from sac_agent.limits import STEP_OUTPUT
from sac_agent.run import Pause
from sac_agent.runs.claim import Claim
from sac_sandbox.port import Extract, Outcome, Paused, Resume, RolledBack, Start
from sac_sdk.text import lines, shorten


class Waiting(NamedTuple):
    so_far: Outcome
    paused: Paused


def waiting(claim: Claim, pause: Pause) -> Waiting:
    outcome = claim.load(pause.outcome, Outcome)
    assert isinstance(outcome.end, Paused)
    return Waiting(outcome, outcome.end)


def set_pause(claim: Claim, outcome: Outcome | None) -> None:
    if old := claim.run.pause:
        claim.discard(old.outcome, old.value, *old.extracted)
    claim.run.pause = Pause(outcome=claim.keep(outcome)) if outcome else None


def execute(work: Work, job: Start | Resume) -> Outcome:
    outcome = work.sandbox.run(work.setting(), job)
    if isinstance(outcome.end, RolledBack) and work.is_overdue():
        raise OutOfTime
    work.run.usage.index_calls += outcome.index_calls
    return outcome


def resume(work: Work, pause: Pause, refusal: str | None = None) -> Outcome:
    """Give the program what it waits for. The outcome covers the step from its start."""
    so_far, paused = waiting(work.claim, pause)
    value: Any = pause.value and work.claim.load(pause.value, object)
    if isinstance(paused.call, Extract):
        results = extract.extract(work, pause, paused.call)
        failures = extract.shortfall(results)
        so_far.shortfalls += failures
        so_far.output = lines(so_far.output, *failures)
        value = msgspec.to_builtins(results)
        work.check()
    return joined([so_far, execute(work, Resume(paused.dump, value, refusal))])


def joined(outcomes: list[Outcome], most: int = STEP_OUTPUT) -> Outcome:
    """Outcomes that followed one another, as one that ends as the last did."""
    answers = [outcome.answer for outcome in outcomes if outcome.answer is not None]
    return Outcome(
        end=outcomes[-1].end,
        output=shorten(lines(*(outcome.output for outcome in outcomes)), most),
        emissions=[emission for outcome in outcomes for emission in outcome.emissions],
        retrieved={k: v for outcome in outcomes for k, v in outcome.retrieved.items()},
        read=list(dict.fromkeys(source for outcome in outcomes for source in outcome.read)),
        answer=answers[-1] if answers else None,
        rejected=sum(outcome.rejected for outcome in outcomes),
        shortfalls=[shortfall for outcome in outcomes for shortfall in outcome.shortfalls],
    )
