"""The model's turn: one call, and what to make of its reply."""

import msgspec
from msgspec.structs import replace

from sac_agent import spending
from sac_agent.context import Work
from sac_agent.limits import REPLY_TOKENS, STUMBLES
from sac_agent.models.conversation import Call, Replied, Result, Said
from sac_agent.models.port import ContextFull, Lost, Prompt, Reply
from sac_agent.run import Run, Verdict
from sac_agent.runs.budget import ran_out
from sac_agent.strategies import Strategy
from sac_sdk.text import shorten

CRAMPED_REPLY_TOKENS = 2_000
FOLDED_CHARACTERS = 400


def think(work: Work, strategy: Strategy) -> None:
    run = work.run
    most = CRAMPED_REPLY_TOKENS if run.cramped else REPLY_TOKENS
    prompt = Prompt(
        system=strategy.system(), turns=run.turns, tools=strategy.tools, max_output=most
    )
    match spending.complete(work, [prompt]):
        case []:
            run.verdict = Verdict("incomplete", ran_out(run.request.budget.max_tokens, "tokens"))
        case [Reply() as reply]:
            _hear(work, reply)
        case [error] if spending.can_wait(work, error):
            spending.postpone(work)
        case [Lost() as error]:
            stumble(run, f"{error} Raise SAC_MODEL_TIMEOUT if it needs longer.")
        case [ContextFull() as error]:
            if not _fold(run):
                run.verdict = Verdict("incomplete", str(error))
        case [error]:
            run.verdict = Verdict("failed", str(error))


def stumble(run: Run, problem: str) -> None:
    run.stumbles += 1
    if run.stumbles > STUMBLES:
        run.verdict = Verdict(
            "failed", f"The model failed {run.stumbles} times in a row. {problem}"
        )


def _hear(work: Work, reply: Reply) -> None:
    run, said = work.run, reply.said
    if reply.ending == "refused":
        why = shorten(" ".join(said.text.split()), 300) or "its provider's filter stopped it"
        run.verdict = Verdict("failed", f"The model refused: {why}")
    elif reply.ending == "cut" or not (said.calls or said.text.strip()):
        problem = "was cut at the length limit" if reply.ending == "cut" else "was empty"
        run.turns += [
            Replied(shorten(said.text.strip(), FOLDED_CHARACTERS) or "…"),
            Said(f"Your reply {problem}, so nothing ran. Go on, briefly."),
        ]
        stumble(run, f"Its reply {problem}.")
    else:
        if reply.input_tokens and reply.output_tokens:
            said.context = reply.input_tokens + reply.output_tokens
        calls = _well_formed(said.calls, len(run.turns))
        run.turns.append(said if calls == said.calls else replace(said, calls=calls, items=[]))
        run.calls = [replace(c, id=good.id) for c, good in zip(said.calls, calls, strict=True)]


def _well_formed(calls: list[Call], turn: int) -> list[Call]:
    """Servers refuse a history with missing or repeated ids, or arguments that are not JSON."""
    distinct = len({call.id for call in calls if call.id}) == len(calls)
    mended = []
    for place, call in enumerate(calls):
        try:
            msgspec.json.decode(call.arguments, type=dict)
        except (msgspec.DecodeError, RecursionError):
            call = replace(call, arguments="{}")
        mended.append(call if distinct else replace(call, id=f"call_{turn}_{place}"))
    return mended


def _fold(run: Run) -> bool:
    """Make room: shorten the older outputs or, failing that, the latest. False if none was left."""
    outputs = [t for t in run.turns if isinstance(t, Result) and len(t.text) > FOLDED_CHARACTERS]
    for output in outputs[:-1] or outputs:
        output.text = shorten(output.text, max(FOLDED_CHARACTERS, len(output.text) // 4))
    for turn in run.turns:
        if isinstance(turn, Replied):
            turn.items, turn.context = [], 0
    was_cramped, run.cramped = run.cramped, True
    return bool(outputs) or not was_cramped
