"""The loop: ask the model, run its step, do what the program waits for, and finish.

Each function does the work of one phase and returns the next. The run is saved between phases, so
any host can take it on from there. Leases and retries are in `runner.py`.
"""

from sac_agent import calls, fanout, spending
from sac_agent.calls import map_docs, parallel
from sac_agent.context import Context, OutOfTime, reason_to_stop
from sac_agent.limits import BAD_REPLIES, REPLY_TOKENS
from sac_agent.models.conversation import ModelTurn, UserTurn
from sac_agent.models.port import Completion, ContextFull, Lost, Prompt
from sac_agent.run import Run, Step
from sac_agent.runs import answers, outcomes, rewinding
from sac_agent.runs.budget import ran_out
from sac_agent.runs.claim import INLINE_PAUSE_BYTES
from sac_agent.runs.state import (
    Answering,
    AskingModel,
    Ending,
    FannedOut,
    Merged,
    Opening,
    Phase,
    RunningItems,
    RunningStep,
    UsingTool,
    Waiting,
)
from sac_agent.runs.transcript import FOLDED_CHARACTERS
from sac_agent.shortfalls import record
from sac_agent.strategies import Strategy, strategy_for
from sac_agent.strategies.port import FinalAnswer, Program
from sac_sandbox.port import Finished, Outcome, Paused, Resume, RolledBack, Start
from sac_sdk.errors import Invalid
from sac_sdk.messages import reading
from sac_sdk.shortfall import Shortfall, limit_met
from sac_sdk.text import lines, shorten

REPLY_TOKENS_WHEN_FULL = 2_000


def advance(context: Context) -> None:
    """Work until the run, or branch, ends or fans out. Raises `OutOfTime` and `Stopped`."""
    state, strategy = context.state, strategy_for(context.run.request)
    while not isinstance(phase := state.phase, Ending):
        # An answer that has been paid for is accepted, however late.
        if not isinstance(phase, Answering):
            context.check()
        match phase:
            case Opening():
                state.transcript.turns.append(UserTurn(strategy.opening(context)))
                state.phase = AskingModel()  # not saved here: `spending.complete` saves first
            case AskingModel():
                context.enter(ask_model(context, strategy))
            case UsingTool():
                context.enter(use_tool(context, strategy))
            case RunningStep():
                context.enter(run_step(context))
            case Waiting():
                context.enter(serve_call(context, phase))
            case FannedOut():
                outcomes.paused_in(context.claim, phase)  # raises if the dump has expired
                return  # The host runs the branches, and `fanout.merge` leads on to `Merged`.
            case Merged():
                results = context.claim.load(phase.results, object)
                context.enter(resume_step(context, phase, calls.Served(results)))
            case RunningItems():
                work = map_docs.run_items if context.in_map_docs else parallel.run_items
                context.enter(work(context))
            case Answering():
                context.enter(check_answer(context, phase.text))


def ask_model(context: Context, strategy: Strategy) -> Phase:
    state, transcript = context.state, context.state.transcript
    prompt = Prompt(
        system=strategy.system(),
        turns=transcript.turns,
        tools=strategy.tools,
        max_output=REPLY_TOKENS_WHEN_FULL if transcript.context_was_full else REPLY_TOKENS,
    )
    if not (replies := spending.complete(context, [prompt])):
        return state.stopped("incomplete", ran_out(context.budget.max_tokens, "tokens"))
    if spending.can_wait(context, reply := replies[0]):
        spending.postpone(context)
    match reply:
        case Completion():
            return _read_reply(context, reply)
        case Lost():
            return _bad_reply(context, f"{reply} Raise SAC_MODEL_TIMEOUT if it needs longer.")
        case ContextFull() if transcript.make_room():
            return AskingModel()
        case ContextFull():
            return state.stopped("incomplete", str(reply))
    return state.stopped("failed", str(reply))


