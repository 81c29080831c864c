"""Requests to OpenSearch, with every kind of failure turned into an error that says what it was."""

import re
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlsplit

import msgspec
from opensearchpy import Urllib3AWSV4SignerAuth, Urllib3HttpConnection, exceptions

from sac_sdk.errors import (
    Conflict,
    Forbidden,
    Invalid,
    NotFound,
    SacError,
    Throttled,
    TooLarge,
    Unavailable,
)
from sac_sdk.index.opensearch.versions import SERVERLESS, TooOld, is_serverless

T = TypeVar("T")
Json = dict[str, Any]
PAUSES = (0.1, 0.5, 2.0)  # seconds before each further try
_TRANSIENT = (429, 502, 503)
_AWS_HOST = re.compile(r"\.([a-z0-9-]+)\.(?:es\.amazonaws\.com(?:\.cn)?|on\.aws)$")
_CONNECTIONS = 32


def path_of(index: str, action: str = "") -> str:
    return f"/{quote(index, safe=',')}/{action}".rstrip("/")


def ndjson(lines: Iterable[object]) -> bytes:
    return msgspec.json.Encoder().encode_lines(lines)


def retried(attempt: Callable[[], T], is_busy: Callable[[T], object] | None = None) -> T:
    """Tries again after each of `PAUSES`. The last try's result or error is the caller's.

    Importing tenacity for this would add to every cold start of the sandbox.
    """
    for pause in PAUSES:
        try:
            result = attempt()
            if not (is_busy and is_busy(result)):
                return result
        except exceptions.TransportError as error:
            if not _is_transient(error):
                raise
        time.sleep(pause)
    return attempt()


def _is_transient(error: BaseException) -> bool:
    dropped = type(error) is exceptions.ConnectionError
    return dropped or getattr(error, "status_code", None) in _TRANSIENT


