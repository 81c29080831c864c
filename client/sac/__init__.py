"""Search as Code: ask questions of your own documents, embedded or on a hosted stack."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sac.client import Client
    from sac_api.schemas import Run
    from sac_sdk.errors import SacError

__all__ = ["Client", "Run", "SacError"]
_HOMES = {"Client": "sac.client", "Run": "sac_api.schemas", "SacError": "sac_sdk.errors"}


def __getattr__(name: str) -> object:
    """Loaded on first use, so that the command can catch Ctrl-C from its first moment."""
    if name not in _HOMES:
        raise AttributeError(f"module 'sac' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
