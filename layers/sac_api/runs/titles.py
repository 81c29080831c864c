"""What a run is called in a list, and by which words it is found."""

import re

from sac_agent.run import Run
from sac_sdk.text import clip

CHARACTERS = 200
_DOCSTRING = re.compile(r"""\s*("{3}|'{3})(.+?)\1""", re.DOTALL)
_FIRST_LINE = re.compile(r"^(?!import |from \S+ import |#!)[#\s]*+(.+)", re.MULTILINE)


def title(run: Run) -> str:
    """Its question or saved name, or else its program's docstring, comment or first statement."""
    code = run.steps[0].code[:5_000] if run.steps else ""
    docstring, line = _DOCSTRING.match(code), _FIRST_LINE.search(code)
    words = run.request.question or run.request.program or (docstring and docstring[2])
    return clip(" ".join((words or (line and line[1]) or "").split()), CHARACTERS) or "A program"


def has_words(run: Run, words: str) -> bool:
    parts = [run.request.question, run.request.program, *(step.code for step in run.steps)]
    text = "\n".join(filter(None, parts)).casefold()
    return all(word in text for word in words.casefold().split())
