"""The interpreter's state as it is stored: a versioned envelope around a compressed dump."""

import sys

import msgspec
import pydantic_monty
from msgspec import Struct

from sac_sandbox.limits import MAX_VARIABLES
from sac_sandbox.source.prepare import History
from sac_sdk.errors import Invalid, TooLarge

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A dump holds the code of the sandbox-side modules that it imported. The SDK's own are renamed
# when they change (see `library.py`). What rewritten programs newly need goes in a new module.
FORMAT = 1
THREADS = min(2, zstd.CompressionParameter.nb_workers.bounds()[1])  # a build may have none


class Version(Struct):
    format: int
    monty: str


class Envelope(Version):
    history: History
    state: bytes


def seal(state: bytes, history: History) -> bytes:
    if len(state) > MAX_VARIABLES:
        raise TooLarge(f"they take {len(state) / 1e6:.0f} MB")
    options = {
        zstd.CompressionParameter.compression_level: 1,
        zstd.CompressionParameter.checksum_flag: 1,  # Monty trusts whatever it loads
        zstd.CompressionParameter.nb_workers: THREADS,
    }
    packed = zstd.compress(state, options=options)  # type: ignore[arg-type]
    return msgspec.msgpack.encode(Envelope(FORMAT, pydantic_monty.__version__, history, packed))


def unseal(dump: bytes) -> tuple[bytes, History]:
    try:
        version = msgspec.msgpack.decode(dump, type=Version)
        if version != Version(FORMAT, pydantic_monty.__version__):
            raise Invalid(
                f"another version saved them (format {version.format}, Monty {version.monty})"
            )
        envelope = msgspec.msgpack.decode(dump, type=Envelope)
        return zstd.decompress(envelope.state), envelope.history
    except (msgspec.DecodeError, UnicodeDecodeError, zstd.ZstdError) as error:
        raise Invalid("what was saved is damaged") from error
