"""Chat Completions, which most servers other than OpenAI's speak."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sac_agent.models.conversation import ModelTurn, ToolCall, ToolResult, Turn, UserTurn
from sac_agent.models.port import Completion, ModelError, Prompt
from sac_agent.models.server import Server
from sac_agent.models.settings import ModelSettings


class _Function(Struct):
    name: str = ""
    arguments: str | dict[str, Any] | None = None


class _ToolCall(Struct):
    function: _Function
    id: str | None = None


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class ChatModel:
    def __init__(self, settings: ModelSettings) -> None:
        self.name, self.timeout = settings.name, settings.timeout
        self._server = Server(settings)
        # Some servers ignore the newer name, which would lift the cap. OpenAI refuses the older.
        self._cap = "max_tokens" if settings.base_url else "max_completion_tokens"

    def complete(self, prompt: Prompt, seconds: float) -> Completion:
        cap = self._cap
        schema = {"type": "json_schema", "json_schema": {"name": "data", "schema": prompt.schema}}
        tools = [{"type": "function", "function": msgspec.to_builtins(t)} for t in prompt.tools]
        body = {
            "messages": [{"role": "system", "content": prompt.system}, *map(_wire, prompt.turns)],
            "tools": tools or None,
            "response_format": prompt.schema and schema,
            "reasoning_effort": self._server.settings.effort,
            cap: prompt.max_output,
        }
        try:
            return _reply(self._server.post("/chat/completions", body, _Completion, seconds))
        except ModelError as error:
            asks_for_newer = type(error) is ModelError and "max_completion_tokens" in str(error)
            if cap != "max_tokens" or not asks_for_newer:
                raise
        self._cap = "max_completion_tokens"
        return self.complete(prompt, seconds)


def _wire(turn: Turn) -> dict[str, Any]:
    match turn:
        case UserTurn(text):
            return {"role": "user", "content": text}
        case ToolResult(call, text):
            return {"role": "tool", "tool_call_id": call, "content": text}
        case ModelTurn(text, []):
            return {"role": "assistant", "content": text}
        case _:
            calls = [
                {
                    "id": c.id,
                    "type": "function",
                    "function": {"name": c.name, "arguments": c.arguments},
                }
                for c in turn.calls
            ]
            return {"role": "assistant", "content": turn.text or None, "tool_calls": calls}


def _reply(completion: _Completion) -> Completion:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    message = choice.message
    content = message.refusal or message.content or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    refused = message.refusal or choice.finish_reason in ("content_filter", "refusal")
    return Completion(
        said=ModelTurn(text, [_call(call) for call in message.tool_calls or []]),
        ending="refused" if refused else "cut" if choice.finish_reason == "length" else "done",
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
    )


def _call(call: _ToolCall) -> ToolCall:
    arguments = call.function.arguments
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return ToolCall(call.id or "", call.function.name, text)
