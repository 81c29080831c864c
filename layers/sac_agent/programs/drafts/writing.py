"""From the steps of a run to a file that a person would keep."""

import ast
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from sac_agent.programs.drafts.dependencies import bound_by
from sac_agent.programs.drafts.editing import WIDTH, Text
from sac_agent.programs.drafts.lifting import lifted
from sac_agent.programs.drafts.pruning import called, pruned
from sac_agent.programs.limits import TIDIED_STATEMENTS
from sac_agent.programs.parameters import declared, literal
from sac_agent.run import Run
from sac_agent.shortfalls.raised_code import FAILED_LINE
from sac_sandbox.gaps.fstrings import portable
from sac_sandbox.gaps.template import tree_of
from sac_sandbox.source.names import FORGOTTEN
from sac_sandbox.source.prepare import History, parse, prepare
from sac_sdk.errors import Invalid
from sac_sdk.registry import FUNCTIONS

RESET = "emit([], replace=True)\n"
PRELOADED = FORGOTTEN | {"re": "import re"}


def drafts(
    runs: list[Run], question: str | None, params: dict[str, Any], *, lift: bool = True
) -> list[str]:
    """Programs that may give the rows of the last of `runs`, the tidiest first.

    Each of `runs` follows up the one before.
    """
    earlier, last = _steps(runs)
    # The rows of an earlier run, and an answer that was put off, are not this run's.
    earlier = [(_unanswered(code), line) for code, line in earlier]
    last = [(_unanswered(code), line) for code, line in last[:-1]] + last[-1:]
    # Beside rows, an answer written out in full would be wrong once they had changed.
    if any("emit" in code for code, _ in last):
        last = [(_unanswered(code, but_computed=True), line) for code, line in last]
    steps = [*earlier, *([(RESET, None)] if earlier else []), *last]
    clean = [_until(code, line) for code, line in steps]
    bodies = []
    if sum(isinstance(n, ast.stmt) for n in ast.walk(parse("".join(clean)))) <= TIDIED_STATEMENTS:
        # A model often mends its program and emits it all again, under the same key.
        final = max((n for n, code in enumerate(clean) if "emit" in code), default=0)
        versions = ([*clean[:final], RESET, *clean[final:]], clean)
        bodies = [pruned("\n".join(version)) for version in versions]
        if not any(body.strip() for body in bodies):
            return []
    files = [_tidy_file(body, question, params, lift) for body in bodies if body.strip()]
    files.append(_file(question, _defaults("".join(clean), params), "\n".join(clean)))
    return list(dict.fromkeys(files))


def question_of(code: str) -> str | None:
    return ast.get_docstring(parse(code))


Ran = tuple[str, int | None]  # a step's code, and the line on which it raised


def _steps(runs: list[Run]) -> tuple[list[Ran], list[Ran]]:
    """Those that ran, of the earlier runs and of the last."""
    history = History()
    found: list[list[Ran]] = []
    for run in runs:
        found.append([])
        for step in run.steps:
            code = re.sub(r"\r\n?", "\n", step.code.removeprefix("\ufeff")).rstrip() + "\n"
            if step.state != "committed":
                continue
            try:
                _, history = prepare(code, history)
            except Invalid:
                continue
            place = FAILED_LINE.search(step.error or "")
            line = int(place[1]) if place else 0 if step.error else None
            found[-1].append((portable(code), line))
    return [step for steps in found[:-1] for step in steps], found[-1]


def _unanswered(code: str, *, but_computed: bool = False) -> str:
    """With `finish` turned to `print`, so that lines keep their numbers."""
    text = Text(code)
    calls = (n for n in ast.walk(text.tree) if isinstance(n, ast.Call) and called(n) == "finish")
    if but_computed:
        calls = (call for call in calls if call.args and literal(call.args[0]))
    return text.edited((*text.span(call.func), "print") for call in calls)


def _until(code: str, line: int | None) -> str:
    """The statements before the one that raised. A saved program never hides an error."""
    if line is None:
        return code
    text = Text(code)
    return text.without({each for each in text.tree.body if (each.end_lineno or 0) >= line})


def _tidy_file(body: str, question: str | None, params: dict[str, Any], lift: bool) -> str:
    settings = _defaults(body, params)
    if lift:
        lines, body = lifted(body)
        settings += lines
    text = Text(body)
    imports = [each for each in text.tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
    body = text.without(set(imports), comments=False)
    header = _imports(imports, parse("\n".join([*settings, body])))
    return _file(question, [*header, "", *settings], body)


def _defaults(code: str, params: dict[str, Any]) -> list[str]:
    known = declared(code)
    wanted = known.overrides(params).items()
    used = [(name, value) for name, value in wanted if name in known.defaults or not known.closed]
    return [f"params.setdefault({name!r}, {value!r})" for name, value in used]


def _imports(written: list[ast.Import | ast.ImportFrom], tree: ast.Module) -> list[str]:
    """One import for each name in use, the preloaded ones too."""
    nodes = list(ast.walk(tree))
    bound = {name for node in nodes for name in bound_by(node)}
    bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    calls = {called(node) for node in nodes} - defined
    preloaded = [tree_of(PRELOADED[name]).body[0] for name in (used - bound) & PRELOADED.keys()]
    origins = {name: (origin, alias) for name, origin, alias in _aliases([*preloaded, *written])}
    for name in {*FUNCTIONS, "params"} & used & (calls | (used - bound)):
        origins.setdefault(name, ("sac_sdk", name))
    modules: dict[str, list[str]] = {}
    for name, (origin, alias) in sorted(origins.items()):
        if name in used or (name == "*" and origin != "sac_sdk"):
            modules.setdefault(origin, []).append(alias)
    own = modules.pop("sac_sdk", [])
    lines = [f"import {alias}" for alias in modules.pop("", [])]
    lines += [f"from {origin} import {', '.join(modules[origin])}" for origin in sorted(modules)]
    return [*lines, "", f"from sac_sdk import {', '.join(own)}" if own else ""]


def _aliases(statements: list[ast.stmt]) -> Iterator[tuple[str, str, str]]:
    for statement in statements:
        for alias in getattr(statement, "names", []):
            [name] = bound_by(alias)
            yield name, getattr(statement, "module", None) or "", ast.unparse(alias)


def _file(question: str | None, header: list[str], body: str) -> str:
    head = "\n".join([_docstring(question) if question else "", "", *header])
    head = re.sub(r"\n{3,}", "\n\n", head).strip()
    return "\n\n".join(filter(None, [head, _spaced(body)])) + "\n"


def _spaced(body: str) -> str:
    """Without the runs of blank lines that statements leave when they go."""
    statements, lines = Text(body).tree.body, body.split("\n")
    inside = {n for each in statements for n in range(each.lineno - 1, each.end_lineno or 0)}
    kept = [
        line
        for number, line in enumerate(lines)
        if number in inside or line.strip() or lines[number - 1].strip()
    ]
    return "\n".join(kept).strip("\n")


def _docstring(question: str) -> str:
    escaped = re.sub(r'\\|"(?="|$)', r"\\\g<0>", question.strip().replace("\r\n", "\n"))
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in escaped)
    lines = [
        part
        for line in shown.split("\n")
        for part in textwrap.wrap(line, WIDTH - 6, break_long_words=False, break_on_hyphens=False)
        or [""]
    ]
    return '"""' + "\n".join(lines) + ('\n"""' if len(lines) > 1 else '"""')
