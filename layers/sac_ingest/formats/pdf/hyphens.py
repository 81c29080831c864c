"""Words that a line's end cuts in two. The rest of the text shows whose hyphen is their own."""

import re

from sac_sdk.documents import PAGE_BREAK

_CUT = "\ufffe"
_ENDS_CUT = re.compile(r"(?<=[^\W\d])[-‐\xad]$")
_HALVES = re.compile(rf"(?<![\w-])([\w-]+){_CUT}(\s*)([\w-]+)(\S* ?)")
_WORD = re.compile(rf"[\w-]+(?:{_CUT}\s*[\w-]+)?")
_CONJUNCTIONS = {"and", "or", "und", "oder"}  # as in "pre- and post-tax"
_PREFIXES = {"non", "self"}
_SHORTEST_HALF = 4  # of a compound: "with" and "out" are words, yet "without" has no hyphen


def marked(line: str) -> str:
    """With a mark for the hyphen at its end, if it has one."""
    return line[:-1] + _CUT if _ENDS_CUT.search(line[-2:]) else line


def mended(text: str) -> str:
    """Without the marks. A word that is cut by a page break goes on the first of the pages."""
    if _CUT not in text:
        return text
    known = set(_WORD.findall(text.lower()))

    def mend(halves: re.Match[str]) -> str:
        head, space, tail, rest = halves.groups()
        if (joint := _joint(head, tail, known)) is None:
            return halves[0]
        return f"{head}{joint}{tail}" + (rest.rstrip() + space if PAGE_BREAK in space else rest)

    # Twice, as one match may use up the start of the next.
    return _HALVES.sub(mend, _HALVES.sub(mend, text)).replace(_CUT, "-")


def _joint(head: str, tail: str, known: set[str]) -> str | None:
    first, second = head.lower(), tail.lower()
    if f"{first}-{second}" in known or "-" in head + tail or not (head + tail).isalpha():
        return "-"
    if first + second in known:
        return ""
    if tail in _CONJUNCTIONS:
        return None
    is_compound = first in _PREFIXES or all(
        len(half) >= _SHORTEST_HALF and half in known for half in (first, second)
    )
    return "" if (tail.islower() or (head + tail).isupper()) and not is_compound else "-"
