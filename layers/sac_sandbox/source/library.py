"""The modules that a program can import, served as text. No folder of the host is mounted."""

import re
import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from sac_sdk.registry import FUNCTIONS

MODULES = Path(__file__).parents[1] / "gaps" / "modules"
INSIDE = Path(__file__).with_name("inside.py")
PURE = {
    f.module: Path(str(sys.modules[f.module].__file__)) for f in FUNCTIONS.values() if f.is_pure
}
# A dump holds the modules that it imported. So the SDK's are named after their content, and a
# follow-up of a run from an earlier release imports today's.
_CONTENT = b"".join(
    [repr(list(FUNCTIONS)).encode(), *map(Path.read_bytes, [INSIDE, *PURE.values()])]
)
EDITION = f"_v{zlib.crc32(_CONTENT):08x}"
ANY_EDITION = re.compile(r"_v[0-9a-f]{8}\b")
SDK = f"sac_sdk{EDITION}"
# `import *` brings only these, and only these are preloaded for a program that binds their name.
# The list never grows, so that a new function cannot change a program that was written before it.
FIRST_FUNCTIONS = [
    *("search", "search_many", "scan", "fetch", "sample", "count", "facets", "filter_docs", "grep"),
    *("dedupe", "fuse", "rerank", "passages", "sections", "tables", "fields", "render", "extract"),
    *("parallel", "delegate", "emit", "finish", "help"),
]
# Names for annotations, which Monty does not evaluate, from a module that it does not have.
ABSTRACT_IMPORT = re.compile(r"^from collections\.abc import .*$", re.MULTILINE)
ANALYSIS = "from sac_sdk.index.analysis import holding"


def home(function: str) -> str:
    """The module, inside the interpreter, that defines a function of the SDK."""
    entry = FUNCTIONS[function]
    return (_pure_name(entry.module) if entry.is_pure else "_sac_host") + EDITION


def has(module: str) -> bool:
    return ANY_EDITION.sub("", f"/{module}.py") in _sources()


def read(*, name: str, args: tuple[Any, ...], **_: Any) -> str:
    """Monty's handler for the files of an import."""
    path = ANY_EDITION.sub("", str(args[0]))
    if name != "Path.read_text" or path not in _sources():
        raise FileNotFoundError(path)
    return _text(path)


@cache
def _text(path: str) -> str:
    return ABSTRACT_IMPORT.sub("", _sources()[path]())


@cache
def _sources() -> dict[str, Callable[[], str]]:
    sources: dict[str, Callable[[], str]] = {"sac_sdk": _whole_sdk, "_sac_host": _host_functions}
    for module, path in PURE.items():
        sources[_pure_name(module)] = partial(_pure, path)
    for path in MODULES.glob("[a-z]*.py"):
        sources[f"_sac_{path.stem}"] = partial(_supplied, path)
    sources |= {"_sac_html": _html, "_sac_attributes": _attributes}
    return {f"/{module}.py": source for module, source in sources.items()}


def _pure_name(module: str) -> str:
    return "_sac_pure_" + module.rpartition(".")[2]


def _supplied(path: Path) -> str:
    source = path.read_text("utf-8").replace("from sac_sandbox.gaps.modules.", "from _sac_")
    return source.replace("from sac_sandbox.gaps.modules import ", "import _sac_")


def _html() -> str:
    from html.entities import name2codepoint

    return f"{_supplied(MODULES / 'html.py')}ENTITIES.update({name2codepoint}, apos=39)\n"


def _attributes() -> str:
    from collections import Counter, defaultdict, deque
    from datetime import date, datetime, time, timedelta, timezone
    from decimal import Decimal

    kinds: list[type] = [
        *(str, bytes, bool, int, float, list, tuple, range, dict, set, frozenset, re.Match),
        *(Counter, defaultdict, deque, date, datetime, time, timedelta, timezone, Decimal),
        *map(type, (iter([]), {}.keys(), {}.values(), {}.items(), len, _html)),
    ]
    members = {
        kind.__name__: " ".join(
            ["", *(name + "()" * callable(getattr(kind, name, None)) for name in dir(kind)), ""]
        )
        for kind in kinds
    }
    return f"{_supplied(MODULES / 'attributes.py')}MEMBERS.update({members})\n"


def _pure(path: Path) -> str:
    source = path.read_text("utf-8").replace("\nimport re\n", "\nimport _sac_re as re\n")
    if ANALYSIS in source:  # Monty has no stemmer, so `host_calls.py` does this for it
        source = "from _host import call as _call\n" + source.replace(
            ANALYSIS, "holding = lambda *args: _call('holding', *args)"
        )
    return source + (
        "\nimport sys\n_print = print\n"
        "def _note(*parts): _print(*parts, file=sys.stderr)\n"
        "print = _note\n"
    )


def _host_functions() -> str:
    source = INSIDE.read_text("utf-8")
    names = [n for n, f in FUNCTIONS.items() if not f.is_pure and f"\ndef {n}(" not in source]
    return source + "".join(f"{name} = host_function({name!r})\n" for name in names)


def _whole_sdk() -> str:
    imports = "".join(f"from {home(name)} import {name}\n" for name in FUNCTIONS)
    return f"{imports}__all__ = {FIRST_FUNCTIONS}\n"
