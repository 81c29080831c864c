"""How the text shows what is not a plain word: raised digits, boxes, comments and the like."""

import re

# Unicode sets these aside for a program's own use. They carry through anydoc what it has no
# place for: the start of raised text, the end of a heading's automatic number, a new slide.
RAISED = "\ufdd0"
WORDS_START = "\ufdd1"
NEXT_SLIDE = "\ufdd2"

_STRUCK = "\ufdd3"

BOXES = {True: "☒", False: "☐"}

_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90},
    **{"l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}
_RAISED_NUMBER = re.compile(rf"{RAISED}(?:[-−]{RAISED}?)?\d+(?:{RAISED}\d+)*")


def resolved(text: str) -> str:
    """A raised number gets a caret, or 10 to the 6th would read as 106."""
    text = _RAISED_NUMBER.sub(lambda number: f"^{number[0]}", text)
    return (
        text.replace(RAISED, "")
        .replace(WORDS_START, "")
        .replace(2 * _STRUCK, "")
        .replace(_STRUCK, "~~")
    )


def struck(text: str) -> str:
    """It stands between ~~ and ~~, once resolved."""
    words = text.strip()
    return text.replace(words, _STRUCK + words + _STRUCK, 1) if words else text


def aside(kind: str, text: str) -> str:
    """In brackets, so that neither a reader nor `fields` takes it for the document's own words."""
    return f"[{kind}: {' '.join(text.split())}]" if text.strip() else ""


def comment(text: str, author: str = "", about: str = "") -> str:
    about = " ".join(about.split())
    about = about if len(about) <= 80 else f"{about[:80]}…"
    return aside("Comment" + (author and f" by {author}") + (about and f' on "{about}"'), text)


def label(marker: str, position: int) -> str:
    """An item's number, for a marker such as "decimal", "lower_alpha" or "upper_roman"."""
    if marker == "bullet":
        return "-"
    if marker == "decimal" or not 0 < position < 4000:
        return f"{position}."
    if marker.endswith("alpha"):
        rounds, letter = divmod(position - 1, 26)
        text = chr(ord("a") + letter) * (rounds + 1)  # Word goes on from z with aa, bb
    else:
        text = ""
        for numeral, value in _ROMAN.items():
            times, position = divmod(position, value)
            text += numeral * times
    return f"{text.upper() if marker.startswith('upper') else text}."
