"""Ollama answers a prompt that is too long for its context from a part of it, and says nothing."""

import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from sac_agent.models.port import Completion, ContextFull, Prompt, input_estimate
from sac_agent.models.settings import ModelSettings

FINGERPRINT = "fp_ollama"
ENOUGH_TOKENS = 32_768
RAISE_IT = (
    f"Start Ollama with OLLAMA_CONTEXT_LENGTH={ENOUGH_TOKENS} or more, "
    "or set the context length in its app."
)
_WORD = re.compile(r"[^\W_]+")


class _Loaded(Struct):
    name: str
    context_length: int = 0


class _Running(Struct):
    models: list[_Loaded]


def check_context(settings: ModelSettings, prompt: Prompt, completion: Completion) -> None:
    """Raise if the model may not have seen the whole prompt."""
    window = completion.context_window = _context_length(settings)
    if window and (needed := input_estimate(prompt)) > window:
        raise ContextFull(
            f'Ollama gives "{settings.name}" a context of {window:,} tokens, and cuts a longer '
            f"prompt in silence. This one may need {needed:,}. {RAISE_IT}"
        )
    # A proxy may hide the context's length. A word still takes at least one token.
    texts = (prompt.system, *(turn.text for turn in prompt.turns))
    words = sum(len(_WORD.findall(text)) for text in texts)
    if not window and (read := completion.input_tokens) and read < words:
        raise ContextFull(f"Ollama read {read:,} tokens of a prompt of {words:,} words. {RAISE_IT}")


def _context_length(settings: ModelSettings) -> int | None:
    """Asked after every reply: the model is then loaded, and the user may have raised it."""
    import httpx2

    url = (settings.base_url or "").rstrip("/").removesuffix("/v1") + "/api/ps"
    key = {"Authorization": f"Bearer {settings.api_key}"} if settings.api_key else {}
    names = (settings.name.lower(), f"{settings.name.lower()}:latest")
    with suppress(httpx2.HTTPError, msgspec.DecodeError):
        reply = httpx2.get(url, headers=key, timeout=5)
        for model in msgspec.json.decode(reply.content, type=_Running).models:
            if model.name.lower() in names:
                return model.context_length
    return None
