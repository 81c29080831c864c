"""Bedrock's Converse API, for Claude, Nova and the other models that it serves."""

from base64 import b64decode
from typing import Any

import msgspec
from msgspec import Struct

from sac_agent.models.adapter import NO_REASONING, Adapter, Fallback, Taken
from sac_agent.models.conversation import ModelTurn, ToolCall, ToolResult, Turn, UserTurn, by_role
from sac_agent.models.port import Completion, Ending, Lost, Prompt, Tool
from sac_agent.models.strict_schema import strict_schema

LOWER_CAP = Fallback(r"exceeds the model limit of (\d+)")
# Nova takes no cache point after a tool's result, and many models take none at all.
CACHE_SYSTEM_ONLY = Fallback(r"/messages/.*cachePoint")
NO_CACHE = Fallback(r"cachePoint|prompt caching")
# Nova has no response format, and the newest Claude cannot be made to call a tool.
SCHEMA_AS_TOOL = Fallback(r"output_?config|textFormat|schema|grammar", "schema")
SCHEMA_AS_TEXT = Fallback(r"tool_?choice|toolConfig|tool use|schema", "schema")

CACHE_POINT = {"cachePoint": {"type": "default"}}
ANSWER_TOOL = "answer"
ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "guardrail_intervened": "refused",
    "content_filtered": "refused",
    "refusal": "refused",
}


class _Usage(Struct, rename="camel"):
    input_tokens: int = 0  # only those that neither came from the cache nor went into it
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_write_input_tokens: int = 0


class _Message(Struct):
    content: list[dict[str, Any]]


class _Output(Struct):
    message: _Message


class _Response(Struct, rename="camel"):
    output: _Output
    stop_reason: str
    usage: _Usage = msgspec.field(default_factory=_Usage)


class ConverseModel(Adapter):
    API = "converse"
    FALLBACKS = (
        LOWER_CAP,
        CACHE_SYSTEM_ONLY,
        NO_CACHE,
        SCHEMA_AS_TOOL,
        SCHEMA_AS_TEXT,
        NO_REASONING,
    )

    def send(self, prompt: Prompt, seconds: float, taken: Taken) -> Completion:
        messages = by_role(prompt.turns, _blocks)
        cache = [] if NO_CACHE in taken else [CACHE_POINT]
        if prompt.tools and CACHE_SYSTEM_ONLY not in taken:
            messages[-1]["content"] += cache
        cap = int(taken[LOWER_CAP][1]) if LOWER_CAP in taken else prompt.max_output
        body: dict[str, Any] = {
            "system": [{"text": prompt.system}, *cache],
            "messages": messages,
            "toolConfig": prompt.tools and {"tools": [_spec(tool) for tool in prompt.tools]},
            "inferenceConfig": {"maxTokens": min(cap, prompt.max_output)},
            "outputConfig": {"effort": self.settings.effort} if self.settings.effort else {},
        }
        if prompt.schema and SCHEMA_AS_TEXT not in taken:
            if SCHEMA_AS_TOOL not in taken and (schema := strict_schema(prompt.schema)):
                shape = {"name": "data", "schema": msgspec.json.encode(schema).decode()}
                text_format = {"type": "json_schema", "structure": {"jsonSchema": shape}}
                body["outputConfig"]["textFormat"] = text_format
            else:
                tool = _spec(Tool(ANSWER_TOOL, "Give the reply.", prompt.schema))
                body["toolConfig"] = {
                    "tools": [tool],
                    "toolChoice": {"tool": {"name": ANSWER_TOOL}},
                }
        response = self.server.converse(body, _Response, seconds)
        if response.stop_reason.startswith("malformed"):
            raise Lost(f"The model at {self.address} ended with {response.stop_reason}.")
        completion = _completion(response)
        if prompt.schema and completion.said.calls:
            completion.said = ModelTurn(completion.said.calls[0].arguments)
        return completion


def _spec(tool: Tool) -> dict[str, Any]:
    schema = {"json": tool.parameters}
    return {"toolSpec": {"name": tool.name, "description": tool.description, "inputSchema": schema}}


def _blocks(turn: Turn) -> list[dict[str, Any]]:
    said = {"text": turn.text if turn.text.strip() else "(empty)"}
    match turn:
        case UserTurn():
            return [said]
        case ToolResult(call):
            return [{"toolResult": {"toolUseId": call, "content": [said]}}]
    calls = [
        {"toolUse": {"toolUseId": c.id, "name": c.name, "input": msgspec.json.decode(c.arguments)}}
        for c in turn.calls
    ]
    blocks = [_with_bytes(item) for item in turn.items] or [{"text": turn.text}, *calls]
    return [block for block in blocks if block.get("text", "no text").strip()]


def _with_bytes(item: dict[str, Any]) -> dict[str, Any]:
    """A run is stored as JSON, in which redacted reasoning is base64."""
    match item:
        case {"reasoningContent": {"redactedContent": text}}:
            return {"reasoningContent": {"redactedContent": b64decode(text)}}
    return item


def _completion(response: _Response) -> Completion:
    usage = response.usage
    # boto3 gives this name to a kind of block that is newer than itself, and cannot send one.
    blocks = [b for b in response.output.message.content if "SDK_UNKNOWN_MEMBER" not in b]
    calls = [
        ToolCall(use["toolUseId"], use["name"], msgspec.json.encode(use.get("input")).decode())
        for block in blocks
        if (use := block.get("toolUse"))
    ]
    text = "".join(block.get("text", "") for block in blocks)
    cached = usage.cache_read_input_tokens + usage.cache_write_input_tokens
    return Completion(
        said=ModelTurn(text, calls, msgspec.to_builtins(blocks)),
        ending=ENDINGS.get(response.stop_reason, "done"),
        input_tokens=usage.input_tokens + cached,
        output_tokens=usage.output_tokens,
    )
