"""A run's first state: new, following another, or reopened."""

import time

import msgspec

from sac_agent import limits
from sac_agent.models.conversation import ToolResult
from sac_agent.run import Budget, Further, Request, Run, Step
from sac_agent.runs import ledger, rewinding, traffic
from sac_agent.runs.budget import Ceilings, tokens_left
from sac_agent.runs.claim import Claim
from sac_agent.runs.ledger import Ledger
from sac_agent.runs.state import Ending, FannedOut, LoopState, Opening, RunningStep
from sac_agent.shortfalls import record
from sac_agent.stores.port import Store
from sac_sdk.errors import Conflict, Invalid, TooLarge
from sac_sdk.text import clip, lines, shorten

PROGRAMS_SHOWN = ROWS_SHOWN = 3


def validate(request: Request) -> None:
    if not (request.view.collection or request.web or request.previous):
        raise Invalid("This has no collection, so it needs the web. Pass --web, or `web: true`.")
    if request.code is None and not (request.question or "").strip():
        raise Invalid("The question is empty. Give a question, code or a saved program.")
    if len(request.question or "") + len(request.instructions or "") > limits.QUESTION_CHARACTERS:
        raise TooLarge(
            f"A question and its instructions hold at most {limits.QUESTION_CHARACTERS:,} "
            "characters. Ingest long texts as documents, and ask about them."
        )


def new_run(store: Store, run_id: str, request: Request, previous: Claim | None) -> Claim:
    now = time.time()
    run = Run(id=run_id, request=request, created=now)
    until = now + (request.budget.max_seconds or 0)
    state = LoopState(phase=Opening(), until=until, index_calls=limits.RUN_INDEX_CALLS)
    if request.code is not None:
        run.steps, state.phase = [Step(code=request.code)], RunningStep()
    claim = Claim(store, run, state)
    if previous:
        _inherit(claim, previous)
    traffic.begin(claim, previous)
    return claim


def _inherit(claim: Claim, previous: Claim) -> None:
    """Variables, the conversation and the right to cite go on. Rows start afresh."""
    run, earlier = claim.run, previous.run
    if earlier.status == "running":
        raise Conflict(f"Run {earlier.id} is still at work. Wait for it before you follow it up.")
    if earlier.request.view != run.request.view:
        raise Invalid(f"A follow-up needs the same collection and scope as run {earlier.id}.")
    if variables := previous.state.variables:
        claim.state.variables = claim.keep(previous.load(variables, bytes))
        record.inherit(claim, earlier)
    if earlier.request.strategy == run.request.strategy:
        said = previous.state.transcript
        not_run = [ToolResult(call.id, "Not run.") for call in said.unanswered]
        claim.state.transcript.turns = [*said.turns, *not_run]
    gathered = ledger.total(previous)
    ledger.record(claim, Ledger(retrieved=gathered.retrieved, read=gathered.read))
    if earlier.request.code is not None:
        unseen = [*previous.state.transcript.unseen, _account(earlier, gathered)]
        claim.state.transcript.unseen = unseen[-PROGRAMS_SHOWN:]


def _account(run: Run, gathered: Ledger) -> str:
    """What the model is told of a program that was given, and not written by it."""
    step, rows = run.steps[-1], gathered.rows
    return lines(
        f"The user ran this program, and the run is {run.status}:",
        f"```python\n{shorten(step.code.strip(), 6_000)}\n```",
        f"params: {_json(run.request.params, 2_000)}" if run.request.params else None,
        step.output and f"Output:\n{shorten(step.output, 2_000)}",
        run.error and f"Error: {shorten(run.error, 1_000)}",
        run.answer and f"Answer: {shorten(run.answer, 1_000)}",
        f"It gave the user {len(rows):,} rows" + (", starting with:" if rows else "."),
        *(_json(row, 400) for row in rows[:ROWS_SHOWN]),
    )


def _json(value: object, most: int) -> str:
    return clip(msgspec.json.encode(value).decode(), most)


def reopen(claim: Claim, ceilings: Ceilings, more: Budget, read: Further | None = None) -> None:
    run, state = claim.run, claim.state
    if read:
        _read_further(run, read, was_cut=state.was_cut)
    if state.checkpoint and (read or (state.was_cut and run.status != "completed")):
        rewinding.rewind(claim, state.checkpoint)
    elif isinstance(state.phase, Ending):
        if state.phase.interrupted is None:
            raise Conflict(f"Run {run.id} reached its end, so there is nothing to resume.")
        state.phase = state.phase.interrupted
    old = run.request.budget
    run.request.budget = ceilings.grant(
        Budget(
            max_tokens=more.max_tokens or old.max_tokens,
            max_steps=more.max_steps or old.max_steps,
            max_seconds=more.max_seconds or old.max_seconds,
            max_searches=more.max_searches or old.max_searches,
            max_fetches=more.max_fetches or old.max_fetches,
        )
    )
    state.until = time.time() + (run.request.budget.max_seconds or 0)
    run.status, run.error, run.ended, run.draft, run.findings = "running", None, None, None, {}
    run.resumed += 1
    run.shortfalls = [one for one in run.shortfalls if one.kind != "stopped"]
    state.transcript.bad_replies = claim.lease.revivals = 0
    ledger.count(claim, ledger.total(claim).emissions)
    if isinstance(fan := state.phase, FannedOut):
        added = (run.request.budget.max_tokens or 0) - (old.max_tokens or 0)
        # With less, any one branch may have spent nothing yet.
        more_each, left_each = added // fan.branches, tokens_left(run) // fan.branches
        fan.tokens = max(1, fan.tokens + more_each if added >= 0 else left_each)


def _read_further(run: Run, read: Further, *, was_cut: bool) -> None:
    partial = [one for one in run.coverage if one.ended != "whole" and not one.run]
    if not partial and (earlier := next(filter(None, (one.run for one in run.coverage)), None)):
        raise Conflict(
            f"That reading was made by run {earlier}. Read further there, and ask again."
        )
    if run.reached_end and not (partial or was_cut):  # one that was refused has no coverage
        raise Conflict(f"Run {run.id} has no partial reading by find or review to go on with.")
    run.request.read_all |= read == "all"
    # One that its budget cut has yet to reach the depth that was asked of it.
    if all(one.ended == "rule" for one in partial):
        run.request.depth = max([run.request.depth, *(one.depth + 1 for one in partial)])
