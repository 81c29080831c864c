"""Where runs, programs and keys are kept: a folder, or S3."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

import msgspec

from sac_sdk.errors import SacError, check_format

T = TypeVar("T")
ABSENT = ""  # the version of what does not exist


class Stored(NamedTuple):
    data: bytes
    version: str


class Store(Protocol):
    """Keys are paths of safe names. Raises `Unavailable` when a call may or may not have landed."""

    def get(self, key: str) -> Stored | None: ...

    def put(self, key: str, data: bytes, *, expect: str | None = None) -> str:
        """Write and return the new version; `Conflict` if the old one is not `expect`."""

    def delete(self, key: str) -> None: ...

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        """The keys under a prefix that ends in a slash, in order."""


class Damaged(SacError):
    code, status = "damaged", 409


class _Versioned(msgspec.Struct):
    format: int


def decode(
    data: bytes,
    kind: type[T],
    what: str,
    supported: int,
    upgrades: Mapping[int, Callable[[Any], Any]] | None = None,
) -> T:
    """Read a stored JSON record. An older format is upgraded, and a newer one refused."""
    try:
        found = msgspec.json.decode(data, type=_Versioned).format
        check_format(what, found, supported)
        if upgrades and found in upgrades:
            data = msgspec.json.encode(upgrades[found](msgspec.json.decode(data)))
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, LookupError, TypeError) as error:
        raise Damaged(f"{what} is damaged ({error}). Restore or remove its file.") from None
