"""The loop, the same on every host: do the next thing, save, and go on until it cannot."""

from sac_agent import fanout, pauses, steps, thinking
from sac_agent.answering import conclude
from sac_agent.context import OutOfTime, Work
from sac_agent.hosts.tasks import FanOut
from sac_agent.models.conversation import Replied, Said
from sac_agent.run import Pause, Run, Verdict
from sac_agent.runs.budget import ran_out
from sac_agent.strategies import Strategy, strategy_named
from sac_sandbox.port import Extract, Outcome, Paused, RolledBack
from sac_sdk.errors import Invalid


def advance(work: Work) -> FanOut | None:
    """Work until there is a verdict or a fan-out. Raises `OutOfTime` and `Stopped`."""
    run = work.run
    strategy = strategy_named(run.request.strategy)
    while run.verdict is None:
        # An answer that has been paid for is accepted, however late.
        if not (answer := _answer(run)):
            work.check()
        if run.pause:
            if fan_out := _go_on(work, run.pause):
                return fan_out
        elif run.request.code is not None:
            steps.begin(work, run.request.code)
        elif not run.opened:
            run.turns.append(Said(strategy.opening(work)))
            run.opened = True
            continue
        elif run.calls:
            _perform(work, strategy)
        elif answer:
            if objection := conclude(work, answer):
                run.turns.append(Said(objection))
        else:
            thinking.think(work, strategy)
        work.claim.save()
    return None


def advance_items(work: Work, dump: bytes) -> None:
    """Run a branch of `parallel`, item by item, each from the same dump."""
    run = work.run
    while run.items:
        work.check()
        outcomes = [pauses.resume(work, run.pause)] if run.pause else _fork(work, dump)
        pauses.set_pause(
            work.claim, outcomes.pop() if isinstance(outcomes[-1].end, Paused) else None
        )
        if outcomes:
            run.returns.append(work.claim.keep(outcomes))
            run.items = run.items[len(outcomes) :]
        if not run.items:
            run.status = "completed"
        work.claim.save()


def _answer(run: Run) -> str:
    """The model's last words, if they call no tool and have not been judged yet."""
    last = run.turns[-1] if run.opened else None
    return last.text.strip() if isinstance(last, Replied) and not last.calls else ""


def _fork(work: Work, dump: bytes) -> list[Outcome]:
    outcomes = work.sandbox.fork(work.setting(), dump, work.run.items)
    # An item that had only what its forerunners left of the time gets a turn of its own.
    if isinstance(outcomes[-1].end, RolledBack) and (len(outcomes) > 1 or work.is_overdue()):
        outcomes.pop()
    if not outcomes:
        raise OutOfTime
    work.run.usage.index_calls += sum(outcome.index_calls for outcome in outcomes)
    return outcomes


def _go_on(work: Work, pause: Pause) -> FanOut | None:
    run, refusal = work.run, None
    call = pauses.waiting(work.claim, pause).paused.call
    if not isinstance(call, Extract) and pause.value is None:
        if pause.fan is None and not (refusal := fanout.refusal(run, call)):
            pause.fan = fanout.divide(run, call)
        if pause.fan:
            return fanout.tasks(run, pause.fan)
    steps.observe(work, pauses.resume(work, pause, refusal))
    return None


def _perform(work: Work, strategy: Strategy) -> None:
    run = work.run
    try:
        action = strategy.parse(run.calls[0])
    except Invalid as error:
        steps.reply(run, str(error))
        thinking.stumble(run, str(error))
        return
    run.stumbles = 0
    if _out_of_steps(run):
        run.verdict = Verdict("incomplete", ran_out(run.request.budget.max_steps, "steps"))
    else:
        action(work)


def _out_of_steps(run: Run) -> bool:
    return not steps.is_under_way(run) and len(run.steps) >= (run.request.budget.max_steps or 0)
