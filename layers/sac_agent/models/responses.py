"""The Responses API, stateless: nothing is stored, and reasoning items are passed back."""

from typing import Any

import msgspec
from msgspec import Struct

from sac_agent.models.adapter import NO_REASONING, NO_SCHEMA, Adapter, Fallback, Taken
from sac_agent.models.conversation import ModelTurn, ToolCall, ToolResult, Turn, UserTurn
from sac_agent.models.port import Completion, Ending, Prompt

# A model that does not reason may refuse to be asked for its reasoning.
NO_INCLUDE = Fallback(
    r"encrypted content is not supported|reasoning\.encrypted_content|\binclude\b"
)


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None


class _Why(Struct):
    reason: str | None = None


class _Response(Struct):
    output: list[dict[str, Any]]
    status: str | None = None
    incomplete_details: _Why | None = None
    usage: _Usage | None = None


class ResponsesModel(Adapter):
    API = "responses"
    FALLBACKS = (NO_INCLUDE, NO_SCHEMA, NO_REASONING)

    def wrote(self, turn: ModelTurn, taken: Taken) -> bool:
        # Runs of format 1 name no origin, and kept the items of this API alone.
        return not turn.origin or super().wrote(turn, taken)

    def send(self, prompt: Prompt, seconds: float, taken: Taken) -> Completion:
        # Strict mode, the default here, would make every optional property required.
        shape = {"type": "json_schema", "name": "data", "schema": prompt.schema, "strict": False}
        tools = [
            {"type": "function", "strict": False, **msgspec.to_builtins(t)} for t in prompt.tools
        ]
        effort = self.settings.effort
        body = {
            "instructions": prompt.system,
            "input": [item for turn in prompt.turns for item in _wire(turn)],
            "tools": tools or None,
            "text": {"format": shape} if prompt.schema and NO_SCHEMA not in taken else None,
            "reasoning": effort and {"effort": effort},
            "include": None if NO_INCLUDE in taken else ["reasoning.encrypted_content"],
            "max_output_tokens": prompt.max_output,
            "store": False,
        }
        return _reply(self.server.post("/responses", body, _Response, seconds), prompt.max_output)


def _wire(turn: Turn) -> list[dict[str, Any]]:
    match turn:
        case UserTurn(text):
            return [{"role": "user", "content": text}]
        case ToolResult(call, text):
            return [{"type": "function_call_output", "call_id": call, "output": text}]
        case ModelTurn(items=[_, *_] as items):
            return items
        case _:
            said = [{"role": "assistant", "content": turn.text}] if turn.text else []
            return said + [
                {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
                for c in turn.calls
            ]


def _reply(response: _Response, cap: int) -> Completion:
    items, usage = response.output, response.usage or _Usage()
    parts = [
        p for item in items if item.get("type") == "message" for p in item.get("content") or []
    ]
    calls = [
        ToolCall(item.get("call_id") or "", item.get("name") or "", item.get("arguments") or "")
        for item in items
        if item.get("type") == "function_call"
    ]
    reason = response.incomplete_details and response.incomplete_details.reason
    # llama.cpp calls a reply completed even when the cap cut it.
    cut = response.status == "incomplete" or (usage.output_tokens or 0) >= cap
    ending: Ending = "cut" if cut else "done"
    if reason == "content_filter" or any(part.get("refusal") for part in parts):
        ending = "refused"
    text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
    return Completion(
        said=ModelTurn(text, calls, items),
        ending=ending,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
    )
