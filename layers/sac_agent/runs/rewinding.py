"""Takes an ended run back to the step whose reading could go on. The cache makes that cheap."""

from sac_agent.run import Step
from sac_agent.runs.claim import Claim
from sac_agent.runs.state import Checkpoint, RunningStep
from sac_agent.runs.transcript import Transcript


def mark(claim: Claim) -> None:
    """Call before a step commits."""
    run, state = claim.run, claim.state
    has_more = state.was_cut or any(one.ended != "whole" and not one.run for one in run.coverage)
    if has_more and state.checkpoint is None:
        state.checkpoint = Checkpoint(
            steps=len(run.steps),
            ledger=list(run.ledger),
            undone=run.undone,
            shortfalls=list(run.shortfalls),
            variables=state.variables,
            transcript=claim.keep(state.transcript),
        )


def rewind(claim: Claim, to: Checkpoint) -> None:
    run, state = claim.run, claim.state
    claim.enter(RunningStep())
    claim.discard(*run.ledger, run.undone, state.variables)
    state.checkpoint, state.was_cut = None, False
    state.variables, state.transcript = to.variables, claim.load(to.transcript, Transcript)
    claim.discard(to.transcript)
    run.ledger, run.undone, run.shortfalls = to.ledger, to.undone, to.shortfalls
    run.steps[to.steps - 1 :] = [Step(code=run.steps[to.steps - 1].code)]
    run.coverage = [one for one in run.coverage if one.ended == "whole" or one.run]
    run.answer, run.citations = None, []
