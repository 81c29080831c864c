"""A reading of some documents for some columns: what it would cost, and the reading itself."""

from typing import Any

import msgspec

from sac_agent.context import Context
from sac_agent.limits import CEILING_TOKENS
from sac_agent.models.port import Model
from sac_agent.reading import costs, progress
from sac_agent.reading.cache import Cache
from sac_agent.reading.cells import Cells
from sac_agent.reading.ranking import examples
from sac_agent.reading.ranking.ranked import Passages, RankedReading
from sac_agent.reading.reader import Reader
from sac_agent.reading.whole import WholeReading
from sac_agent.runs.budget import spent
from sac_agent.stores.port import Store
from sac_sandbox.port import Sandbox
from sac_sdk import limits
from sac_sdk.errors import TooLarge
from sac_sdk.filters import View
from sac_sdk.messages.reading import Coverage, Ending, Estimate, Pool, Reading, Text, merged

WHOLE_TOKENS = 50_000  # for each column: a ranked reading seldom costs less
FURTHER_FINDS = 0.02  # a pool of candidates that adds no more than this share is the last
PROBES = 30


class Refused(Exception):
    """Nothing has been spent. The message names the budget that is needed."""


class Table:
    def __init__(
        self, store: Store, sandbox: Sandbox, view: View, model: Model | None, reading: Reading
    ) -> None:
        self._sandbox, self._view, self._reading = sandbox, view, reading
        self.columns = [Cells(one, Cache(store, view, model, one)) for one in reading.columns]
        self.texts: list[Text] = []
        self._ranked: list[RankedReading] = []
        self._first = 0  # of the texts, the first of the pool that is being read
        given = reading.documents
        pool = self._pool() if given is None else Pool(len(given), given)
        self.in_scope, self._is_large = pool.in_scope, len(pool.documents) < pool.in_scope
        if self._is_large and (reading.everything or not reading.columns[0].is_condition):
            raise TooLarge(
                f"{pool.in_scope:,} documents are too many for a row each, or to read whole: the "
                f"limit is {limits.POOL_DOCUMENTS:,}, with {limits.POOL_CHARACTERS:,} characters. "
                'Narrow the filters, or choose documents with find() and without read="all".'
            )
        self._add(pool.documents)

    def estimate(self) -> Estimate:
        if self._is_large:
            return costs.of_candidates(self.in_scope)
        if wanted := self._to_read_whole():
            return costs.of_whole(wanted, self.in_scope)
        return costs.of_ranked(self.columns, self._reading.depth, self.in_scope)

    def read(self, context: Context) -> Reader:
        reader = Reader(context, lambda: self._save(context))
        estimate = self.estimate()
        if estimate.whole and estimate.tokens <= reader.tokens_left:
            reader.read(WholeReading(self._to_read_whole()).jobs())
        elif reader.tokens_left < min(costs.FIRST_ROUNDS * len(self.columns), estimate.tokens) or (
            estimate.tokens and self._reading.everything
        ):
            raise Refused(
                f"reading {self.in_scope:,} documents would take about {estimate.tokens:,} tokens, "
                f"and {max(0, reader.tokens_left):,} are left for it. {self.budget_needed(context)}"
            )
        elif self._is_large:
            self._read_candidates(reader)
        else:
            self._read_ranked(reader)
        for cells in self.columns:
            cells.cache.merge()
        return reader

    def budget_needed(self, context: Context) -> str:
        total = costs.rounded(spent(context.run) + self.estimate().tokens_high + costs.MARGIN)
        ceiling = " The operator's SAC_MAX_TOKENS must allow that." * (total > CEILING_TOKENS)
        return f"Set max_tokens to {total:,}{' for each branch' * context.in_branch}.{ceiling}"

    def coverage(self, stop: Ending | None) -> list[Coverage]:
        depth = 1_000 if self._reading.everything else self._reading.depth
        return [
            cells.coverage(self.in_scope, self._reading.scope, stop, depth)
            for cells in self.columns
        ]

    def _to_read_whole(self) -> dict[int, list[Cells]]:
        """The unfinished columns of each document, unless a ranked reading would be cheaper."""

        def wanted(below_depth: float) -> dict[int, list[Cells]]:
            columns = {
                n: [
                    c
                    for c in self.columns
                    if c.cells[n].is_unfinished and c.cells[n].depth < below_depth
                ]
                for n in range(len(self.texts))
            }
            return {n: own for n, own in columns.items() if own}

        is_small = sum(costs.of_text(text, 1) for text in self.texts) <= WHOLE_TOKENS
        if self._reading.everything or is_small:
            return wanted(float("inf"))
        unsettled = wanted(self._reading.depth)
        sharing = len({id(cells) for own in unsettled.values() for cells in own})
        return unsettled if costs.of_whole(unsettled, 0).tokens <= WHOLE_TOKENS * sharing else {}

    def _read_ranked(self, reader: Reader) -> None:
        depth = self._reading.depth
        columns = [
            cells
            for cells in self.columns
            if any(cell.is_open and cell.depth < depth for cell in cells.cells[self._first :])
        ]
        if not columns:
            return
        reader.read(examples.asking(columns, self.texts))
        passages = Passages(self.texts, self._first)
        self._ranked = [RankedReading(c, passages, depth) for c in columns]
        while not reader.stopped and (going := [one for one in self._ranked if not one.is_done]):
            reader.read([job for one in going for job in one.next_round()])
        for one in self._ranked:
            one.account()
        self._ranked = []

    def _read_candidates(self, reader: Reader) -> None:
        """Too much to hold, so the index proposes documents that are like those found so far."""
        [cells] = self.columns
        reader.read(examples.asking([cells], self.texts))
        self.texts, cells.texts, cells.cells = [], [], []
        probes = [cells.column.wording, *examples.of(cells)]
        # Those of an earlier run come first, so that none of its rows is lost.
        earlier = [document for document, key in cells.cache.places() if key.startswith("answer ")]
        while probes and not reader.stopped:
            self._first, seen = len(self.texts), [text.id for text in self.texts]
            self._add(self._pool(probes=probes, include=earlier, exclude=seen).documents)
            self._read_ranked(reader)
            found = [cell.answer for cell in cells.cells[self._first :] if cell.answer]
            in_all = sum(cell.answer is not None for cell in cells.cells)
            goes_on = len(found) > FURTHER_FINDS * in_all
            probes = [answer.quotes[0][0] for answer in found[-PROBES:] if goes_on]
            for text in self.texts[self._first :]:
                text.text = ""

    def _save(self, context: Context) -> None:
        for one in self._ranked:
            one.account()
        for cells in self.columns:
            cells.cache.save()
        context.run.coverage = merged(context.run.coverage, self.coverage("reading"))
        progress.keep(context, self.columns)

    def _pool(self, **candidates: Any) -> Pool:
        arguments = {"query": self._reading.query, "filters": self._reading.filters, **candidates}
        return msgspec.convert(self._sandbox.query(self._view, "pool", arguments), Pool)

    def _add(self, texts: list[Text]) -> None:
        self.texts += texts
        for cells in self.columns:
            cells.add(texts)
