"""A step: one program, from its start to its commit or roll-back."""

from sac_agent.answering import conclude
from sac_agent.context import Work
from sac_agent.models.conversation import Result
from sac_agent.pauses import execute, set_pause
from sac_agent.run import Run, Step, Verdict
from sac_agent.runs import ledger
from sac_agent.runs.ledger import Ledger
from sac_sandbox.port import Finished, Outcome, Paused, RolledBack, Start
from sac_sdk.text import lines


def begin(work: Work, code: str) -> None:
    run = work.run
    if not is_under_way(run):
        run.steps.append(Step(code=code))
        work.claim.save()
    dump = work.claim.load(run.dump, bytes) if run.dump else None
    observe(work, execute(work, Start(code, dump, run.request.params)))


def is_under_way(run: Run) -> bool:
    return bool(run.steps) and run.steps[-1].state == "running"


def observe(work: Work, outcome: Outcome) -> None:
    claim, run, step = work.claim, work.run, work.run.steps[-1]
    step.output = outcome.output
    set_pause(claim, outcome if isinstance(outcome.end, Paused) else None)
    match outcome.end:
        case Paused():
            return
        case RolledBack(error):
            step.state, step.error = "rolled_back", error
            ledger.record(claim, Ledger(retrieved=outcome.retrieved))
        case Finished(dump, error):
            step.state, step.error = "committed", error
            ledger.record(claim, Ledger.of(outcome))
            run.shortfalls += outcome.shortfalls
            if dump is not None:
                claim.discard(run.dump)
                run.dump = claim.keep(dump)
    if run.request.code is None:
        _tell_model(work, step, outcome)
    elif step.error:
        run.verdict = Verdict("failed", step.error, final=True)
    else:
        conclude(work, outcome.answer)


def reply(run: Run, text: str) -> None:
    """Answer the call at the head of the queue."""
    run.turns.append(Result(run.calls.pop(0).id, text))


def _tell_model(work: Work, step: Step, outcome: Outcome) -> None:
    run = work.run
    remark = None
    if outcome.answer is not None:
        if step.error or outcome.rejected or outcome.shortfalls or len(run.calls) > 1:
            remark = "finish() was put off, so that you see this."
        else:
            remark = conclude(work, outcome.answer)
    if step.state == "rolled_back":
        state = "This step's variables and rows were dropped."
    else:
        state = f"Rows in all: {run.row_count}" if outcome.emissions else ""
    reply(run, lines(step.output, step.error, state, remark) or "(no output)")
