"""A document's structure apart from its content, to tell which ones share a template."""

import re
from collections import Counter
from itertools import pairwise

from sac_sdk.documents import Record
from sac_sdk.pure.structure import fields, headings, tables

SAME = 0.5  # the similarity from which two signatures count as one template
EXAMINED = 30_000  # characters at the start of a document
FEATURES = 40
NUMBERED_WORD = re.compile(r"(?<![^\W_])[^\W\d_]*+\d[\w.-]*")
WORD = re.compile(r"[^\W\d_]+|0")
# Letters and then a number that is no year, as in INV20417, case_881 or po/2291.
IDENTIFIER = re.compile(r"\b([^\W\d_]{1,10})[-_/:#]?(?!(?:19|20)\d\d\b)\d{3}")
# Of several in one heading this kind is preferred, because stored baselines have it.
HYPHENATED = re.compile(r"\b([A-Z]{2,10})-\d{3}")
OPENING = 2_000  # characters
PAIRS = 40
TOKEN = re.compile(r"[^\W\d_]{1,30}|[0|=:;{<\t]")  # with the marks that set values apart
HEADING = re.compile(r"^#.*", re.MULTILINE)


def signature(text: str) -> list[str]:
    """The headings, labels and table headers, with whatever varies among pages masked."""
    text = text[:EXAMINED]
    marks = [f"h{level} {shape(words)}" for _, level, words in headings(text.split("\n"))]
    labels = [f"label {shape(label)}" for label in fields(text)]
    columns = [
        f"column {shape(str(name))}" for rows in tables(text) if rows for name in rows[0]["cells"]
    ]
    kinds = (list(dict.fromkeys(kind))[:FEATURES] for kind in (marks, labels, columns))
    return sorted(feature for kind in kinds for feature in kind) or ["prose"]


def layout(text: str) -> list[str]:
    """What a baseline stores: the signature and, if that is a title at most, the first words."""
    features = signature(text)
    if features[1:] or features[0].startswith(("label ", "column ")):
        return features
    body = NUMBERED_WORD.sub("0", HEADING.sub("", text[:OPENING]).lower())
    pairs = dict.fromkeys(pairwise(["^", *TOKEN.findall(body), "$"]))
    return [*features, *(f"words {one} {other}" for one, other in list(pairs)[:PAIRS])]


def similarity(one: list[str], other: list[str]) -> float:
    """From 0 to 1: the share of their features that two signatures have in common."""
    either = {*one, *other}
    return len(set(one) & set(other)) / len(either) if either else 1.0


def shape(heading: str) -> str:
    """A short heading, masked. A long one is content: `*`, and its identifier's letters."""
    words = masked(heading[:200])
    if len(words) <= 3:
        return " ".join(words)[:60]
    code = HYPHENATED.search(heading[:200]) or IDENTIFIER.search(heading[:200])
    return f"* {code[1].lower()} 0" if code else "*"


def masked(line: str) -> list[str]:
    """A line's words, with 0 for each that holds a digit."""
    return WORD.findall(NUMBERED_WORD.sub("0", line.lower()))


def grouped(documents: list[Record]) -> list[list[Record]]:
    """By layout, the largest group first, and in each the one that shows it best first."""
    signatures = [signature(document["text"]) for document in documents]
    spread = Counter(feature for own in signatures for feature in own)
    groups: list[list[tuple[Record, list[str]]]] = []
    for document, whole in zip(documents, signatures, strict=True):
        # A feature that no other document has is content, unless it has nothing else.
        own = [feature for feature in whole if spread[feature] > 1] or whole
        likeness = [max(similarity(own, other) for _, other in group) for group in groups]
        if likeness and max(likeness) >= SAME:
            groups[likeness.index(max(likeness))].append((document, own))
        else:
            groups.append([(document, own)])
    return [_best_first(group) for group in sorted(groups, key=len, reverse=True)]


def _best_first(group: list[tuple[Record, list[str]]]) -> list[Record]:
    """Of the typical documents, the longest is the likeliest to show which parts repeat."""
    typical = [sum(similarity(own, other) for _, other in group) for _, own in group]
    merits = [
        (score >= 0.85 * max(typical), len(document["text"]))
        for score, (document, _) in zip(typical, group, strict=True)
    ]
    return [group[n][0] for n in sorted(range(len(group)), key=merits.__getitem__, reverse=True)]