class Cluster:
    def __init__(
        self,
        url: str,
        *,
        user: str | None,
        password: str | None,
        ca: str | None,
        auth: str | None,
        region: str | None,
        timeout: float,
    ) -> None:
        try:
            parts = urlsplit(url if "://" in url else f"https://{url}")
            host, port = parts.hostname, parts.port
        except ValueError:
            host = None
        if not host or parts.scheme not in ("http", "https"):
            raise Invalid(
                "SAC_INDEX_URL must be like https://host:9200. If a password in it has any of "
                "/ ? # [ ], put it in SAC_INDEX_PASSWORD instead."
            )
        if is_serverless(host):
            raise Invalid(SERVERLESS)
        if ca and not Path(ca).expanduser().is_file():
            raise Invalid(f"SAC_INDEX_CA names {ca}, which is not a file.")
        self.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self.timeout = timeout
        login = (user or unquote(parts.username or ""), password or unquote(parts.password or ""))
        self._connection = Urllib3HttpConnection(
            host=host,
            port=port or (443 if parts.scheme == "https" else 80),
            use_ssl=parts.scheme == "https",
            url_prefix=parts.path.rstrip("/"),
            ca_certs=ca and str(Path(ca).expanduser()),
            http_auth=_credentials(host, login, auth, region),
            timeout=timeout,
            pool_maxsize=_CONNECTIONS,
        )

    def request(
        self, method: str, path: str, body: object = None, *, retry: bool = True, shape: Any = Json
    ) -> Json:
        """A body of bytes is lines of JSON. With `retry`, the request must be safe to repeat."""
        kind = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        data = body if body is None or isinstance(body, bytes) else msgspec.json.encode(body)
        headers = {"content-type": kind}
        send = partial(self._connection.perform_request, method, path, body=data, headers=headers)
        try:
            _, _, reply = retried(send) if retry else send()
            decoded: Json = msgspec.json.decode(reply, type=shape)
        except msgspec.DecodeError:
            raise Unavailable(f"What answers at {self.address} is not OpenSearch.") from None
        except exceptions.TransportError as error:
            raise self._explain(error) from None
        return decoded

    def search(self, index: str, bodies: list[Json], shape: Any = Json) -> list[Json]:
        """Whole replies or none. All reading goes through this one URL, for IAM's sake."""
        lines = ndjson(line for body in bodies for line in ({}, self.timed(body)))
        send = partial(self.request, "POST", path_of(index, "_msearch"), lines, shape=shape)
        replies: list[Json] = retried(
            lambda: send().get("responses") or [],
            is_busy=lambda got: any(one.get("status") in _TRANSIENT for one in got),
        )
        if len(replies) != len(bodies):
            raise Unavailable(f"What answers at {self.address} is not OpenSearch.")
        return [self.whole(reply) for reply in replies]

    def timed(self, body: Json) -> Json:
        """So that OpenSearch gives up a little before we do, and is not left working."""
        return {"timeout": f"{int(self.timeout * 900)}ms", **body}

    def whole(self, reply: Json) -> Json:
        if "error" in reply:
            raise self.failure(reply.get("status", 500), reply["error"])
        if reply.get("timed_out"):
            raise self._timed_out()
        shards = reply["_shards"]
        if shards["failed"] or shards["successful"] < shards["total"]:
            causes = [_kind(failure.get("reason")) for failure in shards.get("failures", [])]
            raise Unavailable(
                f"{shards['total'] - shards['successful']} of {shards['total']} shards failed "
                f"({', '.join(causes[:1]) or 'not available'}), so results would be incomplete."
            )
        return reply

    def failure(self, status: int, error: object) -> SacError:
        """OpenSearch's own reasons can quote documents, so only the kind of error is passed on."""
        kind = _kind(error)
        if status == 404 and isinstance(error, dict):
            return NotFound(f"OpenSearch does not have what was asked for ({kind}).")
        if status == 409 or kind == "resource_already_exists_exception":
            return Conflict(f"Another writer got there first ({kind}). Try again.")
        if "disk" in str(error) and kind == "cluster_block_exception":
            return Unavailable("OpenSearch takes no more writes, as its disk is nearly full.")
        if kind == "validation_exception" and "shards open" in str(error):
            return TooLarge(
                "OpenSearch has as many shards as it allows, and each collection takes one. "
                "Delete a collection, add a node, or raise cluster.max_shards_per_node."
            )
        if "compile error" in str(error) and "termFreq" in str(error):
            return TooOld()
        if status in (401, 403):
            return Forbidden(
                f"OpenSearch at {self.address} refused the request ({status}). Check the user and "
                "password, or SAC_INDEX_AUTH=sigv4 and the role's permissions."
            )
        if status == 429:
            return Throttled(f"OpenSearch is too busy ({kind}). Try again, or ask for less.")
        if status == 413 or kind.startswith("too_many_"):
            return TooLarge(f"The request is too large for OpenSearch ({kind}). Ask for less.")
        if status == 400:
            return Invalid(f"OpenSearch refused the request ({kind}). Its log says why.")
        return Unavailable(f"OpenSearch at {self.address} failed with status {status} ({kind}).")

    def _timed_out(self) -> SacError:
        return Unavailable(
            f"OpenSearch timed out after {self.timeout:g} seconds. "
            "Ask for less, or raise SAC_INDEX_TIMEOUT."
        )

    def _explain(self, error: exceptions.TransportError) -> SacError:
        if isinstance(error, exceptions.ConnectionTimeout):
            return self._timed_out()
        if isinstance(error, exceptions.SSLError):
            return Unavailable(
                f"TLS with {self.address} failed: {error.error}. "
                "For a private CA, set SAC_INDEX_CA to its PEM file."
            )
        if isinstance(error, exceptions.ConnectionError):
            return Unavailable(
                f"OpenSearch at {self.address} cannot be reached. "
                "Check SAC_INDEX_URL, and that it is running."
            )
        details = error.info.get("error") if isinstance(error.info, dict) else None
        return self.failure(int(error.status_code), details)


def _kind(error: object) -> str:
    if not isinstance(error, dict):
        return "no reason given"
    deeper = next(iter(error.get("root_cause", [])), None)
    if error.get("type") == "search_phase_execution_exception":
        deeper = deeper or error.get("caused_by")
    return str((deeper or error).get("type"))


def _credentials(host: str, login: tuple[str, str], auth: str | None, region: str | None) -> object:
    on_aws = _AWS_HOST.search(host)
    auth = (auth or ("basic" if login[0] else "sigv4" if on_aws else "none")).lower()
    if auth not in ("basic", "sigv4", "none"):
        raise Invalid("SAC_INDEX_AUTH is one of basic, sigv4 and none.")
    if auth != "sigv4":
        return login if auth == "basic" else None

    from botocore.session import get_session

    session = get_session()
    region = on_aws[1] if on_aws else region or session.get_config_variable("region")
    credentials = session.get_credentials()
    if not region or not credentials:
        raise Invalid("Signing for OpenSearch needs AWS credentials and AWS_REGION.")
    return Urllib3AWSV4SignerAuth(credentials, region)
