"""Anthropic's Messages API, with prompt caching."""

from typing import Any

import msgspec
from msgspec import Struct

from sac_agent.models.adapter import NO_REASONING, NO_SCHEMA, Adapter, Taken
from sac_agent.models.conversation import ModelTurn, ToolCall, ToolResult, Turn, UserTurn, by_role
from sac_agent.models.port import Completion, Ending, Lost, Prompt
from sac_agent.models.strict_schema import strict_schema

CACHED = {"cache_control": {"type": "ephemeral"}}
ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "refusal": "refused",
}


class _Usage(Struct):
    input_tokens: int = 0  # only those that neither came from the cache nor went into it
    output_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None


class _Why(Struct):
    explanation: str | None = None


class _Response(Struct):
    content: list[dict[str, Any]]
    stop_reason: str | None = None
    stop_details: _Why | None = None
    usage: _Usage | None = None


class MessagesModel(Adapter):
    API = "messages"
    FALLBACKS = (NO_SCHEMA, NO_REASONING)

    def send(self, prompt: Prompt, seconds: float, taken: Taken) -> Completion:
        messages = by_role(prompt.turns, _blocks)
        if prompt.tools:  # the conversation will go on; a document that is read once will not
            messages[-1]["content"][-1] |= CACHED
        schema = prompt.schema and NO_SCHEMA not in taken and strict_schema(prompt.schema)
        output = {
            "format": schema and {"type": "json_schema", "schema": schema},
            "effort": self.settings.effort,
        }
        tools = [
            {"name": t.name, "description": t.description, "input_schema": t.parameters}
            for t in prompt.tools
        ]
        body = {
            "system": [{"type": "text", "text": prompt.system} | CACHED],
            "messages": messages,
            "tools": tools or None,
            "output_config": {name: value for name, value in output.items() if value} or None,
            "max_tokens": prompt.max_output,
        }
        response = self.server.post("/messages", body, _Response, seconds)
        if response.stop_reason == "schema_enforcement_failed":
            raise Lost(f"The model at {self.address} could not keep to the schema.")
        return _completion(response)


def _blocks(turn: Turn) -> list[dict[str, Any]]:
    match turn:
        case UserTurn(text):
            return [{"type": "text", "text": text if text.strip() else "(empty)"}]
        case ToolResult(call, text):
            return [{"type": "tool_result", "tool_use_id": call, "content": text}]
    calls = [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": msgspec.json.decode(c.arguments)}
        for c in turn.calls
    ]
    blocks = turn.items or [{"type": "text", "text": turn.text}, *calls]
    return [block for block in blocks if block.get("text", "no text").strip()]


def _completion(response: _Response) -> Completion:
    blocks, usage = response.content, response.usage or _Usage()
    text = "".join(block.get("text", "") for block in blocks)
    calls = [
        ToolCall(b.get("id", ""), b.get("name", ""), msgspec.json.encode(b.get("input")).decode())
        for b in blocks
        if b.get("type") == "tool_use"
    ]
    why = response.stop_details and response.stop_details.explanation
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    return Completion(
        said=ModelTurn(why or text, calls, blocks),
        ending=ENDINGS.get(response.stop_reason, "done"),
        input_tokens=usage.input_tokens + cached,
        output_tokens=usage.output_tokens,
    )
