"""The modules that a program imports in the sandbox, loaded on CPython.

They are the sandbox's own sources, so an SDK function needs nothing here to work the same.
"""

import builtins
import linecache
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from sac_sandbox.gaps.imports import STAND_INS
from sac_sandbox.source import library
from sac_sdk.registry import FUNCTIONS

# CPython needs no stand-ins. Of two modules that share one, the first is meant.
STANDARD = {stand_in: name for name, stand_in in reversed(STAND_INS.items())}


class Modules:
    def __init__(self, call: Callable[..., Any], params: dict[str, Any]) -> None:
        self.builtins = vars(builtins) | {"__import__": self._import}
        self._loaded = {"_host": _module("_host", call=call)}
        self.inside = self._load(library.home("emit"))
        functions = {name: getattr(self._load(library.home(name)), name) for name in FUNCTIONS}
        functions["scan"] = self.inside.host_function("scan")  # whole: no process lies between
        self.sdk = _module("sac_sdk", **functions, params=params, __all__=library.FIRST_FUNCTIONS)
        self._loaded["sac_sdk"] = self.sdk

    def _import(self, name: str, *rest: Any, **options: Any) -> ModuleType:
        if name in self._loaded:
            return self._loaded[name]
        if name == STAND_INS["urllib"]:
            import_module("urllib.parse")
        return builtins.__import__(STANDARD.get(name, name), *rest, **options)

    def _load(self, name: str) -> ModuleType:
        if name not in self._loaded:
            source = library.read(name="Path.read_text", args=(f"/{name}.py",))
            # Monty does not evaluate annotations, and the source relies on that.
            code = compiled(f"from __future__ import annotations\n{source}", f"<{name}>")
            self._loaded[name] = _module(name, __builtins__=self.builtins)
            exec(code, vars(self._loaded[name]))
        return self._loaded[name]


def compiled(source: str, name: str) -> Any:
    show_in_debuggers(source, name)
    return compile(source, name, "exec")


def show_in_debuggers(source: str, name: str) -> None:
    """For a source that is in no file."""
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)


def _module(name: str, **members: Any) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(members)
    return module
