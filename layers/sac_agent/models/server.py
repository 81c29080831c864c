"""One request to a model server, with its failures sorted by what to do about them."""

import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from sac_agent.models.port import Busy, ContextFull, Lost, ModelError, Rejected
from sac_agent.models.settings import ANTHROPIC_URL, NO_KEY, Api, ModelSettings
from sac_sdk.text import clip

# Each SDK takes about a second to import, and a saved program needs none.
if TYPE_CHECKING:
    import anthropic
    import openai
    from types_boto3_bedrock_runtime import BedrockRuntimeClient

T = TypeVar("T")
OPENAI_URL = "https://api.openai.com/v1"  # the client would take an empty OPENAI_BASE_URL as it is
CONNECT_SECONDS = 10
REASON_CHARACTERS = 500
# Servers agree on no code for this, so it is told by their words.
CONTEXT_FULL = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) is too long|too many (input )?tokens"
    r"|exceeds the maximum number of tokens",
    re.I,
)


class Server:
    """No SDK retries by itself here, since that would spend tokens that no budget has counted."""

    def __init__(self, settings: ModelSettings, api: Api) -> None:
        self.settings, self._api = settings, api
        self._call = threading.local()

    @cached_property
    def address(self) -> str:
        """For messages. It never holds a password, and needs no SDK."""
        settings = self.settings
        if settings.provider == "bedrock" and not settings.base_url:
            return f"Bedrock in {settings.region}" if settings.region else "Bedrock"
        return re.split(r"[/?#]", self._url.split("://", 1)[-1])[0].rpartition("@")[2]

    @property
    def _url(self) -> str:
        is_anthropic = self.settings.provider == "anthropic" or self._api == "messages"
        url = self.settings.base_url or (ANTHROPIC_URL if is_anthropic else OPENAI_URL)
        # OpenAI's SDK wants the version in the address, and Anthropic's does not.
        return url.rstrip("/").removesuffix("/v1") + "/v1" if is_anthropic else url

    @cached_property
    def client(self) -> "openai.OpenAI | anthropic.Anthropic":
        settings, key = self.settings, self.settings.api_key or NO_KEY
        if self._api == "messages":
            import anthropic

            return anthropic.Anthropic(api_key=key, base_url=self._url, max_retries=0)
        import openai

        if settings.provider == "bedrock":
            from openai.providers import bedrock

            where = {"base_url": settings.base_url} if settings.base_url else {}
            provider = bedrock(endpoint="runtime", region=settings.region, **where)  # type: ignore[arg-type]
            return openai.OpenAI(provider=provider, max_retries=0)
        return openai.OpenAI(api_key=key, base_url=self._url, max_retries=0)

    def post(self, path: str, body: dict[str, Any], kind: type[T], seconds: float) -> T:
        import httpx2

        if self._api == "messages":
            import anthropic as sdk
            from anthropic import AnthropicError as SdkError
        else:
            import openai as sdk  # type: ignore[no-redef]
            from openai import OpenAIError as SdkError  # type: ignore[assignment]

        names = self.settings.variables
        body = {"model": self.settings.name} | {k: v for k, v in body.items() if v is not None}
        timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        try:
            response = self.client.post(
                path, body=body, cast_to=httpx2.Response, options={"timeout": timeout}
            )
            reply = msgspec.json.decode(response.content)
            if isinstance(reply, dict) and reply.get("error"):
                raise self.failure_inside(reply["error"])
            return msgspec.convert(reply, kind)
        except sdk.APIStatusError as error:
            raise self.failure(error.status_code, error.body, error.response.headers) from None
        except sdk.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise self._unreachable(error.__cause__) from None
            if isinstance(error.__cause__, httpx2.UnsupportedProtocol):
                raise ModelError(f"{names.base_url} must start with http:// or https://.") from None
            raise self._no_reply(error) from None
        except (SdkError, httpx2.InvalidURL, UnicodeError) as error:
            raise self._misconfigured(error) from None
        except msgspec.DecodeError as error:
            raise Lost(
                f"The reply from {self.address} is not that of {path} ({error}). "
                f"Check {names.base_url} and {names.api}."
            ) from None

    @cached_property
    def _bedrock(self) -> "BedrockRuntimeClient":
        import boto3
        from botocore.config import Config

        config = Config(
            retries={"total_max_attempts": 1},
            connect_timeout=CONNECT_SECONDS,
            max_pool_connections=100,
            tcp_keepalive=True,
        )
        session = boto3.Session(region_name=self.settings.region)
        client = session.client(
            "bedrock-runtime", endpoint_url=self.settings.base_url, config=config
        )
        client.meta.events.register(
            "before-call", lambda context, **_: context.update(read_timeout=self._call.seconds)
        )
        return client

    def converse(self, body: dict[str, Any], kind: type[T], seconds: float) -> T:
        from botocore import exceptions

        self._call.seconds = seconds
        body = {"modelId": self.settings.name} | {k: v for k, v in body.items() if v}
        try:
            return msgspec.convert(self._bedrock.converse(**body), kind)
        except exceptions.ClientError as error:
            about, details = error.response["ResponseMetadata"], error.response["Error"]
            reason = details.get("Message") or details.get("Code")
            raise self.failure(about["HTTPStatusCode"], reason, about["HTTPHeaders"]) from None
        except exceptions.ConnectionError as error:
            raise self._unreachable(error) from None
        except (exceptions.HTTPClientError, msgspec.ValidationError) as error:
            raise self._no_reply(error) from None
        except exceptions.NoRegionError:
            raise ModelError("Bedrock needs a region. Set AWS_REGION.") from None
        except exceptions.NoCredentialsError:
            raise ModelError("Bedrock needs AWS credentials. Run `aws login`.") from None
        except (exceptions.BotoCoreError, ValueError) as error:
            raise self._misconfigured(error) from None

    def failure(self, status: int, body: object, headers: Mapping[str, str]) -> ModelError:
        settings, names, server = self.settings, self.settings.variables, self.address
        code, whole_reason = _code_and_reason(body)
        reason = self._one_line(whole_reason)
        if status in (401, 403):
            key = "your AWS credentials" if settings.provider == "bedrock" else names.api_key
            what = "key" if status == 401 else "call"
            return Rejected(
                f"The model server at {server} refused the {what} (HTTP {status}: {reason}). "
                f'Check {key}, and that it may use "{settings.name}".',
                whole_reason,
            )
        if status == 404 or code == "model_not_found":
            return Rejected(
                f'The server at {server} has no model "{settings.name}" on its {self._api} API '
                f"(HTTP {status}: {reason}). Check {names.name}, {names.api} and {names.base_url}.",
                whole_reason,
            )
        if status == 413 or (status != 429 and CONTEXT_FULL.search(f"{code} {whole_reason}")):
            return ContextFull(f"The model's context is full: {reason}")
        message = f"The model server at {server} answered HTTP {status}: {reason}"
        if status in (408, 424, 504):  # 424 is Bedrock's, for a model that failed as it wrote
            return Lost(message)
        if (status in (409, 429) or status >= 500) and code != "insufficient_quota":
            wait = None
            with suppress(ValueError):
                wait = max(0.0, float(headers.get("retry-after", "")))
            return Busy(message, wait)
        return Rejected(message, whole_reason)

    def failure_inside(self, error: object) -> ModelError:
        """An error in a reply of HTTP 200. Unless it blames the request, it may be paid for."""
        code, reason = _code_and_reason(error)
        if isinstance(code, int) and 400 <= code < 500:
            return self.failure(code, error, {})
        if CONTEXT_FULL.search(f"{code} {reason}"):
            return self.failure(400, error, {})
        return Lost(f"The model at {self.address} failed while answering: {self._one_line(reason)}")

    def _unreachable(self, error: BaseException) -> Busy:
        check = "the network" if self._api == "converse" else self.settings.variables.base_url
        reason = self._one_line(error)
        return Busy(f"Cannot reach the model at {self.address} ({reason}). Check {check}.")

    def _no_reply(self, error: Exception) -> Lost:
        return Lost(f"No reply came from the model at {self.address}: {self._one_line(error)}")

    def _misconfigured(self, error: Exception) -> ModelError:
        return ModelError(f"The model's settings are wrong: {self._one_line(error)}")

    def _one_line(self, reason: object) -> str:
        line = " ".join(str(reason).split())
        if len(key := self.settings.api_key or "") >= 8:
            line = line.replace(key, "[key]")
        return clip(line, REASON_CHARACTERS)


def _code_and_reason(body: object) -> tuple[object, str]:
    match body:
        case [first, *_]:  # Gemini
            return _code_and_reason(first)
        case {"message": message, "metadata": {"raw": raw}, **rest}:  # OpenRouter's provider's own
            return rest.get("code"), f"{message}: {raw}"
        case {"message": message, **rest}:
            return rest.get("code"), str(message)
        case {"error": inner} | {"detail": inner}:
            return _code_and_reason(inner)
    return None, str(body or "no reason given")
