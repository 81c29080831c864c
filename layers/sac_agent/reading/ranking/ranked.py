"""Reads for one column in rounds: the likeliest passages first, learning from each answer.

Passages of many documents are screened in one call, which is cheap. Each that is picked is then
read with its neighbours in a call of its own, and only that can fill a cell.
"""

from collections import Counter
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from sac_agent.reading import prompts
from sac_agent.reading.cache import digest
from sac_agent.reading.cells import Cell, Cells, asking
from sac_agent.reading.passages import PASSAGE_BYTES, Span, spans
from sac_agent.reading.ranking import examples, stopping
from sac_agent.reading.reader import Job
from sac_sdk.messages.reading import Text

if TYPE_CHECKING:
    from sac_agent.reading.ranking.ranker import Ranker

SCREENED_PASSAGES = 30  # in one call
GROWTH = 0.1  # a round reads this share of what has been read, or one call's worth


class Passage(NamedTuple):
    document: int
    span: Span
    text: str


class Passages:
    """Those of some documents, numbered as their ranker numbers them. Columns share them."""

    def __init__(self, texts: list[Text], first: int) -> None:
        self.documents = range(first, len(texts))
        self.all: list[Passage] = []
        self.numbers: dict[int, range] = {}
        for n in self.documents:
            text, before = texts[n].text, len(self.all)
            self.all += [Passage(n, s, text[s[0] : s[1]]) for s in spans(text, PASSAGE_BYTES)]
            self.numbers[n] = range(before, len(self.all))

    @cached_property
    def ranker(self) -> "Ranker":
        from sac_agent.reading.ranking.ranker import Ranker

        return Ranker([[self.all[p].text for p in own] for own in self.numbers.values()])

    def with_neighbours(self, p: int) -> Span:
        own = self.numbers[self.all[p].document]
        return self.all[max(p - 1, own[0])].span[0], self.all[min(p + 1, own[-1])].span[1]


