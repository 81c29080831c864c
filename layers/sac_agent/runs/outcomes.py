"""A step's outcome, which is put together from its parts between pauses and from its branches."""

from sac_agent.limits import STEP_OUTPUT
from sac_agent.runs.claim import Claim
from sac_agent.runs.state import PausedPhase
from sac_sandbox.port import Outcome, Paused
from sac_sdk.shortfall import Shortfall
from sac_sdk.text import lines, shorten


def paused_in(claim: Claim, phase: PausedPhase) -> tuple[Outcome, Paused]:
    """What a paused step has done so far, and the call in which it waits."""
    outcome = claim.load(phase.outcome, Outcome)
    assert isinstance(outcome.end, Paused)
    return outcome, outcome.end


def fall_short(outcome: Outcome, *failures: Shortfall) -> None:
    if failures:
        outcome.shortfalls += failures
        outcome.output = lines(outcome.output, *(failure.message for failure in failures))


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
        succeeded=list({subject for outcome in outcomes for subject in outcome.succeeded}),
        shortfalls=[shortfall for outcome in outcomes for shortfall in outcome.shortfalls],
        mapped=outcomes[-1].mapped,
        pages=[kept for outcome in outcomes for kept in outcome.pages],
    )
