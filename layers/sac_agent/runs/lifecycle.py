"""A run's first state: new, following another, or reopened."""

import time

from sac_agent import fanout, limits
from sac_agent.models.conversation import Result
from sac_agent.run import Budget, Request, Run, Step
from sac_agent.runs import ledger
from sac_agent.runs.budget import Ceilings
from sac_agent.runs.claim import Claim
from sac_agent.runs.ledger import Ledger
from sac_agent.stores.port import Store
from sac_sdk.errors import Conflict, Invalid, TooLarge


def validate(request: Request) -> None:
    if request.code is None and not (request.question or "").strip():
        raise Invalid("The question is empty. Give a question, code or a saved program.")
    if len(request.question or "") + len(request.instructions or "") > limits.QUESTION_CHARACTERS:
        raise TooLarge(
            f"A question and its instructions hold at most {limits.QUESTION_CHARACTERS:,} "
            "characters. Ingest long texts as documents, and ask about them."
        )


def new_run(store: Store, run_id: str, request: Request, previous: Claim | None) -> Claim:
    now = time.time()
    run = Run(
        id=run_id,
        request=request,
        created=now,
        until=now + (request.budget.max_seconds or 0),
        index_calls=limits.RUN_INDEX_CALLS,
        steps=[] if request.code is None else [Step(code=request.code)],
    )
    claim = Claim(store, run)
    if previous:
        _inherit(claim, previous)
    return claim


def _inherit(claim: Claim, previous: Claim) -> None:
    """Variables, the conversation and the right to cite go on. Rows start afresh."""
    run, earlier = claim.run, previous.run
    if earlier.status == "running":
        raise Conflict(f"Run {earlier.id} is still at work. Wait for it before you follow it up.")
    if earlier.request.view != run.request.view:
        raise Invalid(f"A follow-up needs the same collection and scope as run {earlier.id}.")
    if earlier.dump:
        run.dump = claim.keep(previous.load(earlier.dump, bytes))
    if earlier.request.strategy == run.request.strategy:
        run.turns = [*earlier.turns, *(Result(call.id, "Not run.") for call in earlier.calls)]
    ledger.record(claim, Ledger(retrieved=ledger.total(previous).retrieved))


def reopen(claim: Claim, ceilings: Ceilings, more: Budget) -> None:
    run = claim.run
    if run.verdict and run.verdict.final:
        raise Conflict(f"Run {run.id} reached its end, so there is nothing to resume.")
    old = run.request.budget
    run.request.budget = ceilings.grant(
        Budget(
            max_tokens=more.max_tokens or old.max_tokens,
            max_steps=more.max_steps or old.max_steps,
            max_seconds=more.max_seconds or old.max_seconds,
        )
    )
    run.until = time.time() + (run.request.budget.max_seconds or 0)
    run.status, run.error, run.ended, run.verdict, run.draft = "running", None, None, None, None
    run.stumbles = run.lease.revivals = 0
    run.findings = {}
    ledger.count(claim, ledger.total(claim).emissions)
    if run.pause and run.pause.fan:
        fanout.redivide(run, run.pause.fan, old)