def _read_reply(context: Context, completion: Completion) -> Phase:
    transcript, reply = context.state.transcript, completion.said
    if completion.ending == "refused":
        why = shorten(" ".join(reply.text.split()), 300) or "its provider's filter stopped it"
        return context.state.stopped("failed", f"The model refused: {why}")
    if completion.ending == "cut" or not (reply.calls or reply.text.strip()):
        problem = "was cut at the length limit" if completion.ending == "cut" else "was empty"
        transcript.turns += [
            ModelTurn(shorten(reply.text.strip(), FOLDED_CHARACTERS) or "…"),
            UserTurn(f"Your reply {problem}, so nothing ran. Go on, briefly."),
        ]
        return _bad_reply(context, f"Its reply {problem}.")
    if completion.input_tokens and completion.output_tokens:
        reply.context = completion.input_tokens + completion.output_tokens
    transcript.add_reply(reply)
    return UsingTool() if reply.calls else Answering(reply.text.strip())


def _bad_reply(context: Context, problem: str) -> Phase:
    transcript = context.state.transcript
    transcript.bad_replies += 1
    if transcript.bad_replies <= BAD_REPLIES:
        return _next_turn(context)
    error = f"The model failed {transcript.bad_replies} times in a row. {problem}"
    return Ending("failed", error, interrupted=_next_turn(context))


def _next_turn(context: Context) -> UsingTool | AskingModel:
    """A reply may hold several tool calls. The model is asked again once all are answered."""
    return UsingTool() if context.state.transcript.unanswered else AskingModel()


def use_tool(context: Context, strategy: Strategy) -> Phase:
    transcript, steps = context.state.transcript, context.run.steps
    try:
        action = strategy.parse(transcript.unanswered[0])
    except Invalid as error:
        transcript.answer_call(str(error))
        return _bad_reply(context, str(error))
    transcript.bad_replies = 0
    if len(steps) >= (context.budget.max_steps or 0):
        return context.state.stopped("incomplete", ran_out(context.budget.max_steps, "steps"))
    match action(context):
        case Program(code):
            steps.append(Step(code=code))
            return RunningStep()
        case FinalAnswer(text):
            verdict = _judge_answer(context, text)
            transcript.answer_call(verdict if isinstance(verdict, str) else "Done.")
            return verdict if isinstance(verdict, Ending) else _next_turn(context)
        case output:
            transcript.answer_call(output)
            return _next_turn(context)


def run_step(context: Context) -> Phase:
    run, variables = context.run, context.state.variables
    dump = context.claim.load(variables, bytes) if variables else None
    job = Start(run.steps[-1].code, dump, run.request.params)
    return _after_program(context, _execute(context, job))


def serve_call(context: Context, waiting: Waiting) -> Phase:
    """Have the module of `sac_agent.calls` do what the program paused for, or fan out."""
    _, paused = outcomes.paused_in(context.claim, waiting)
    served = calls.module_for(paused).serve(context, waiting, paused.arguments)
    if isinstance(served, calls.Branches):
        return fanout.divide(context.claim, waiting, served)
    context.check()
    return resume_step(context, waiting, served)


def resume_step(context: Context, phase: Waiting | Merged, served: calls.Served) -> Phase:
    """Give the paused program its call's result. The step's outcome spans all its pauses."""
    before, paused = outcomes.paused_in(context.claim, phase)
    before.output = lines(before.output, served.output)
    before.retrieved |= served.retrieved
    before.read += served.read
    outcomes.fall_short(before, *served.shortfalls)
    before.succeeded += served.succeeded
    if served.error:
        before.shortfalls.append(limit_met(paused.function, served.error))
    if context.run.request.keep_result and not context.in_branch:
        context.run.result = context.claim.keep(served.value)
    after = _execute(context, Resume(paused.dump, served.value, served.error))
    return _after_program(context, outcomes.joined([before, after]))


