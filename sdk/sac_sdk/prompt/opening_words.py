"""Where a document has no structure to know its template by, the words that it opens with."""

import re
from itertools import pairwise

from sac_sdk.prompt.layouts import NUMBERED_WORD, signature

OPENING = 2_000  # characters
PAIRS = 40
TOKEN = re.compile(r"[^\W\d_]{1,30}|[0|=:;{<\t]")  # with the marks that set values apart
HEADING = re.compile(r"^#.*", re.MULTILINE)


def layout(text: str) -> list[str]:
    """Its signature and, if that is a title at most, its first pairs of words, numbers masked."""
    features = signature(text)
    if features[1:] or features[0].startswith(("label ", "column ")):
        return features
    body = NUMBERED_WORD.sub("0", HEADING.sub("", text[:OPENING]).lower())
    pairs = dict.fromkeys(pairwise(["^", *TOKEN.findall(body), "$"]))
    return [*features, *(f"words {one} {other}" for one, other in list(pairs)[:PAIRS])]
