"""How the text shows what is not a plain word: raised digits, boxes, comments and the like."""

import re

# Unicode sets these aside for a program's own use. They carry through anydoc what it has no
# place for.
RAISED = "\ufdd0"  # starts raised text
WORDS_START = "\ufdd1"  # follows a heading's automatic number
NEXT_SLIDE = "\ufdd2"
HEADER_ROW = "\ufdd3"
_STRUCK = "\ufdd4"

BOXES = {True: "☒", False: "☐"}

_RAISED_NUMBER = re.compile(rf"{RAISED}(?:[-−]{RAISED}?)?\d+(?:{RAISED}\d+)*")


def resolved(text: str) -> str:
    """A raised number gets a caret, or 10 to the 6th would read as 106."""
    text = _RAISED_NUMBER.sub(lambda number: f"^{number[0]}", text)
    return (
        text.replace(RAISED, "")
        .replace(WORDS_START, "")
        .replace(HEADER_ROW, "")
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
