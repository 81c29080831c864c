"""What `find` and `review` are asked to read, and their account of how much they did."""

from typing import Any, Literal, Self

from msgspec import Struct

from sac_sdk.text import clip

CAVEATS = 5
Ending = Literal[
    "reading",  # it is still at work
    "whole",  # every document was read until it answered, or to its end
    "rule",  # the finds had thinned out
    "budget",
    "error",  # the reader failed, on some documents or on all
]


class Column(Struct):
    """The one column of `find` has no name."""

    name: str
    question: str
    schema: dict[str, Any]

    @property
    def is_condition(self) -> bool:
        return not self.name

    @property
    def wording(self) -> str:
        words = " ".join(self.question.split())
        return words if self.name in ("", self.question) else f"{self.name}: {words}"


class Text(Struct):
    """A document, as it is read."""

    id: str
    source: str
    title: str
    text: str
    digest: str
    length: int  # in characters
    size: int  # in bytes
    is_part: bool = False  # of a longer document


class Pool(Struct):
    """If there are fewer documents than are in scope, the rest did not fit."""

    in_scope: int
    documents: list[Text]


class Reading(Struct, kw_only=True):
    columns: list[Column]
    documents: list[Text] | None = None  # if they were given; else those of `query` and `filters`
    query: str | None = None
    filters: dict[str, Any] = {}
    scope: str = ""  # a digest of the three above
    everything: bool = False
    depth: int = 0  # how often the user has asked to read on


class Estimate(Struct):
    """The tokens that a reading would take, less what has been read before."""

    documents: int
    tokens: int
    tokens_low: int
    tokens_high: int
    whole: bool  # every document would be read to its end, or until it answers


class Coverage(Struct, kw_only=True):
    """How much a reading for one condition or column has read, and what it has probably missed.

    The range counts documents with an unread passage that answers. It leaves out the reader's own
    mistakes, and the documents beyond `documents_ranked`.
    """

    function: Literal["find", "review"]
    question: str
    column: str | None = None
    scope: str = ""  # the same for two readings of the same documents
    documents: int  # in scope
    documents_ranked: int  # fewer, where the index had to choose candidates
    documents_read: int  # at least in part
    documents_whole: int
    share_read: float  # of the text of those ranked
    found: int
    missing_low: int
    missing_high: int
    partial_lists: int = 0  # of those found, lists that are from a part of their document
    ended: Ending
    depth: int = 0
    summary: str = ""
    run: str | None = None  # the earlier run that read, if a follow-up uses its results

    def described(self) -> Self:
        share = f"{self.share_read:.1%}" if self.share_read < 0.1 else f"{self.share_read:.0%}"
        said = [
            f'"{clip(" ".join((self.column or self.question).split()), 60)}": '
            f"found in {self.found:,} of {self.documents:,} documents."
        ]
        if self.ended == "whole":
            said.append("The rest were read whole." if self.found < self.documents else "")
        else:
            how = {"budget": " before the budget ran out", "reading": " so far"}.get(self.ended, "")
            low, high = self.missing_low, self.missing_high
            amount = f"{low:,} to {high:,}" if low < high else f"{high:,}"
            said.append(
                f"{share} of the text was read{how}, in {self.documents_read:,} documents; "
                f"probably {amount} more were missed."
            )
        if self.partial_lists:
            said.append(f"In {self.partial_lists:,}, the list may lack items from unread text.")
        if (beyond := self.documents - self.documents_ranked) > 0:
            said.append(f"That leaves out {beyond:,} documents that the index did not propose.")
        self.summary = " ".join(filter(None, said))
        return self


def merged(earlier: list[Coverage], later: list[Coverage]) -> list[Coverage]:
    """A reading that was made again counts once."""
    return list({(c.question, c.column, c.scope): c for c in [*earlier, *later]}.values())


def caveat(coverage: list[Coverage]) -> str:
    """What an answer must add, whatever its own words claim."""
    partial = [one.summary for one in coverage if one.ended != "whole"]
    if (more := len(partial) - CAVEATS) > 0:
        partial[CAVEATS:] = [f"{more:,} more readings were partial too."]
    return "\n".join(f"Coverage: {line}" for line in partial)
