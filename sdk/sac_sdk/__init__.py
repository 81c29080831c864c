"""The search engine, taken apart into functions. `functions.py` defines them."""

from typing import TYPE_CHECKING

from sac_sdk.functions import *  # noqa: F403
from sac_sdk.registry import FUNCTIONS

if not TYPE_CHECKING:  # a type checker cannot read a computed list, and follows the import instead
    __all__ = sorted([*FUNCTIONS, "params"])