def _execute(context: Context, job: Start | Resume) -> Outcome:
    """Invoke the sandbox. Raises if a cancel or the clock, not the program, ended it."""
    outcome = context.sandbox.run(context.setting(), job, context.is_stopped)
    if isinstance(outcome.end, RolledBack) and context.is_cut_short():
        if stopped := reason_to_stop(context.root):
            stopped.cut_short = outcome
        raise stopped or OutOfTime
    context.run.usage.index_calls += outcome.index_calls
    return outcome


def _after_program(context: Context, outcome: Outcome) -> Phase:
    """Pause the step, or commit it or roll it back, and tell the model how it went."""
    if context.state.items:  # an item of `parallel` or `map_docs` has been resumed: it has no step
        record_items = map_docs.record_items if context.in_map_docs else parallel.record_items
        return record_items(context, [outcome])
    claim, run, step = context.claim, context.run, context.run.steps[-1]
    step.output = outcome.output
    if not isinstance(outcome.end, Paused):
        rewinding.mark(claim)
    match outcome.end:
        case Paused():
            return Waiting(claim.keep(outcome, INLINE_PAUSE_BYTES))
        case RolledBack(error):
            step.state, step.error = "rolled_back", error
        case Finished(dump, error):
            step.state, step.error = "committed", error
            if dump is not None:
                claim.discard(context.state.variables)
                context.state.variables = claim.keep(dump)
    record.commit(claim, outcome)  # the step's rows go into the ledger here
    if run.request.code is None:
        return _report_step(context, step, outcome)
    # The program was given, not written by the model, so its one step is the whole run.
    if step.error:
        return Ending("failed", step.error)
    if outcome.answer is None or outcome.rejected:
        return _ending(run)
    problem = _take_answer(context, outcome.answer)
    # A given program may cite any URL, unless it follows up a conversation with the model.
    return _ending(run, problem if context.state.transcript.turns else None)


def _report_step(context: Context, step: Step, outcome: Outcome) -> Phase:
    """Answer the model's tool call. The program's `finish()` counts only if nothing is amiss."""
    transcript, verdict = context.state.transcript, None
    if outcome.answer is not None:
        doubts = step.error or outcome.rejected or outcome.shortfalls or transcript.unanswered[1:]
        put_off = "finish() was put off, so that you see this."
        verdict = put_off if doubts else _judge_answer(context, outcome.answer)
    if step.state == "rolled_back":
        rows = "This step's variables and rows were dropped."
    else:
        rows = f"Rows in all: {context.run.row_count}" if outcome.emissions else ""
    remark = verdict if isinstance(verdict, str) else None
    advice = record.advice(context.run.shortfalls)
    transcript.answer_call(lines(step.output, step.error, rows, advice, remark) or "(no output)")
    return verdict if isinstance(verdict, Ending) else _next_turn(context)


def check_answer(context: Context, answer: str) -> Phase:
    verdict = _judge_answer(context, answer)
    if isinstance(verdict, Ending):
        return verdict
    context.state.transcript.turns.append(UserTurn(verdict))
    return AskingModel()


def _judge_answer(context: Context, answer: str) -> Ending | str:
    """The run's end with the model's answer or, the first time only, an objection to it."""
    is_first = context.run.answer is None
    problem = _take_answer(context, answer)
    if problem and is_first:
        return f"{problem} {answers.ADVICE}"
    return _ending(context.run, problem)


def _take_answer(context: Context, answer: str) -> str | None:
    """Put the answer and its citations in the run, and return what is wrong with it."""
    run = context.run
    checked = answers.check(context.claim, context.root, context.sandbox, answer)
    run.answer, run.citations, problem = checked
    return problem


def _ending(run: Run, problem_with_answer: str | None = None) -> Ending:
    """The end of a run that did not stop short. Its status follows from its shortfalls."""
    if run.answer is not None and (caveat := reading.caveat(run.coverage)):
        run.answer += f"\n\n{caveat}"
    if problem_with_answer:
        run.shortfalls.append(Shortfall("answer", problem_with_answer))
    return Ending("incomplete" if run.shortfalls else "completed", record.describe(run.shortfalls))
