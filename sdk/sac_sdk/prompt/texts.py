"""What a spread of documents is like to read: how long, in which languages, and whether prose."""

import re
import unicodedata
from collections import Counter
from statistics import median

from sac_sdk.index.languages import language_of
from sac_sdk.text import tokens

EXAMINED = 6_000  # characters of each document
PARAGRAPH_BYTES = 200  # a shorter block is a heading, a label or a line of a form
PROSE_SHARE = 0.6
_MARKED = re.compile(r"^\s*(?:[-*+|#]|```|https?://).*", re.MULTILINE)


def is_prose(texts: list[str]) -> bool:
    """Whether over a third of the documents are mostly paragraphs, not lists or tables."""
    return 3 * sum(map(_is_paragraphs, texts)) > len(texts)


def described(texts: list[str]) -> str:
    sizes = [tokens(text[:EXAMINED]) * max(1, len(text) / EXAMINED) for text in texts]
    languages = Counter(filter(None, (_language(text[:EXAMINED]) for text in texts)))
    size = float(f"{median(sizes):.2g}")
    line = f"{'prose of ' * is_prose(texts)}about {size:,.0f} tokens each"
    return ", ".join([line, *(name for name, _ in languages.most_common(4))])


def _is_paragraphs(text: str) -> bool:
    text = text[:EXAMINED]
    blocks = (" ".join(block.split()) for block in re.split(r"\n\s*\n", _MARKED.sub("", text)))
    sizes = (len(block.encode()) for block in blocks if re.search(r"[.!?。।](?:\s|$)|。", block))
    long = sum(size for size in sizes if size >= PARAGRAPH_BYTES)
    return long > PROSE_SHARE * len(" ".join(text.split()).encode())


def _language(text: str) -> str | None:
    if known := language_of(text):
        return known.title()
    letters = filter(str.isalpha, text[:500])
    scripts = Counter(unicodedata.name(letter, "LATIN").split()[0] for letter in letters)
    script = max(scripts, key=scripts.__getitem__, default="LATIN")
    return None if script == "LATIN" else f"{script if script == 'CJK' else script.title()} script"
