"""Changes a program's text in place, so that its comments and formatting stay."""

import ast
from collections.abc import Iterable, Iterator
from itertools import accumulate

from sac_sandbox.source.prepare import parse

WIDTH = 100  # of the lines that saving writes
Edit = tuple[int, int, str]  # a range of bytes, and what takes its place


class Text:
    def __init__(self, code: str) -> None:
        self.code, self.tree, self._data = code, parse(code), code.encode()
        self._lines = self._data.split(b"\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def span(self, node: ast.stmt | ast.expr | ast.keyword) -> tuple[int, int]:
        start = self._starts[node.lineno - 1] + node.col_offset
        return start, self._starts[_last_line(node) - 1] + (node.end_col_offset or 0)

    def of(self, node: ast.stmt | ast.expr) -> str:
        start, end = self.span(node)
        return self._data[start:end].decode()

    def edited(self, edits: Iterable[Edit]) -> str:
        parts, done = [], 0
        for start, end, new in sorted(edits):
            parts += [self._data[done:start], new.encode()]
            done = max(done, end)
        return b"".join([*parts, self._data[done:]]).decode()

    def without(self, doomed: set[ast.stmt], *, comments: bool = True) -> str:
        """The text less these statements and their comments. An emptied block gets `pass`."""
        return self.edited(self._removals(self.tree, doomed, comments))

    def _removals(self, parent: ast.AST, doomed: set[ast.stmt], comments: bool) -> Iterator[Edit]:
        before: ast.AST | None = None
        for name, block in blocks(parent):
            if not doomed.issuperset(block) or isinstance(parent, ast.Module):
                for line in _sharing_lines(block):
                    yield from self._thinned(line, doomed, comments)
            elif name == "orelse" and before:
                yield self._starts[_last_line(before)], self._starts[_last_line(block[-1])], ""
            else:
                yield self.span(block[0])[0], self.span(block[-1])[1], "pass"
            before = block[-1]

    def _thinned(
        self, line: list[ast.stmt], doomed: set[ast.stmt], comments: bool
    ) -> Iterator[Edit]:
        kept = [statement for statement in line if statement not in doomed]
        if len(kept) == len(line):
            for statement in line:
                yield from self._removals(statement, doomed, comments)
        elif kept:
            yield self.span(line[0])[0], self.span(line[-1])[1], "; ".join(map(self.of, kept))
        else:
            first = min(node.lineno for node in [line[0], *getattr(line[0], "decorator_list", [])])
            while comments and first > 1 and self._is_comment(self._lines[first - 2]):
                first -= 1
            yield self._starts[first - 1], self._starts[_last_line(line[-1])], ""

    @staticmethod
    def _is_comment(line: bytes) -> bool:
        """The last line of a long string can begin with `#` too."""
        return line.lstrip().startswith(b"#") and b'"""' not in line and b"'''" not in line


def blocks(parent: ast.AST) -> Iterator[tuple[str, list[ast.stmt]]]:
    """The lists of statements directly under a node, in the order written."""
    for name, value in ast.iter_fields(parent):
        if name in ("handlers", "cases"):
            yield from ((name, clause.body) for clause in value)
        elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            yield name, value


def _sharing_lines(block: list[ast.stmt]) -> list[list[ast.stmt]]:
    lines: list[list[ast.stmt]] = []
    for statement in block:
        if lines and _last_line(lines[-1][-1]) == statement.lineno:
            lines[-1].append(statement)
        else:
            lines.append([statement])
    return lines


def _last_line(node: ast.AST) -> int:
    return getattr(node, "end_lineno", 0)
