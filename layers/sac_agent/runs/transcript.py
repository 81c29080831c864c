"""A run's conversation with the model, kept in a shape that every server accepts."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sac_agent.models.conversation import ModelTurn, ToolCall, ToolResult, Turn
from sac_sdk.text import shorten

FOLDED_CHARACTERS = 400


class Transcript(Struct, kw_only=True):
    turns: list[Turn] = []
    unanswered: list[ToolCall] = []  # as the model wrote them
    unseen: list[str] = []  # programs that the user has run since the last turn, with their results
    bad_replies: int = 0  # in a row: lost, cut, empty or malformed
    context_was_full: bool = False

    def add_reply(self, reply: ModelTurn) -> None:
        calls = _well_formed(reply.calls, len(self.turns))
        self.turns.append(reply if calls == reply.calls else replace(reply, calls=calls, items=[]))
        pairs = zip(reply.calls, calls, strict=True)
        self.unanswered = [replace(written, id=mended.id) for written, mended in pairs]

    def answer_call(self, text: str) -> None:
        self.turns.append(ToolResult(self.unanswered.pop(0).id, text))

    def shown_to_model(self) -> str:
        return "\n".join(turn.text for turn in self.turns if not isinstance(turn, ModelTurn))

    def make_room(self) -> bool:
        """Shorten the older outputs or, failing that, the latest. False if none was left."""
        results = (turn for turn in self.turns if isinstance(turn, ToolResult))
        outputs = [result for result in results if len(result.text) > FOLDED_CHARACTERS]
        for output in outputs[:-1] or outputs:
            output.text = shorten(output.text, max(FOLDED_CHARACTERS, len(output.text) // 4))
        for turn in self.turns:
            if isinstance(turn, ModelTurn):
                turn.items, turn.context = [], 0
        was_full, self.context_was_full = self.context_was_full, True
        return bool(outputs) or not was_full


def _well_formed(calls: list[ToolCall], turn: int) -> list[ToolCall]:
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
