"""Which model to call, and how."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from sac_sdk.errors import Invalid

Api = Literal["responses", "chat", "messages", "converse"]
Provider = Literal["openai", "anthropic", "bedrock"]

DEFAULT_MODEL = "gpt-6.1-sol"
DEFAULT_CLAUDE = "claude-sonnet-5-5"
NO_KEY = "none"  # neither the SDKs nor a guided deploy take an empty one
ANTHROPIC_URL = "https://api.anthropic.com"
SET_UP = """No model is set up. Set one of these, then ask again:
  OpenAI     export OPENAI_API_KEY=...
  Anthropic  export SAC_MODEL_PROVIDER=anthropic ANTHROPIC_API_KEY=...
  Bedrock    export SAC_MODEL_PROVIDER=bedrock AWS_REGION=us-east-1 SAC_MODEL=...
  Ollama     export OPENAI_BASE_URL=http://localhost:11434/v1 SAC_MODEL=...
Searches and saved programs need no model."""
APIS: dict[Provider, tuple[Api, ...]] = {
    "openai": ("responses", "chat", "messages"),
    "anthropic": ("messages", "chat"),
    "bedrock": ("converse", "responses", "chat"),
}
_WANTED = {
    "api": "responses, chat, messages or converse",
    "provider": "openai, anthropic or bedrock",
    "timeout": "a number of seconds, up to 86400",
}


class Variables(Struct, frozen=True):
    """The variable that each setting is read from, for an error to name."""

    name: str = "SAC_MODEL"
    provider: str = "SAC_MODEL_PROVIDER"
    api: str = "SAC_MODEL_API"
    base_url: str = "SAC_MODEL_URL"
    api_key: str = "SAC_MODEL_KEY"
    effort: str = "SAC_MODEL_EFFORT"
    timeout: str = "SAC_MODEL_TIMEOUT"


PLANNER = Variables()
READER = Variables(
    name="SAC_READER_MODEL",
    provider="SAC_READER_PROVIDER",
    api="SAC_READER_API",
    base_url="SAC_READER_URL",
    api_key="SAC_READER_KEY",
    effort="SAC_READER_EFFORT",
)


class ModelSettings(Struct, kw_only=True, frozen=True):
    name: str = DEFAULT_MODEL
    api: Api | None = None
    provider: Provider = "openai"
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 600
    effort: str | None = None  # of reasoning; the values differ from model to model
    base_url: str | None = None
    api_key: str | None = None
    region: str | None = None
    variables: Variables = PLANNER

    def __repr__(self) -> str:
        return f"ModelSettings(name={self.name!r})"

    @property
    def first_api(self) -> Api:
        """Where `api` is not set, a server may send Chat Completions on to Responses."""
        if self.api:
            return self.api
        if self.provider == "anthropic" or f"{self.base_url}/".startswith(f"{ANTHROPIC_URL}/"):
            return "messages"
        if self.base_url:
            return "chat"
        is_converse = self.provider == "bedrock" and "openai." not in self.name
        return "converse" if is_converse else "responses"

    @classmethod
    def from_environment(cls, environ: Mapping[str, str], variables: Variables = PLANNER) -> Self:
        values = _given(environ, variables)
        if "provider" not in values and _is_claude_at_anthropic(values, environ):
            values["provider"] = "anthropic"
        if values.get("provider") == "anthropic":
            values.setdefault("name", DEFAULT_CLAUDE)
        # A vendor's key goes only to the address that the vendor's own variables give.
        is_bedrock_reader = values.get("provider") == "bedrock" and variables == READER
        if "base_url" not in values and not is_bedrock_reader:
            vendor = "ANTHROPIC" if values.get("provider") == "anthropic" else "OPENAI"
            variables = replace(variables, base_url=f"{vendor}_BASE_URL")
            if "api_key" not in values:
                variables = replace(variables, api_key=f"{vendor}_API_KEY")
            values = _given(environ, variables) | values
        region = environ.get("AWS_REGION") or environ.get("AWS_DEFAULT_REGION")
        settings = msgspec.convert(values, cls, strict=False)
        if settings.api and settings.api not in (apis := APIS[settings.provider]):
            raise Invalid(
                f"{variables.api} is {settings.api!r}, but with {variables.provider}="
                f"{settings.provider} it is one of {', '.join(apis)}."
            )
        return replace(settings, region=region, variables=variables)

    @classmethod
    def for_reader(cls, environ: Mapping[str, str]) -> Self | None:
        """The reader shares the planner's server, unless it is given one of its own."""
        values = _given(environ, READER)
        if "name" not in values:
            return None
        planner = cls.from_environment(environ)
        is_claude = planner.provider == "openai" and _is_claude_at_anthropic(values, environ)
        if is_claude or values.keys() & {"provider", "base_url"}:
            reader = cls.from_environment(environ, READER)
            # A missing key gets the server's refusal, and not the dearer planner in silence.
            return replace(reader, api_key=reader.api_key or NO_KEY)
        own = {name: getattr(READER, name) for name in values}
        shared = {"effort": None} | values | {"timeout": planner.timeout}
        return replace(planner, **shared, variables=replace(planner.variables, **own))


def _given(environ: Mapping[str, str], variables: Variables) -> dict[str, Any]:
    values = {}
    for name, variable in msgspec.structs.asdict(variables).items():
        if value := environ.get(variable, "").strip():
            values[name] = value.lower() if name in ("api", "provider") else value
            try:
                msgspec.convert(values, ModelSettings, strict=False)
            except msgspec.ValidationError:
                raise Invalid(f"{variable} is {value!r}. Set it to {_WANTED[name]}.") from None
    return values


def _is_claude_at_anthropic(values: dict[str, Any], environ: Mapping[str, str]) -> bool:
    """With no address given, OpenAI would be asked for a model that only Anthropic has."""
    addresses = (values.get("base_url"), *map(environ.get, ("SAC_MODEL_URL", "OPENAI_BASE_URL")))
    return values.get("name", "").startswith("claude-") and not any(addresses)