class RankedReading:
    def __init__(self, cells: Cells, passages: Passages, depth: int) -> None:
        self._cells, self._passages, self._depth = cells, passages, depth
        self._examples = examples.of(cells)
        # The documents that an earlier reading settled only teach the ranker.
        self._unsettled = {n for n in passages.documents if cells.cells[n].depth < depth}
        size = sum(len(passages.numbers[n]) for n in self._unsettled)
        self._patience = stopping.patience(size, depth)
        self._verdicts: dict[int, bool] = {}  # by passage, in the order of reading
        self._picked: dict[int, None] = {}  # by the screening, and yet to be read on their own
        self._recall()
        self.is_done = self._is_settled = False

    def next_round(self) -> list[Job]:
        """None are left once the rule says to stop, or every open passage has been read."""
        if jobs := self._confirmations():
            return jobs
        best = [] if stopping.is_enough(self._finds(), self._patience) else self._best()
        self.is_done = not best
        calls = range(0, len(best), SCREENED_PASSAGES)
        return [self._screening(best[n : n + SCREENED_PASSAGES]) for n in calls]

    def account(self) -> None:
        """Bring the cells' figures up to date. If the reading is done, they are settled."""
        if self._is_settled:
            return
        cells, passages, self._is_settled = self._cells, self._passages, self.is_done
        read: Counter[int] = Counter()
        for p in self._verdicts:
            read[passages.all[p].document] += len(passages.all[p].text)
        screened = Counter(passages.all[p].document for p in self._verdicts)
        doubtful = {passages.all[p].document for p in self._picked}
        for n in self._unsettled:
            cell, whole = cells.cells[n], screened[n] == len(passages.numbers[n])
            whole = cell.whole or (whole and n not in doubtful and n not in cells.failed)
            size = len(cells.texts[n].text) if whole else max(cell.read, read[n])
            cells.cells[n] = replace(cell, read=size, whole=whole)
        unread = sum(cells.cells[n].is_open for n in self._unsettled)
        low, high = stopping.missing(self._finds(), unread, stopped_by_rule=self.is_done)
        shares = (low / unread, high / unread) if unread else (0, 0)
        for n in sorted(self._unsettled):
            if n in cells.failed and cells.cells[n].is_open:
                cells.cells[n].missing = (0, 1)
            elif self.is_done:
                cells.keep(n, replace(cells.cells[n], depth=self._depth, missing=shares))
            else:
                cells.cells[n].missing = shares

    def _recall(self) -> None:
        """Take up the screenings in the cache, in the order in which they were made."""
        cells, passages = self._cells, self._passages
        places = [place for place in cells.cache.places() if place[1].startswith("screened ")]
        known = {document for document, _ in places}
        numbers: dict[tuple[str, str], list[int]] = {}
        for n in passages.documents:
            for p in passages.numbers[n] if cells.texts[n].id in known else ():
                numbers.setdefault(self._place(p), []).append(p)
        for place in places:
            for p in numbers.get(place, ()):
                self._screened(p, bool(cells.cache.get(*place, bool)))

    def _finds(self) -> list[bool]:
        found: set[int] = set()
        finds = []
        for p, verdict in self._verdicts.items():
            if (n := self._passages.all[p].document) in self._unsettled:
                finds.append(verdict and n not in found)
                found.update([n] * verdict)
        return finds

    def _best(self) -> list[int]:
        cells, documents = self._cells.cells, self._passages.documents
        open_ = {n for n in self._unsettled if cells[n].is_open} - self._cells.failed.keys()
        if not open_:
            return []
        # What a whole reading found has no verdict on a passage, yet teaches as well as one.
        taught = {self._passages.all[p].document for p, yes in self._verdicts.items() if yes}
        answers = (cells[n].answer for n in documents if n not in taught)
        quotes = [answer.quotes[0][0] for answer in answers if answer]
        ranker = self._passages.ranker
        scores = ranker.scores(
            [self._cells.column.wording, *self._examples, *quotes], self._verdicts
        )
        calls = max(1, round(GROWTH * len(self._verdicts) / SCREENED_PASSAGES))
        closed = [n - documents.start for n in documents if n not in open_]
        return ranker.best(scores, calls * SCREENED_PASSAGES, list(self._verdicts), closed)

    def _screening(self, batch: list[int]) -> Job:
        """One passage could tell the reader to pass over the others. So a known match is hidden
        among them, and if the reader does not pick it, each half is screened again on its own."""
        texts = [self._passages.all[p].text for p in batch]
        matches = [self._passages.all[p].text for p, yes in self._verdicts.items() if yes]
        matches = matches or self._examples
        shown: list[int | None] = list(batch)
        if matches and len({self._passages.all[p].document for p in batch}) > 1:
            chance = int(digest(texts), 16)
            texts.insert(chance % len(batch), matches[chance % len(matches)])
            shown.insert(chance % len(batch), None)

        def take(reply: str) -> list[Job]:
            numbers = prompts.numbers_in(reply)
            picked = [p for n, p in enumerate(shown) if n in numbers]
            if None in shown and None not in picked:
                half = len(batch) // 2
                return [self._screening(batch[:half]), self._screening(batch[half:])]
            for p in batch:
                self._cells.cache.put(*self._place(p), p in picked)
                self._screened(p, p in picked)
            return []

        def fail(why: str) -> None:
            self._cells.failed |= {self._passages.all[p].document: why for p in batch}

        return Job(prompts.for_screening(self._cells.column, texts), take, fail)

    def _screened(self, p: int, picked: bool) -> None:
        self._verdicts[p] = False
        if picked:
            self._picked[p] = None
            self._judge(p)

    def _confirmations(self) -> list[Job]:
        """One for each document. Its other picks wait to see whether they are needed."""
        cells, jobs = self._cells, {}
        for p in self._picked:
            n = self._passages.all[p].document
            is_wanted = n in self._unsettled and cells.cells[n].is_open and n not in cells.failed
            if is_wanted and n not in jobs:
                span = self._passages.with_neighbours(p)
                jobs[n] = asking([cells], n, span, partial(self._judge, p))
        return list(jobs.values())

    def _judge(self, p: int) -> None:
        """Take the answer to a picked passage, if there is one yet."""
        n = self._passages.all[p].document
        start, end = span = self._passages.with_neighbours(p)
        if answer := self._cells.answer(n, span):
            del self._picked[p]
            self._verdicts[p] = answer.value is not None
            if self._verdicts[p] and self._cells.cells[n].is_open:
                self._cells.keep(n, Cell(answer, read=end - start))

    def _place(self, p: int) -> tuple[str, str]:
        passage = self._passages.all[p]
        return self._cells.texts[passage.document].id, f"screened {digest(passage.text)}"
