"""From the text of a program to the text that Monty runs."""

import ast
import warnings
from collections.abc import Iterator

from msgspec import Struct

from sac_sandbox.gaps import fstrings, rewrite
from sac_sandbox.gaps.template import Refused, tree_of
from sac_sandbox.limits import MAX_CODE, MAX_NESTING
from sac_sandbox.process.output import shortened
from sac_sandbox.source import names
from sac_sdk.errors import Invalid

warnings.filterwarnings("ignore", module="<program>")  # of escapes such as "\d"
TOO_DEEP = f"The program nests deeper than {MAX_NESTING} levels. Split it into statements."
REWRITING = 2  # raise it in a release that rewrites programs differently


class Step(Struct, frozen=True):
    code: str
    declared: frozenset[str]  # by its classes and earlier steps': properties and special methods
    rewriting: int = 1
    rebound: frozenset[str] = frozenset()  # SDK functions whose names a step may have taken


class History(Struct, frozen=True):
    """What the host needs to know of the programs that made a dump."""

    steps: tuple[Step, ...] = ()
    bound: frozenset[str] = frozenset()  # every name that they assign, in any scope

    @property
    def is_first(self) -> bool:
        return len(self.steps) == 1

    def may_catch_a_branch(self) -> bool:
        """Whether a `try` or a `with` might surround a call of `parallel`."""
        if not any("try" in step.code or "with" in step.code for step in self.steps):
            return False  # without parsing, since each item asks
        guarded = indirect = False
        for step in self.steps:
            for node in ast.walk(parse(step.code)):
                if isinstance(node, ast.Try | ast.With):
                    if names.mentions(node, "parallel"):
                        return True
                    guarded = True
                elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                    indirect |= names.mentions(node, "parallel")
                elif isinstance(node, ast.alias):
                    indirect |= node.name == "parallel" and node.asname is not None
                elif isinstance(node, ast.Assign) and not isinstance(node.value, ast.Call):
                    indirect |= names.mentions(node, "parallel")
        return guarded and indirect


def prepare(code: str, history: History) -> tuple[str, History]:
    """Check and rewrite a program. Raises `Invalid` if it cannot be run."""
    if len(code) > MAX_CODE:
        raise Invalid(
            f"The program has {len(code):,} characters, and the limit is {MAX_CODE:,}. "
            "Fetch data instead of pasting it, or use several steps."
        )
    code = code.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    try:
        tree = parse(code)
        bound = history.bound | names.bound(tree)
        names.check(tree, bound)
        earlier = history.steps[-1].declared if history.steps else frozenset()
        step = Step(code, earlier | rewrite.declared(tree), REWRITING, names.rebound(bound))
        text = ast.unparse(runnable(tree, step)) or "pass"  # Monty skips an empty feed
        return text, History((*history.steps, step), bound)
    except SyntaxError as error:
        where = f"\n  {quoted(code, error.lineno)}" if error.lineno else ""
        raise Invalid(f"{type(error).__name__}: {error.msg}{where}") from None
    except ValueError as error:  # a null byte, half of a surrogate pair, a number without end
        raise Invalid(f"SyntaxError: {error}") from None
    except Refused as error:
        raise Invalid(f"{error}\n  {quoted(code, error.line)}") from None
    except (RecursionError, MemoryError):  # how CPython's parser reports depth
        raise Invalid(TOO_DEEP) from None


def parse(code: str) -> ast.Module:
    tree = fstrings.parse(code)
    level: list[ast.AST] = [tree]
    for _ in range(MAX_NESTING):
        if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
            return tree
    raise Invalid(TOO_DEEP)


def parse_if_valid(code: str) -> ast.Module | None:
    try:
        return parse(code.removeprefix("\ufeff")) if len(code) <= MAX_CODE else None
    except (SyntaxError, ValueError, RecursionError, MemoryError, Refused, Invalid):
        return None


def calls_the_model(code: str) -> bool:
    return bool((tree := parse_if_valid(code)) and names.spends_tokens(tree))


def runnable(tree: ast.Module, step: Step) -> ast.Module:
    own = names.bound(tree)
    left_out = names.unimported(tree, own)
    tree = names.unshadowed(rewrite.showing_its_value(tree))
    return names.preloaded(rewrite.closing_gaps(tree, step.declared), own, left_out, step.rebound)


def quoted(code: str, line: int) -> str:
    text = "".join(code.split("\n")[line - 1 : line]).strip()
    return f"line {line}: {shortened(text, 160)}"


def original_line(step: Step, line: int, column: int) -> int:
    """The program's own line for a place in its rewritten text, or 0 for code that we added."""
    if step.rewriting != REWRITING:
        return 0  # its text cannot be made again, and no line is better than a wrong one
    tree = runnable(parse(step.code), step)
    text = ast.unparse(tree)
    offset = len("".join(text.split("\n")[line - 1 : line])[: column - 1].encode())
    ran = tree_of(text)
    return [0, *_lines_around(tree, ran, (line, offset))][-1]


def _lines_around(written: ast.AST, ran: ast.AST, place: tuple[int, int]) -> Iterator[int]:
    """From the outermost node that holds `place` to the innermost."""
    if type(written) is not type(ran):
        return
    if isinstance(ran, ast.stmt | ast.expr):
        end = (ran.end_lineno or 0, ran.end_col_offset or 0)
        if not (ran.lineno, ran.col_offset) <= place < end:
            return
        yield getattr(written, "lineno", 0)
    if not isinstance(ran, ast.JoinedStr):  # 3.11 misplaces what is inside
        for pair in zip(ast.iter_child_nodes(written), ast.iter_child_nodes(ran), strict=False):
            yield from _lines_around(*pair, place)
