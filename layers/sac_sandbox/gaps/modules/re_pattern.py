"""A compiled pattern as CPython has it, over Monty's engine."""

import re
from typing import Any

from sac_sandbox.gaps.modules.re_match import Match
from sac_sandbox.gaps.modules.re_syntax import ASCII, Translation, expanded, template_parts

UNICODE = 32
NATIVE_FLAGS = re.IGNORECASE | re.MULTILINE | re.DOTALL
LOOKS_BACK = ("^", "\\A", "\\b", "\\B", "(?<")
CONTEXT = 32  # characters before `pos` that a lookbehind can see
EXACT = 5_000  # characters up to which empty matches are sought one by one, which is quadratic
STRIDES = (30_000, 1_000, 30, 1)  # places at which one search tries to begin a match


class Pattern:
    """With a lookaround, Monty's engine gives up after a million steps of one search.

    A long document is enough for that, so each method then falls back on `_stepwise`. So it does
    for a pattern that can match nothing, as the engine skips an empty match after another match.
    """

    def __init__(self, pattern: str, flags: int) -> None:
        if not isinstance(pattern, str):
            raise TypeError("first argument must be string or compiled pattern")
        translation = Translation(pattern, flags)
        self.pattern = pattern
        self.flags = translation.flags | (0 if translation.flags & ASCII else UNICODE)
        self.groups = translation.groups
        self.groupindex = translation.names
        self.text = translation.text
        looks_back = any(sign in self.text.replace("[^", "") for sign in LOOKS_BACK)
        self.context = CONTEXT if "(?<" in self.text else int(looks_back)
        self.variants: dict[str, Any] = {}
        self.templates: dict[str, str] = {}
        try:
            self.native = self._variant(self.text)
        except re.error as problem:
            if "NFA" not in str(problem):
                raise
            self.text = translation.unrolled()
            self.native = self._variant(self.text)
        self.can_be_empty = self.native.search("") is not None

    def __repr__(self) -> str:
        return f"re.compile({self.pattern!r})"

    def search(self, string: str, pos: int = 0, endpos: int | None = None) -> Any:
        try:
            if pos or endpos is not None:
                return self._within("search", string, pos, endpos)
            found = self.native.search(string)
        except re.error:
            return next(iter(self._stepwise(string, pos, endpos, 1)), None)
        return Match(found, self.groupindex, string, 0) if self.groupindex and found else found

    def match(self, string: str, pos: int = 0, endpos: int | None = None) -> Any:
        if pos or endpos is not None:
            return self._within("match", string, pos, endpos)
        found = self.native.match(string)
        return Match(found, self.groupindex, string, 0) if self.groupindex and found else found

    def fullmatch(self, string: str, pos: int = 0, endpos: int | None = None) -> Any:
        if pos or endpos is not None:
            return self._within("fullmatch", string, pos, endpos)
        found = self.native.fullmatch(string)
        return Match(found, self.groupindex, string, 0) if self.groupindex and found else found

    def findall(self, string: str, pos: int = 0, endpos: int | None = None) -> Any:
        if not (self.can_be_empty and len(string) <= EXACT):
            try:
                if not pos and endpos is None:
                    return self.native.findall(string)
                engine, text, _ = self._window("search", string, pos, endpos)
                return engine.findall(text)
            except re.error:
                pass
        matches = self._stepwise(string, pos, endpos, 0)
        if self.groups > 1:
            return [found.groups("") for found in matches]
        return [found.group(self.groups) or "" for found in matches]

    def finditer(self, string: str, pos: int = 0, endpos: int | None = None) -> Any:
        if not (self.can_be_empty and len(string) <= EXACT):
            try:
                if not (pos or endpos is not None or self.groupindex):
                    return iter(self.native.finditer(string))
                engine, text, offset = self._window("search", string, pos, endpos)
                names = self.groupindex
                return iter(
                    [Match(found, names, string, offset) for found in engine.finditer(text)]
                )
            except re.error:
                pass
        return iter(self._stepwise(string, pos, endpos, 0))

    def split(self, string: str, maxsplit: int = 0) -> Any:
        if not (self.can_be_empty and len(string) <= EXACT):
            try:
                return self.native.split(string, maxsplit)
            except re.error:
                pass
        pieces, at = [], 0
        for found in self._stepwise(string, 0, None, maxsplit):
            pieces += [string[at : found.start()], *found.groups()]
            at = found.end()
        return [*pieces, string[at:]]

    def sub(self, repl: Any, string: str, count: int = 0) -> Any:
        if not isinstance(repl, str):
            return self._sub_each(repl, string, count)
        template = self._template(repl) if "\\" in repl else repl
        if not (self.can_be_empty and (repl or count) and len(string) <= EXACT):
            try:
                return self.native.sub(template, string, count)
            except re.error:
                pass
        return self._sub_each(lambda found: expanded(found, repl), string, count)

    def subn(self, repl: Any, string: str, count: int = 0) -> tuple[str, int]:
        return self.sub(repl, string, count), len(self.findall(string)[: count or None])

    def _sub_each(self, repl: Any, string: str, count: int) -> str:
        # An offset into text that is not ASCII takes time to find, so `split` does the cutting.
        between = self.split(string, count)[:: self.groups + 1]
        pieces = [between[0]]
        for found, text in zip(self.finditer(string), between[1:], strict=False):
            pieces += [repl(found) or "", text]
        return "".join(pieces)

    def _template(self, repl: str) -> str:
        if repl not in self.templates:
            parts = [part.replace("\\", "\\\\") for part in template_parts(repl)[::2]]
            for n, group in enumerate(template_parts(repl)[1::2]):
                if group not in self.groupindex and group not in range(self.groups + 1):
                    raise re.error(f"invalid group reference {group}")
                parts[n] += f"\\g<{self.groupindex.get(group, group)}>"
            self.templates[repl] = "".join(parts)
        return self.templates[repl]

    def _variant(self, text: str) -> Any:
        if text not in self.variants:
            self.variants[text] = re.compile(text, self.flags & NATIVE_FLAGS)
        return self.variants[text]

    def _within(self, how: str, string: str, pos: int, endpos: int | None) -> Any:
        engine, text, offset = self._window(how, string, pos, endpos)
        if how == "search" or engine is not self.native:
            found = engine.search(text)
        else:
            found = engine.match(text) if how == "match" else engine.fullmatch(text)
        return found and Match(found, self.groupindex, string, offset)

    def _window(self, how: str, string: str, pos: int, endpos: int | None) -> tuple[Any, str, int]:
        """The slice to match in. It begins before `pos` if the pattern looks behind itself."""
        pos = min(max(pos, 0), len(string))
        before = min(pos, self.context)
        if not before:
            return self.native, string[pos:endpos], pos
        anchor = "" if how == "search" else "\\A"
        ending = "\\Z" if how == "fullmatch" else ""
        engine = self._variant(f"(?<={anchor}(?s:.){{{before}}})(?:{self.text}){ending}")
        return engine, string[pos - before : endpos], pos - before

    def _stepwise(self, string: str, pos: int, endpos: int | None, most: int) -> list[Match]:
        """The matches, found one by one."""
        end = len(string[:endpos])
        pos = min(pos, len(string))
        strides = list(STRIDES)  # one that proves too long is dropped for good
        matches: list[Match] = []
        while pos <= end and (not most or len(matches) < most):
            if (found := self._first(string, pos, end, strides)) is None:
                break
            matches.append(found)
            pos = found.end()
            if not found.group():
                matches += self._not_empty(string, pos, end) if end <= EXACT else []
                pos = max(matches[-1].end(), pos + 1)
        return matches[: most or None]

    def _first(self, string: str, pos: int, end: int, strides: list[int]) -> Any:
        """The next match, tried a stretch of starting places at a time in a long text."""
        if end <= EXACT:
            try:
                return self._within("search", string, pos, end)
            except re.error:
                pass
        while pos <= end:
            before = min(pos, self.context)
            skip = f"(?s:.){{{before},{before + strides[0] - 1}}}?"
            try:
                ahead = self._variant(f"{skip}(?={self.text})").match(string[pos - before : end])
            except re.error:
                if len(strides) == 1:
                    raise
                strides.pop(0)
                continue
            if ahead is not None:
                return self._within("match", string, pos - before + ahead.end(), end)
            pos += strides[0]
        return None

    def _not_empty(self, string: str, pos: int, end: int) -> list[Match]:
        """The match, if any, that may still begin where an empty one was."""
        before = min(pos, self.context)
        start = f"\\A(?s:.){{{before}}}"
        engine = self._variant(f"(?<={start})(?:{self.text})(?<!{start})")
        found = engine.search(string[pos - before : end])
        return [Match(found, self.groupindex, string, pos - before)] if found else []
