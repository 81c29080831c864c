"""The modules that a program can import, served as text. No folder of the host is mounted."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from sac_sdk.registry import FUNCTIONS, PURE_MODULES

MODULES = Path(__file__).parents[1] / "gaps" / "modules"
# Names for annotations, which Monty does not evaluate, from a module that it does not have.
ABSTRACT_IMPORT = re.compile(r"^from collections\.abc import .*$", re.MULTILINE)


def home(function: str) -> str:
    """The module, inside the interpreter, that defines a function of the SDK."""
    entry = FUNCTIONS[function]
    return _pure_name(entry.module) if entry.kind == "pure" else "_sac_host"


def has(module: str) -> bool:
    return f"/{module}.py" in _sources()


def read(*, name: str, args: tuple[Any, ...], **_: Any) -> str:
    """Monty's handler for the files of an import."""
    path = str(args[0])
    if name != "Path.read_text" or path not in _sources():
        raise FileNotFoundError(path)
    return _text(path)


@cache
def _text(path: str) -> str:
    return ABSTRACT_IMPORT.sub("", _sources()[path]())


@cache
def _sources() -> dict[str, Callable[[], str]]:
    sources: dict[str, Callable[[], str]] = {"sac_sdk": _whole_sdk, "_sac_host": _host_functions}
    for module, path in PURE_MODULES.items():
        sources[_pure_name(module)] = partial(_pure, path)
    for path in MODULES.glob("[a-z]*.py"):
        sources[f"_sac_{path.stem}"] = partial(_supplied, path)
    sources["_sac_html"] = _html
    return {f"/{module}.py": source for module, source in sources.items()}


def _pure_name(module: str) -> str:
    return "_sac_pure_" + module.rpartition(".")[2]


def _supplied(path: Path) -> str:
    source = path.read_text("utf-8").replace("from sac_sandbox.gaps.modules.", "from _sac_")
    return source.replace("from sac_sandbox.gaps.modules import ", "import _sac_")


def _html() -> str:
    from html.entities import name2codepoint

    return f"{_supplied(MODULES / 'html.py')}ENTITIES.update({name2codepoint}, apos=39)\n"


def _pure(path: Path) -> str:
    source = path.read_text("utf-8").replace("\nimport re\n", "\nimport _sac_re as re\n")
    return source + (
        "\nimport sys\n_print = print\n"
        "def _note(*parts): _print(*parts, file=sys.stderr)\n"
        "print = _note\n"
    )


def _host_functions() -> str:
    names = [n for n, f in FUNCTIONS.items() if f.kind != "pure" and n != "parallel"]
    source = Path(__file__).with_name("inside.py").read_text("utf-8")
    return source + "".join(f"{name} = host_function({name!r})\n" for name in names)


def _whole_sdk() -> str:
    imports = "".join(f"from {home(name)} import {name}\n" for name in FUNCTIONS)
    return f"{imports}__all__ = {list(FUNCTIONS)}\n"
