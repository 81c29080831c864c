"""Chat Completions, which most servers other than OpenAI's speak."""

import uuid
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sac_agent.models import ollama
from sac_agent.models.adapter import NO_REASONING, NO_SCHEMA, Adapter, Fallback, Taken
from sac_agent.models.conversation import ModelTurn, ToolCall, ToolResult, Turn, UserTurn
from sac_agent.models.port import Completion, Prompt
from sac_agent.models.responses import ResponsesModel
from sac_agent.models.settings import ModelSettings
from sac_agent.models.strict_schema import strict_schema

# OpenAI's current models, on Azure or behind a gateway, reason and call tools only there.
RESPONSES = Fallback(r"v1/responses|responses api|chatCompletion operation does not work")
# Some servers ignore the newer name, which would lift the cap. OpenAI refuses the older.
NEWER_CAP = Fallback(r"max_completion_tokens")
STRICT_SCHEMA = Fallback(r"json_schema\.strict")
# Gemini wants a signature on each call. Google documents this one for a call that has none.
UNSIGNED_CALLS = Fallback(r"missing a .?thought.signature", "call")
NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
# Where servers put the reasoning that they want back: Gemini, OpenRouter, DeepSeek and LiteLLM.
PASSED_BACK = ("extra_content", "reasoning_details", "reasoning_content", "thinking_blocks")


class _Function(Struct):
    name: str = ""
    arguments: str | dict[str, Any] | None = None


class _ToolCall(Struct):
    function: _Function
    id: str | None = None
    extra_content: Any = None


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None
    extra_content: Any = None
    reasoning_details: Any = None
    reasoning_content: Any = None
    thinking_blocks: Any = None


class _Choice(Struct):
    message: _Message = msgspec.field(default_factory=_Message)
    finish_reason: str | None = None
    error: Any = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Response(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None
    system_fingerprint: str | None = None


class ChatModel(Adapter):
    API = "chat"
    FALLBACKS = (RESPONSES, NEWER_CAP, STRICT_SCHEMA, UNSIGNED_CALLS, NO_SCHEMA, NO_REASONING)

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._responses = ResponsesModel(settings)

    def wrote(self, turn: ModelTurn, taken: Taken) -> bool:
        return self._is_sent_on(taken) or super().wrote(turn, taken)

    def _is_sent_on(self, taken: Taken) -> bool:
        return RESPONSES in taken and self.settings.api is None

    def send(self, prompt: Prompt, seconds: float, taken: Taken) -> Completion:
        if self._is_sent_on(taken):
            return self._responses.complete(prompt, seconds)
        is_newer = NEWER_CAP in taken or not self.settings.base_url
        turns = [_wire(turn, taken) for turn in prompt.turns]
        tools = [{"type": "function", "function": msgspec.to_builtins(t)} for t in prompt.tools]
        body = {
            "messages": [{"role": "system", "content": prompt.system}, *turns],
            "tools": tools or None,
            "response_format": _format(prompt, taken),
            "reasoning_effort": self.settings.effort,
            "max_completion_tokens" if is_newer else "max_tokens": prompt.max_output,
        }
        response = self.server.post("/chat/completions", body, _Response, seconds)
        choice = response.choices[0]
        if choice.error or choice.finish_reason == "error":
            raise self.server.failure_inside(choice.error)
        completion = _completion(choice, response.usage or _Usage())
        if response.system_fingerprint == ollama.FINGERPRINT:
            ollama.check_context(self.settings, prompt, completion)
        return completion


def _format(prompt: Prompt, taken: Taken) -> dict[str, Any] | None:
    if not prompt.schema or NO_SCHEMA in taken:
        return None
    if STRICT_SCHEMA not in taken:
        return {"type": "json_schema", "json_schema": {"name": "data", "schema": prompt.schema}}
    shape = {"name": "data", "schema": strict_schema(prompt.schema), "strict": True}
    return {"type": "json_schema", "json_schema": shape} if shape["schema"] else None


def _wire(turn: Turn, taken: Taken) -> dict[str, Any]:
    match turn:
        case UserTurn(text):
            return {"role": "user", "content": text}
        case ToolResult(call, text):
            return {"role": "tool", "tool_call_id": call, "content": text}
    # The items are what came with the message, then what came with each of its calls.
    unsigned = {"extra_content": NO_SIGNATURE} if UNSIGNED_CALLS in taken else {}
    with_message, *with_calls = turn.items or [{}, *[unsigned] * len(turn.calls)]
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        | extra
        for c, extra in zip(turn.calls, with_calls, strict=True)
    ]
    said = {"content": turn.text or None, "tool_calls": calls} if calls else {"content": turn.text}
    return {"role": "assistant", **said, **with_message}


def _completion(choice: _Choice, usage: _Usage) -> Completion:
    message, calls = choice.message, choice.message.tool_calls or []
    content = message.refusal or message.content or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    items = [
        {name: value for name in PASSED_BACK if (value := getattr(part, name, None))}
        for part in (message, *calls)
    ]
    finish = choice.finish_reason or ""
    refused = message.refusal or finish.startswith(("content_filter", "refusal"))
    # Gemini counts its thinking only in the total.
    unlisted = (usage.total_tokens or 0) - usage.prompt_tokens if usage.prompt_tokens else 0
    return Completion(
        said=ModelTurn(text, [_call(call) for call in calls], items if any(items) else []),
        ending="refused" if refused else "cut" if finish == "length" else "done",
        input_tokens=usage.prompt_tokens,
        output_tokens=max(usage.completion_tokens or 0, unlisted) or None,
    )


def _call(call: _ToolCall) -> ToolCall:
    arguments = call.function.arguments
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return ToolCall(call.id or f"call_{uuid.uuid4().hex[:12]}", call.function.name, text)
