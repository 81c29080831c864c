"""A program's error, in few words: what went wrong, on which of its own lines, and the way out."""

import re

from pydantic_monty import MontyRuntimeError, MontySyntaxError

from sac_sandbox.gaps.imports import IMPORTABLE
from sac_sandbox.limits import MAX_ERROR
from sac_sandbox.process.output import shortened
from sac_sandbox.source.library import ANY_EDITION
from sac_sandbox.source.prepare import History, original_line, quoted

HINTS = {
    "No module named": f"You can import: sac_sdk, {', '.join(IMPORTABLE)}.",
    "cannot suspend in this synchronous context": (
        "Call the SDK from a loop or a comprehension, keep the results, and use those here."
    ),
    "does not support subclassing": "Hold the value in an attribute, or use it directly.",
    "'dict' object has no attribute": 'Hits and documents are dicts: write hit["title"].',
    "KeyError: text": "A hit from search() has only a snippet: fetch() it, or use scan().",
    "name 'dir' is not": 'For a dict use list(d), and for the SDK help("name").',
    "Max limit for backtracking": "Simplify the pattern's nested repeats, or match smaller pieces.",
}


def describe(
    error: MontyRuntimeError | MontySyntaxError, history: History, headline: str = ""
) -> str:
    headline = headline or shortened(error.display("type-msg"), MAX_ERROR)
    headline = re.sub(r" \(/_sac_\w+\.py\)|(?<=')_sac_", "", ANY_EDITION.sub("", headline))
    hints = [hint for sign, hint in HINTS.items() if sign in headline]
    places = [
        (int(feed[1]), frame.line, frame.column)
        for frame in error.traceback()
        if (feed := re.fullmatch(r"<python-input-(\d+)>", frame.filename))
    ]
    places = list(dict.fromkeys(places))
    lines = []
    for number, line, column in places[:1] + places[1:][-2:]:
        step = history.steps[number]
        if own := original_line(step, line, column):
            earlier = "" if step is history.steps[-1] else "an earlier step, "
            lines.append(f"  {earlier}{quoted(step.code, own)}")
    return "\n".join([headline, *dict.fromkeys(lines), *hints])
