"""Whether a document looks like those that a source has had before.

A layout is a list of features: headings, labels and table headers. A document with no more than a
title is *plain*, and its layout has the pairs of words that it opens with, and its own name.
A *fruitful* layout is that of a document that gave rows, and a *barren* one of one that gave none.

A heading that gains an identifier is the same heading: older baselines recorded fewer kinds.
"""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from sac_agent.programs.baselines import Layout, Source
from sac_agent.programs.limits import KNOWN_LAYOUTS
from sac_sdk.prompt.layouts import SAME, similarity

WORDS, PAGE = "words ", "page "
HEADING = re.compile(r"h\d ")
FREE_TITLE = re.compile(r"prose|h\d \*")  # none, or a long one
IDENTIFIED = re.compile(r"^(h\d \*) .+")  # a long heading with an identifier
SETTLED = 3  # a top heading that this many layouts share is part of the template
VARIED = 5  # with this many one-off layouts that gave no rows, a source may have no template
SHARED_PAIRS = 3  # pages of one template share at least this many pairs of words


class Plain(NamedTuple):
    title: str
    page: str
    words: frozenset[str]

    @classmethod
    def of(cls, layout: Layout) -> "Plain":
        title = next(each for each in layout if not each.startswith((WORDS, PAGE)))
        page = next((each for each in layout if each.startswith(PAGE)), "")
        return cls(title, page, frozenset(each for each in layout if each.startswith(WORDS)))


class KnownLayouts:
    def __init__(self, source: Source) -> None:
        self._giving = min(source.gave_rows, KNOWN_LAYOUTS)
        self._fruitful, plain_fruitful = split(source.fruitful)
        self._barren, plain_barren = split(source.barren)
        self._plain_fruitful = [Plain.of(layout) for layout in plain_fruitful]
        self._plain_barren = [Plain.of(layout) for layout in plain_barren]

    def has(self, layout: Layout, *, gave_rows: bool | None = None) -> bool:
        """`gave_rows` is what the document did in the last good run, and None if it is new."""
        if is_plain(layout):
            return self._has_words(Plain.of(layout), gave_rows)
        plain = [*self._plain_fruitful, *([] if gave_rows else self._plain_barren)]
        if layout[1:] and any({old.title} == {*map(_bare, layout)} for old in plain):
            return True
        return self._has_structure(layout, [] if gave_rows else self._barren)

    @cached_property
    def has_template(self) -> bool:
        """In a folder of letters and notes, most of which give nothing, no layout is a surprise."""
        structured = [*self._fruitful, *self._barren]

        def lone(layouts: list[Layout], pages: list[Plain]) -> int:
            peers = (sum(_are_alike(one, other) for other in structured) - 1 for one in layouts)
            return sum(not n for n in peers) + sum(not self._shared_words[page] for page in pages)

        barren = lone(self._barren, self._plain_barren)
        one_offs = barren + lone(self._fruitful, self._plain_fruitful)
        every = self._giving + len(self._barren) + len(self._plain_barren)
        return barren < VARIED or one_offs <= every / 2

    def _has_structure(self, layout: Layout, barren: list[Layout]) -> bool:
        """Whether it is like a known layout, and has every feature that the fruitful ones share.

        Similarity is not enough: one renamed label hardly changes a page, but breaks a parser.
        """
        alike = [set(known) for known in self._fruitful if _are_alike(layout, known)]
        if not alike and (columns := _columns(layout)):
            # In a table of two columns each first cell passes for a label, so no two are alike.
            tabled = [set(known) for known in self._fruitful if _columns(known) == columns]
            alike = tabled if tabled[1:] else []
        required = set.intersection(*alike) if alike else set()
        if len(alike) < SETTLED:
            required -= set(_topmost([feature for known in alike for feature in known]))
        missing = required.difference(layout, map(_bare, layout))
        if alike and not missing:
            return True
        return any(_are_alike(layout, known) and missing.isdisjoint(known) for known in barren)

    def _has_words(self, new: Plain, gave_rows: bool | None) -> bool:
        """If known pages share their opening words, it must too. Free prose always passes."""
        fruitful, barren = self._plain_fruitful, [] if gave_rows else self._plain_barren
        own_titles = (new.title, _bare(new.title))
        if gave_rows is False and any(old.title in own_titles for old in barren):
            return True  # such as a list of links, whose words change every week
        titles = Counter(title for title, _ in {old[:2] for old in [*fruitful, *barren]})

        def matches(old: Plain, *, for_any: bool) -> bool:
            same = old.title in own_titles
            free = titles[old.title] == 1 or bool(FREE_TITLE.fullmatch(old.title))
            if shared := self._shared_words[old]:
                return (same or free) and len(shared & new.words) >= len(shared) / 3
            return same or (free and for_any)

        return any(matches(old, for_any=not gave_rows) for old in fruitful) or any(
            matches(old, for_any=False) for old in barren
        )

    @cached_property
    def _shared_words(self) -> dict[Plain, frozenset[str]]:
        """The word pairs that each plain page shares with the one most like it, if many."""
        pages, none = [*self._plain_fruitful, *self._plain_barren], frozenset[str]()
        found = {}
        for one in pages:
            shared = (one.words & other.words for other in pages if other.page != one.page)
            most = max(shared, key=len, default=none)
            found[one] = most if len(most) >= max(SHARED_PAIRS, len(one.words) / 4) else none
        return found


def is_plain(layout: Layout) -> bool:
    return any(feature.startswith(WORDS) for feature in layout)


def split(layouts: list[Layout]) -> tuple[list[Layout], list[Layout]]:
    """Those with a structure, and the plain ones."""
    return [each for each in layouts if not is_plain(each)], list(filter(is_plain, layouts))


def _bare(feature: str) -> str:
    """Without its identifier, if it is a heading that has one."""
    return IDENTIFIED.sub(r"\1", feature)


def _are_alike(one: Layout, other: Layout) -> bool:
    one = [*{_bare(each) if each not in other and _bare(each) in other else each for each in one}]
    return similarity(one, other) >= SAME or similarity(_untitled(one), _untitled(other)) >= SAME


def _columns(layout: Layout) -> Layout:
    return [feature for feature in layout if feature.startswith("column ")]


def _untitled(layout: Layout) -> Layout:
    """On a page with few features, a title of its own would outweigh the template."""
    top = _topmost(layout)
    return [each for each in layout if each not in top] if len(top) == 1 < len(layout) else layout


def _topmost(features: list[str]) -> list[str]:
    headings = sorted(filter(HEADING.match, features))
    return [each for each in headings if each[:2] == headings[0][:2]]
