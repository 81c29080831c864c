"""One request to a model server, with its failures sorted by what to do about them."""

import re
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from sac_agent.models.port import Busy, ContextFull, Lost, ModelError
from sac_agent.models.settings import ModelSettings
from sac_sdk.text import clip

# `openai` takes a second to import, and a saved program never needs it.
if TYPE_CHECKING:
    import openai

T = TypeVar("T")
OPENAI_URL = "https://api.openai.com/v1"  # the client would take an empty OPENAI_BASE_URL as it is
# Servers agree on no code for this, so it is told by their words.
CONTEXT_FULL = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|too many (input )?tokens", re.I
)


class Server:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings

    @cached_property
    def client(self) -> "openai.OpenAI":
        import openai

        settings = self.settings
        if settings.provider == "bedrock":
            from openai.providers import bedrock

            provider = bedrock(endpoint="runtime", base_url=settings.base_url)
            return openai.OpenAI(provider=provider, max_retries=0)
        # The client's own retries would spend tokens that no budget has counted.
        key, url = settings.api_key or "none", settings.base_url or OPENAI_URL
        return openai.OpenAI(api_key=key, base_url=url, max_retries=0)

    def post(self, path: str, body: dict[str, Any], kind: type[T], seconds: float) -> T:
        import httpx2
        import openai

        body = {"model": self.settings.name} | {k: v for k, v in body.items() if v is not None}
        try:
            response = self.client.post(
                path, body=body, cast_to=httpx2.Response, options={"timeout": seconds}
            )
            return msgspec.json.decode(response.content, type=kind)
        except openai.APIStatusError as error:
            raise self._refusal(error, path) from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise Busy(
                    f"Cannot reach the model at {self._host}. Check OPENAI_BASE_URL."
                ) from None
            if isinstance(error.__cause__, httpx2.UnsupportedProtocol):
                raise ModelError("OPENAI_BASE_URL must start with http:// or https://.") from None
            raise Lost(f"No reply came from the model at {self._host}: {error}") from None
        except (openai.OpenAIError, httpx2.InvalidURL, UnicodeError) as error:
            raise ModelError(f"The model's settings are wrong: {self._one_line(error)}") from None
        except msgspec.DecodeError as error:
            raise Lost(
                f"The reply from {self._host} is not that of {path} ({error}). "
                "Check OPENAI_BASE_URL and SAC_MODEL_API."
            ) from None

    def _refusal(self, error: "openai.APIStatusError", path: str) -> ModelError:
        status = error.status_code
        details = error.body.get("message") if isinstance(error.body, dict) else error.body
        reason = self._one_line(details or error.message)
        if status in (401, 403):
            bedrock = self.settings.provider == "bedrock"
            return ModelError(
                f"The model server at {self._host} refused the key (HTTP {status}). Check "
                f"{'your AWS credentials' if bedrock else 'OPENAI_API_KEY'}, "
                f'and that it may use "{self.settings.name}".'
            )
        if status == 404 or error.code == "model_not_found":
            return ModelError(
                f'The server at {self._host} has no model "{self.settings.name}" on {path}. '
                "Check SAC_MODEL, SAC_MODEL_API and OPENAI_BASE_URL."
            )
        if status == 413 or (status != 429 and CONTEXT_FULL.search(f"{error.code} {reason}")):
            return ContextFull(f"The model's context is full: {reason}")
        message = f"The model server answered HTTP {status}: {reason}"
        if status in (408, 504):
            return Lost(message)
        if (status in (409, 429) or status >= 500) and error.code != "insufficient_quota":
            wait = None
            with suppress(ValueError):
                wait = max(0.0, float(error.response.headers.get("retry-after", "")))
            return Busy(message, wait)
        return ModelError(message)

    @property
    def _host(self) -> str:
        return self.client.base_url.netloc.decode()

    def _one_line(self, reason: object) -> str:
        line = " ".join(str(reason).split())
        if len(key := self.settings.api_key or "") >= 8:
            line = line.replace(key, "[key]")
        return clip(line, 300)
