"""How one Lambda function calls another: MessagePack inside JSON, or by way of S3 when large.

The called function has no right to the bucket. It gets two presigned URLs, each for one object.
"""

from collections.abc import Callable, Mapping
from typing import Any, get_type_hints

import msgspec
import urllib3
from msgspec import Struct

from sac_sdk.errors import SacError, Unavailable

# Base64 adds a third, and Lambda takes 6 MB each way.
INLINE_BYTES = 4_000_000

_http = urllib3.PoolManager(
    timeout=urllib3.Timeout(connect=3, read=20),
    retries=urllib3.Retry(3, backoff_factor=0.1, status_forcelist=(500, 502, 503, 504)),
)


class WireRequest(Struct, kw_only=True, omit_defaults=True):
    method: str
    arguments: bytes | None = None
    arguments_url: str | None = None  # in place of `arguments`
    result_url: str | None = None  # where a large result goes


class WireError(Struct):
    code: str
    message: str


class WireResponse(Struct, kw_only=True, omit_defaults=True):
    """With neither field, the result is at the call's `result_url`."""

    result: bytes | None = None
    error: WireError | None = None


def serve(event: object, methods: Mapping[str, Callable[..., Any]]) -> Any:
    """Answer a call with one of `methods`, whose annotations say how to read the arguments."""
    call = msgspec.convert(event, WireRequest)
    try:
        method = methods[call.method]
        data = call.arguments or _transfer("GET", call.arguments_url)
        result = msgspec.msgpack.encode(method(**_arguments(data, method)))
        if len(result) <= INLINE_BYTES:
            reply = WireResponse(result=result)
        else:
            _transfer("PUT", call.result_url, result)
            reply = WireResponse()
    except SacError as error:
        reply = WireResponse(error=WireError(error.code, str(error)))
    return msgspec.to_builtins(reply)


def _arguments(data: bytes, method: Callable[..., Any]) -> dict[str, Any]:
    kinds = get_type_hints(method)
    encoded = msgspec.msgpack.decode(data, type=dict[str, msgspec.Raw])
    return {name: msgspec.msgpack.decode(raw, type=kinds[name]) for name, raw in encoded.items()}


def _transfer(verb: str, url: str | None, body: bytes | None = None) -> bytes:
    assert url, "a call with a large payload has a URL for it"
    try:
        response = _http.request(verb, url, body=body)
    except urllib3.exceptions.HTTPError as error:
        # Not the error's own text: it holds the signed URL.
        reason = type(error).__name__
    else:
        if response.status == 200:
            return response.data
        reason = f"HTTP {response.status}"
    raise Unavailable(
        f"A large payload could not pass through S3 ({reason}). "
        "The function's subnets need a route to an S3 gateway endpoint."
    )
