"""The HTTP request and reply that Lambda, `sac serve` and the embedded client share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from sac_api import limits
from sac_sdk.errors import Invalid, SacError, TooLarge

T = TypeVar("T")
JSON = "application/json"
BINARY = "application/octet-stream"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@dataclass(frozen=True, kw_only=True)
class HttpRequest:
    method: str
    path: str  # decoded, and without the stage prefix
    query: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)  # names are in lower case
    body: bytes = b""
    root: str = ""  # the API's own URL, with its stage prefix and no final slash
    ends: float | None = None  # the `time.monotonic()` by which a gateway needs the reply


@dataclass
class HttpReply:
    """A body that is an iterator is sent as it comes by `sac serve`, and at once by Lambda."""

    body: bytes | Iterator[bytes] = b""
    status: int = 200
    content_type: str = JSON
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, value: object, status: int = 200, headers: Mapping[str, str] = {}) -> "HttpReply":
        return cls(msgspec.json.encode(value), status, JSON, dict(headers))

    @classmethod
    def error(cls, error: SacError, headers: Mapping[str, str] = {}) -> "HttpReply":
        advice = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}
        problem = {"error": {"code": error.code, "message": str(error)}}
        return cls.json(problem, error.status, {**advice.get(error.status, {}), **headers})

    def whole(self) -> bytes:
        return self.body if isinstance(self.body, bytes) else b"".join(self.body)


def parse(data: bytes | str, kind: type[T], what: str = "The body") -> T:
    """Read a caller's JSON as `kind`, within the limits of size and nesting."""
    if len(data) > limits.BODY_BYTES:
        raise too_large()
    try:
        value = msgspec.json.decode(data)
        _check_shape(value, what)
        return msgspec.convert(value, kind)
    except RecursionError:
        raise _too_deep(what) from None
    except msgspec.ValidationError as error:
        raise Invalid(f"{what} is not valid: {error}.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Invalid(f"{what} is not JSON in UTF-8: {error}.") from None


def too_large() -> TooLarge:
    return TooLarge(f"The body is over {limits.BODY_BYTES:,} bytes. Send it in smaller parts.")


def _too_deep(what: str) -> Invalid:
    return Invalid(f"{what} is nested more than {limits.BODY_DEPTH} levels deep. Flatten it.")


def _check_shape(value: object, what: str) -> None:
    level: list[Any] = [value]
    for _ in range(limits.BODY_DEPTH + 1):
        # MessagePack, which carries values to the sandbox, and both indexes stop at 64 bits.
        if any(type(item) is int and item.bit_length() > 63 for item in level):
            raise Invalid(f"{what} has a whole number beyond 64 bits. Send it as a string.")
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return
        level = [v for item in nested for v in (item.values() if isinstance(item, dict) else item)]
    raise _too_deep(what)
