"""Ranks passages by how like they are to those that the reader has accepted.

A ridge regression over TF-IDF of words and pairs of words, trained afresh for each round.
"""

from collections import defaultdict
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sac_sdk.index.analysis import terms

Array = NDArray[Any]

WORDS, FEATURES = 2**19, 2**21  # pairs are hashed into the rest
PAIR_WEIGHT = 0.7
NEIGHBOUR_WEIGHT = 0.15  # of the scores on either side, so that a heading lifts what follows it
PRESUMED_NO = 2_000  # passages drawn at random, which stand for the ordinary run of the text
PENALTY, ITERATIONS = 15, 6
CHUNK = 5_000  # passages that are counted at once


class Rows(NamedTuple):
    """A sparse matrix. No row is empty."""

    lengths: Array
    columns: Array
    values: Array

    @property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.lengths) - self.lengths)

    def times(self, vector: Array) -> Array:
        return np.add.reduceat(self.values * vector.take(self.columns), self.starts)

    def weighted_sum(self, weights: Array) -> Array:
        return np.bincount(self.columns, self.values * np.repeat(weights, self.lengths))

    def only(self, rows: list[int]) -> "Rows":
        lengths = self.lengths[rows]
        shifts = self.starts[rows] - (np.cumsum(lengths) - lengths)
        cells = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        return Rows(lengths, self.columns[cells], self.values[cells])


def _stacked(parts: list[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


class Ranker:
    """Passages are numbered in one sequence, document after document."""

    def __init__(self, documents: list[list[str]]) -> None:
        self.document_of = np.repeat(np.arange(len(documents)), [len(one) for one in documents])
        self._numbers: dict[str, int] = defaultdict(count(1).__next__)
        # Where a passage stands counts as a word: names and dates tend to come first.
        placed = [(text, n) for passages in documents for n, text in enumerate(passages)]
        chunks = [self._counted(placed[n : n + CHUNK]) for n in range(0, len(placed), CHUNK)]
        self._numbers = defaultdict(int, self._numbers)  # any other word is feature 0
        holding = np.zeros(FEATURES, np.int32)
        for chunk in chunks:
            holding += np.bincount(chunk.columns, minlength=FEATURES)
        self._useful = holding > 1
        self._useful[0] = True
        self._column_of = np.cumsum(self._useful, dtype=np.int32) - 1
        self._rarity = np.log((len(placed) + 1) / np.maximum(holding, 1)).astype(np.float32)
        self._rarity[WORDS:] *= PAIR_WEIGHT
        rows = _stacked([self._weighted(chunks.pop(0)) for _ in range(len(chunks))])
        # A short passage is not scaled up, or a lone heading would outrank every sentence.
        self._least_norm = float(np.median(_norms(rows)))
        self._rows = self._scaled(rows)
        drawn = np.random.default_rng(0).permutation(len(placed))
        self._presumed_no: list[int] = drawn[:PRESUMED_NO].tolist()

    def scores(self, examples: list[str], verdicts: dict[int, bool]) -> Array:
        labels = dict.fromkeys(self._presumed_no, False) | verdicts
        invented = self._scaled(self._weighted(self._counted([(one, -1) for one in examples])))
        rows = _stacked([self._rows.only(list(labels)), invented])
        used = np.zeros(self._column_of[-1] + 1, bool)
        used[rows.columns] = True
        columns = (np.cumsum(used) - 1)[rows.columns]
        targets = np.array([*labels.values(), *[True] * len(examples)], float)
        weights = np.zeros(len(used), np.float32)
        weights[used] = _fit(rows._replace(columns=columns), targets - targets.mean())
        own = self._rows.times(weights)
        scores = own.copy()
        joined = NEIGHBOUR_WEIGHT * (self.document_of[1:] == self.document_of[:-1])
        scores[1:] += joined * own[:-1]
        scores[:-1] += joined * own[1:]
        return scores

    def best(self, scores: Array, wanted: int, read: list[int], closed: list[int]) -> list[int]:
        """The best unread passages of the documents still open, spread over many documents."""
        is_open = ~np.isin(self.document_of, closed)
        is_open[read] = False
        left = np.flatnonzero(is_open)
        top = left[np.argsort(-scores[left], kind="stable")[: 3 * wanted]]
        _, firsts = np.unique(self.document_of[top], return_index=True)
        return list(dict.fromkeys([*top[np.sort(firsts)].tolist(), *top.tolist()]))[:wanted]

    def _counted(self, placed: list[tuple[str, int]]) -> Rows:
        """Feature 0 is in every row."""
        places = (f"@{place.bit_length()}" if place >= 0 else "@" for _, place in placed)
        words = [[*terms(text), place] for (text, _), place in zip(placed, places, strict=True)]
        word = np.fromiter(map(self._numbers.__getitem__, chain.from_iterable(words)), np.int64)
        row = np.repeat(np.arange(len(words)), [len(one) for one in words]) * FEATURES
        pair = WORDS + (word[:-1] * 1_000_003 + word[1:]) * 7_919 % (FEATURES - WORDS)
        cells = (row + word % WORDS, (row[1:] + pair)[row[1:] == row[:-1]])
        every_row = np.arange(len(words)) * FEATURES
        found, counts = np.unique(np.concatenate([every_row, *cells]), return_counts=True)
        columns = (found % FEATURES).astype(np.int32)
        return Rows(np.bincount(found // FEATURES), columns, counts.astype(np.float32))

    def _weighted(self, counted: Rows) -> Rows:
        kept = self._useful[counted.columns]
        features = counted.columns[kept]
        values = (1 + np.log(counted.values[kept])) * self._rarity[features]
        lengths = np.add.reduceat(kept, counted.starts, dtype=np.int64)
        return Rows(lengths, self._column_of[features], values)

    def _scaled(self, rows: Rows) -> Rows:
        norms = np.maximum(_norms(rows), max(self._least_norm, 1e-6))
        return rows._replace(values=rows.values / np.repeat(norms, rows.lengths))


def _norms(rows: Rows) -> Array:
    return np.asarray(np.sqrt(np.add.reduceat(rows.values**2, rows.starts)))


def _fit(rows: Rows, targets: Array) -> Array:
    """Conjugate gradients."""
    residual = direction = rows.weighted_sum(targets)
    weights = np.zeros_like(residual)
    for _ in range(ITERATIONS):
        if (error := (residual**2).sum()) < 1e-12:
            break
        effect = rows.weighted_sum(rows.times(direction)) + PENALTY * direction
        step = error / (direction * effect).sum()
        weights, residual = weights + step * direction, residual - step * effect
        direction = residual + (residual**2).sum() / error * direction
    return weights
