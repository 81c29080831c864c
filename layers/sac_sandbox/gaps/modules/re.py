"""`re` as CPython has it, with compiled patterns kept.

These functions are a parser's inner loop, where a call of a Python function costs more than a
match. So each goes straight to Monty's engine, and to `Pattern` only if that gives up.
"""

import re as native
from collections import defaultdict
from typing import Any

from sac_sandbox.gaps.modules.re_match import Match as NamedMatch
from sac_sandbox.gaps.modules.re_pattern import Pattern

NOFLAG = 0
I = IGNORECASE = 2  # noqa: E741
M = MULTILINE = 8
S = DOTALL = 16
U = UNICODE = 32
X = VERBOSE = 64
A = ASCII = 256
error = PatternError = native.error
escape = native.escape
Match = (native.Match, NamedMatch)

KEPT = 512  # patterns for each combination of flags
_kept: dict[int, dict[Any, Pattern]] = defaultdict(dict)
# Of each kept pattern, what is quickest for one match, and for all of them.
_for_one: dict[int, dict[Any, Any]] = defaultdict(dict)
_for_all: dict[int, dict[Any, Any]] = defaultdict(dict)


def compile(pattern: Any, flags: int = 0) -> Pattern:
    kept = _kept[flags]
    if pattern not in kept:
        is_compiled = isinstance(pattern, Pattern)
        if is_compiled and flags:
            raise ValueError("cannot process flags argument with a compiled pattern")
        if len(kept) == KEPT:
            for cache in (_kept, _for_one, _for_all):
                cache[flags].popitem()  # the newest, so that a loop over more still reuses the rest
        compiled = kept[pattern] = pattern if is_compiled else Pattern(pattern, flags)
        _for_one[flags][pattern] = compiled if compiled.groupindex else compiled.native
        _for_all[flags][pattern] = compiled if compiled.can_be_empty else compiled.native
    return kept[pattern]


def search(pattern: Any, string: str, flags: int = 0) -> Any:
    try:
        return _for_one[flags][pattern].search(string)
    except (KeyError, error):
        return compile(pattern, flags).search(string)


def match(pattern: Any, string: str, flags: int = 0) -> Any:
    try:
        return _for_one[flags][pattern].match(string)
    except KeyError:
        return compile(pattern, flags).match(string)


def fullmatch(pattern: Any, string: str, flags: int = 0) -> Any:
    try:
        return _for_one[flags][pattern].fullmatch(string)
    except KeyError:
        return compile(pattern, flags).fullmatch(string)


def findall(pattern: Any, string: str, flags: int = 0) -> Any:
    try:
        return _for_all[flags][pattern].findall(string)
    except (KeyError, error):
        return compile(pattern, flags).findall(string)


def finditer(pattern: Any, string: str, flags: int = 0) -> Any:
    return (_kept[flags].get(pattern) or compile(pattern, flags)).finditer(string)


def split(pattern: Any, string: str, maxsplit: int = 0, flags: int = 0) -> Any:
    try:
        return _for_all[flags][pattern].split(string, maxsplit)
    except (KeyError, error):
        return compile(pattern, flags).split(string, maxsplit)


def sub(pattern: Any, repl: Any, string: str, count: int = 0, flags: int = 0) -> Any:
    if type(repl) is str and "\\" not in repl:
        try:
            return _for_all[flags][pattern].sub(repl, string, count)
        except (KeyError, error):
            pass
    return compile(pattern, flags).sub(repl, string, count)


def subn(pattern: Any, repl: Any, string: str, count: int = 0, flags: int = 0) -> Any:
    return compile(pattern, flags).subn(repl, string, count)


def purge() -> None:
    for cache in (_kept, _for_one, _for_all):
        cache.clear()
