"""How a route is declared. Its signature validates requests and yields its schema."""

import importlib
import importlib.util
import math
import pkgutil
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar, get_type_hints

from sac_api.caller import Access, Caller
from sac_api.http.messages import HttpRequest
from sac_api.services import Services

Handler = TypeVar("Handler", bound=Callable[..., Any])
PACKAGES = ("sac_api.routes", "sac_api.dialects", "sac_api.console")


@dataclass(frozen=True)
class ApiCall:
    """What a handler is given. `caller` is already narrowed by the `Sac-Scope` header."""

    services: Services
    caller: Caller
    request: HttpRequest

    def seconds_left(self) -> float:
        """Until a gateway needs the reply; infinite where there is none."""
        ends = self.request.ends
        return math.inf if ends is None else max(0.0, ends - time.monotonic())


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    access: Access
    handler: Callable[..., Any]
    replies: Mapping[int, Any]
    documented: bool

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.handler, include_extras=True)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(self.path)))


_declared: list[Route] = []


def route(
    method: str,
    path: str,
    access: Access,
    *,
    replies: Mapping[int, Any] = {},
    documented: bool = True,
) -> Callable[[Handler], Handler]:
    """Declare `handler(call, <path names>, body: Struct, query: Struct)`; the last two optional.

    It returns a value, sent as JSON with 200, or a `Reply`; `replies` then gives the schema the
    type for each status. Its docstring is its description.
    """

    def declare(handler: Handler) -> Handler:
        _declared.append(Route(method, path, access, handler, replies, documented))
        return handler

    return declare


@cache
def routes() -> list[Route]:
    """The routes of every module in `PACKAGES`."""
    for name in filter(importlib.util.find_spec, PACKAGES):
        for module in pkgutil.iter_modules(importlib.import_module(name).__path__, f"{name}."):
            importlib.import_module(module.name)
    return sorted(_declared, key=lambda each: (each.path, each.method))
