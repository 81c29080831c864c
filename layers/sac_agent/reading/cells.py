"""One column's cells: what is known of each document, and the call that fills a cell."""

import math
import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from sac_agent.reading import prompts
from sac_agent.reading.cache import Cache, digest
from sac_agent.reading.passages import Span
from sac_agent.reading.reader import BadReply, Job
from sac_sdk.evidence.quotes import Source
from sac_sdk.messages.reading import Column, Coverage, Ending, Text
from sac_sdk.text import clip

UNSETTLED = -1
_LEFT_OUT = re.compile(r"\[?(?:\.\.\.|…)\]?")


class Answer(Struct, omit_defaults=True):
    """What a part of a document gave. Quotes are its own words, each with where it starts."""

    value: Any = None
    quotes: list[tuple[str, int | None]] = []


class Cell(Struct, omit_defaults=True):
    answer: Answer | None = None
    read: int = 0  # characters
    whole: bool = False
    depth: int = UNSETTLED  # of the ranked reading that stopped by its rule with this cell in it
    missing: tuple[float, float] = (0, 1)  # its share of that reading's range of misses

    @property
    def is_open(self) -> bool:
        """Whether reading more could fill it."""
        return not (self.answer or self.whole)

    @property
    def is_unfinished(self) -> bool:
        """Whether reading more could fill it, or add to its list."""
        return not self.whole and (self.answer is None or isinstance(self.answer.value, list))


class Cells:
    def __init__(self, column: Column, cache: Cache) -> None:
        self.column, self.cache = column, cache
        self.texts: list[Text] = []
        self.cells: list[Cell] = []
        self.failed: dict[int, str] = {}  # why, for each document with a call that failed

    def add(self, texts: list[Text]) -> None:
        self.texts += texts
        self.cells += [
            self.cache.get(text.id, f"cell {text.digest}", Cell)
            or Cell(whole=not text.text.strip())
            for text in texts
        ]

    def keep(self, n: int, cell: Cell) -> None:
        """A kept cell stands until its document changes, so a saved program's rows do too."""
        self.cells[n] = cell
        self.cache.put(self.texts[n].id, f"cell {self.texts[n].digest}", cell)

    def answer(self, n: int, span: Span) -> Answer | None:
        """What this part gave, if it has been read. A part may have moved within its document."""
        found = self.cache.get(self.texts[n].id, _key(self.texts[n], span), Answer)
        if found:
            found.quotes = [(q, None if at is None else at + span[0]) for q, at in found.quotes]
        return found

    def coverage(self, in_scope: int, scope: str, stop: Ending | None, depth: int) -> Coverage:
        cells = self.cells
        open_ = [cell for cell in cells if cell.is_open]
        unfinished = [cell for cell in cells if cell.is_unfinished]
        failed = any(cells[n].is_unfinished for n in self.failed)
        ended: Ending = "rule" if unfinished or in_scope > len(cells) else "whole"
        if stop and (in_scope > len(cells) or any(cell.depth < depth for cell in unfinished)):
            ended = stop
        elif failed:
            ended = "error"
        characters = sum(text.length for text in self.texts)
        return Coverage(
            function="find" if self.column.is_condition else "review",
            question=self.column.question,
            column=self.column.name or None,
            scope=scope,
            documents=in_scope,
            documents_ranked=len(cells),
            documents_read=sum(cell.read > 0 or cell.whole for cell in cells),
            documents_whole=sum(cell.whole for cell in cells),
            share_read=round(sum(cell.read for cell in cells) / characters, 4) if characters else 1,
            found=sum(cell.answer is not None for cell in cells),
            missing_low=math.floor(sum(cell.missing[0] for cell in open_) + 1e-6),
            missing_high=math.ceil(sum(cell.missing[1] for cell in open_) - 1e-6),
            partial_lists=len(unfinished) - len(open_),
            ended=ended,
            depth=max(0, min((cell.depth for cell in unfinished), default=0)),
        ).described()


def asking(columns: list[Cells], n: int, span: Span, then: Callable[[], None]) -> Job:
    """Only this call fills cells, and it shows the reader one document alone."""
    text, asked = columns[0].texts[n], [cells.column for cells in columns]
    part = Source(text.text[slice(*span)])

    def located(quote: str) -> list[tuple[str, int | None]]:
        """A quote with words left out of it counts as several."""
        for source in (part, Source(text.title)):
            if found := source.find(quote):
                return [(source.text[slice(*found)], found[0] if source is part else None)]
        pieces = [piece for piece in _LEFT_OUT.split(quote) if piece.strip()]
        if pieces and pieces != [quote]:
            return [one for piece in pieces for one in located(piece)]
        raise BadReply(f"The model's quote is not in the document: {clip(quote, 80)!r}")

    def take(reply: str) -> list[Job]:
        given = prompts.answers_in(reply, asked)
        answers = [
            Answer(value, [x for q in quotes for x in located(q)]) for value, quotes in given
        ]
        for cells, answer in zip(columns, answers, strict=True):
            cells.cache.put(text.id, _key(text, span), answer)
        then()
        return []

    def fail(why: str) -> None:
        for cells in columns:
            cells.failed[n] = why

    return Job(prompts.for_answers(asked, text.title, part.text), take, fail)


def _key(text: Text, span: Span) -> str:
    return f"answer {digest(text.title, text.text[slice(*span)])}"
