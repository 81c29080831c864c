"""One scope of one collection in SQLite."""

import heapq
import math
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import msgspec

from sac_sdk.documents import Record
from sac_sdk.errors import check_format
from sac_sdk.index import vectors
from sac_sdk.index.analysis import Phrase
from sac_sdk.index.conditions import AllOf, Condition, Is, in_language
from sac_sdk.index.entries import FORMAT
from sac_sdk.index.port import Slice, Statistics
from sac_sdk.index.reader import (
    DATE_UNITS,
    K1,
    OWN_PAGE,
    B,
    Match,
    Order,
    Search,
    Settings,
    Summary,
    rarity,
    slices_between,
    within,
)
from sac_sdk.index.slots import BUILT_IN, Compared, Slot, field_types
from sac_sdk.index.sqlite.database import PART_BITS, Database, Summaries, parts_of
from sac_sdk.index.sqlite.sql import Statement, quoted, slot_name
from sac_sdk.index.view import no_collection

# FTS5 gives no weight to a word that half the documents have, which in a few is most words.
SMALL_COLLECTION = 200
_PAGE = 2_000
_SUMMARIES = 256

Scores = dict[int, float]  # by part


def look_up(connection: sqlite3.Connection, name: str) -> tuple[int, Settings, int]:
    row = connection.execute(
        "SELECT n, settings, writes FROM collections WHERE name = ?", (name,)
    ).fetchone()
    if row is None:
        raise no_collection(name)
    check_format(f'Collection "{name}"', msgspec.json.decode(row[1])["format"], FORMAT)
    return row[0], msgspec.json.decode(row[1], type=Settings), row[2]


class SqliteReader:
    attached: str | None = None

    def __init__(self, database: Database, name: str, scope: list[Condition]) -> None:
        self._database, self._name, self._scope = database, name, scope
        with self._snapshot():
            pass

    @contextmanager
    def _snapshot(self) -> Iterator["Snapshot"]:
        with self._database.transaction() as connection:
            n, self.settings, writes = look_up(connection, self._name)
            scope = in_language(self._scope, self.settings.language)
            yield Snapshot(connection, n, writes, scope, self._database.summaries)

    def summary(self) -> Summary:
        with self._snapshot() as snapshot:
            return snapshot.summary()

    def statistics(self, phrases: set[Phrase]) -> Statistics:
        with self._snapshot() as snapshot:
            return snapshot.statistics(phrases)

    def search(self, searches: list[Search]) -> list[list[Match]]:
        with self._snapshot() as snapshot:
            return [snapshot.search(search) if search.k else [] for search in searches]

    def scan(
        self, conditions: list[Condition], order: Order | None, limit: int | None, text: bool
    ) -> Iterator[Record]:
        with self._snapshot() as snapshot:
            for n in snapshot.ordered(conditions, order, limit):
                yield snapshot.record(n, text=text)

    def slices(self, conditions: list[Condition], count: int) -> list[Slice]:
        with self._snapshot() as snapshot:
            size = math.ceil(snapshot.select("count(*)", conditions).fetchone()[0] / count) or 1
            ids = islice(snapshot.select("d.id", conditions, "ORDER BY d.id"), size - 1, None, size)
            return slices_between([id for (id,) in ids][: count - 1])

    def read(self, conditions: list[Condition], slice_: Slice) -> Iterator[Record]:
        return self.scan([*conditions, *within(slice_)], None, None, text=True)

    def find(self, field: str, values: list[str]) -> dict[str, Record]:
        found: dict[str, Record] = {}
        with self._snapshot() as snapshot:
            for start in range(0, len(values), _PAGE):
                wanted = Is(Slot(field, "keyword"), [*values[start : start + _PAGE]])
                rows = snapshot.select(f"d.{field}, d.n, min(d.id)", [wanted], "GROUP BY 1")
                found |= {value: snapshot.record(n, text=True) for value, n, _ in rows}
        return found

    def count(self, conditions: list[Condition]) -> int:
        with self._snapshot() as snapshot:
            return int(snapshot.select("count(*)", conditions).fetchone()[0])

    def tally(
        self, slot: Slot, unit: str | None, conditions: list[Condition], most: int
    ) -> dict[Compared, int]:
        with self._snapshot() as snapshot:
            own = slot.field not in BUILT_IN
            value = "s.value" if own else f"d.{slot.field}"
            value = f"substr({value}, 1, {DATE_UNITS[unit]})" if unit else value
            rows = snapshot.select(
                f"{value}, count(DISTINCT d.n)",
                conditions,
                f"AND {value} IS NOT NULL GROUP BY 1 LIMIT {most + 1}",
                f"{{d}} JOIN slots{snapshot.n} s ON s.document = d.n AND s.slot = ?" if own else "",
                (slot_name(slot),) if own else (),
            )
            return dict(rows)


class Snapshot(msgspec.Struct):
    """A scope, as it stands for the length of one transaction."""

    connection: sqlite3.Connection
    n: int
    writes: int
    scope: list[Condition]
    summaries: Summaries

    def select(
        self,
        columns: str,
        conditions: list[Condition],
        rest: str = "",
        source: str = "",
        bound: tuple[object, ...] = (),
    ) -> sqlite3.Cursor:
        """From the documents in scope that pass. In `source`, `{d}` stands for their table."""
        sql = Statement(self.n)
        sql.bind(*bound)
        source = (source or "{d}").format(d=f"documents{self.n} d")
        where = sql.where(AllOf(self.scope + conditions))
        statement = f"SELECT {columns} FROM {source} WHERE {where} {rest}"
        return self.connection.execute(statement, sql.values)

    def ordered(
        self, conditions: list[Condition], order: Order | None, limit: int | None
    ) -> list[int]:
        sql = Statement(self.n)
        statement = (
            f"SELECT n FROM documents{self.n} d WHERE {sql.where(AllOf(self.scope + conditions))} "
            f"ORDER BY {sql.order(order)} LIMIT {limit or -1}"
        )
        return [n for (n,) in self.connection.execute(statement, sql.values)]

    def _one(self, column: str, table: str, n: int) -> Any:
        statement = f"SELECT {column} FROM {table}{self.n} WHERE n = ?"
        return self.connection.execute(statement, (n,)).fetchone()[0]

    def record(self, n: int, *, text: bool) -> Record:
        record: Record = msgspec.json.decode(self._one("record", "documents", n))
        if text:
            statement = f"SELECT text FROM parts{self.n} WHERE n BETWEEN ? AND ? ORDER BY n"
            record["text"] = "".join(t for (t,) in self.connection.execute(statement, parts_of(n)))
        return record

    def summary(self) -> Summary:
        key = (self.n, self.writes, repr(self.scope))
        if known := self.summaries.get(key):
            return known
        sums = "kinds, count(*), sum(stamp), sum(embedded), sum(parts), sum(length)"
        rows = self.select(sums, [], "GROUP BY kinds").fetchall()
        kinds: dict[str, int] = {}
        for row in rows:
            for kind in msgspec.json.decode(row[0]):
                kinds[kind] = kinds.get(kind, 0) + row[1]
        documents, stamp, embedded, parts, length = (sum(r[i] for r in rows) for i in range(1, 6))
        summary = Summary(
            documents=documents,
            types=field_types(kinds),
            revision=f"{documents}-{stamp:x}",
            embedded=embedded,
            parts=parts,
            length=length,
        )
        if len(self.summaries) >= _SUMMARIES:
            self.summaries.clear()
        self.summaries[key] = summary
        return summary

    def statistics(self, phrases: set[Phrase]) -> Statistics:
        summary = self.summary()
        holding = {p: sum(1 for _ in self._matching("0", [p], [])) for p in phrases}
        return Statistics(summary.parts, summary.length, holding)

    def search(self, search: Search) -> list[Match]:
        if search.vector:
            scores = self._by_vector(search.vector, search.conditions)
        elif search.text:
            scores = self._by_terms(search.phrases(), search.conditions, search.statistics)
            if title := search.own_title():
                for part, _ in self._matching("0", [title], search.conditions):
                    scores[part] += OWN_PAGE
        else:
            found = self.ordered(search.conditions, search.order, search.k)
            scores = {n << PART_BITS: 0.0 for n in found}
        return [
            Match(
                self.record(part >> PART_BITS, text=False),
                self._one("text", "parts", part),
                scores[part],
                self._one("vectors", "vectors", part) if search.vector else None,
            )
            for part in self._top(scores, search)
        ]

    def _top(self, scores: Scores, search: Search) -> list[int]:
        """The best part of each of the first k documents."""
        best: dict[int, int] = {}
        for part, score in scores.items():
            rival = best.setdefault(part >> PART_BITS, part)
            if rival != part and (score, -part) > (scores[rival], -rival):
                best[part >> PART_BITS] = part
        if not search.order and len(best) > search.k:
            least = heapq.nlargest(search.k, map(scores.__getitem__, best.values()))[-1]
            best = {n: part for n, part in best.items() if scores[part] >= least}
        sql = Statement(self.n)
        statement = (
            f"SELECT n FROM documents{self.n} d WHERE n IN "
            f"(SELECT value FROM json_each({sql.bind(str(list(best)))})) "
            f"ORDER BY {sql.order(search.order)}"
        )
        parts = [best[n] for (n,) in self.connection.execute(statement, sql.values)]
        if not search.order:
            parts.sort(key=scores.__getitem__, reverse=True)
        return parts[: search.k]

    def _by_vector(self, vector: list[float], conditions: list[Condition]) -> Scores:
        first = f"(d.n << {PART_BITS})"
        source = (
            f"{{d}} CROSS JOIN vectors{self.n} v "
            f"ON v.n BETWEEN {first} AND {first} + {(1 << PART_BITS) - 1}"
        )
        rows = self.select("v.n, v.vectors", conditions, source=source)
        scores: Scores = {}
        while page := rows.fetchmany(_PAGE):
            cosines = vectors.similarities([packed for _, packed in page], vector)
            scores.update(zip((part for part, _ in page), cosines, strict=True))
        return scores

    def _matching(
        self, column: str, phrases: list[Phrase], conditions: list[Condition]
    ) -> sqlite3.Cursor:
        """The parts in scope that hold any of the phrases."""
        source, match = f"terms{self.n}(?) t", " OR ".join(map(quoted, phrases))
        if column == "p.length":
            source += f" CROSS JOIN parts{self.n} p ON p.n = t.rowid"
        if self.scope or conditions:
            source += f" CROSS JOIN {{d}} ON d.n = t.rowid >> {PART_BITS}"
        return self.select(f"t.rowid, {column}", conditions, source=source, bound=(match,))

    def _by_terms(
        self, phrases: list[Phrase], conditions: list[Condition], shared: Statistics | None
    ) -> Scores:
        if not phrases:
            return {}
        few = f"SELECT count(*) FROM (SELECT 1 FROM documents{self.n} LIMIT {SMALL_COLLECTION})"
        is_whole = not (self.scope or shared)
        if is_whole and self.connection.execute(few).fetchone()[0] == SMALL_COLLECTION:
            return dict(self._matching("-t.rank", phrases, conditions))
        scores = self._within_scope(phrases, shared)
        if conditions:
            return {part: scores[part] for part, _ in self._matching("0", phrases, conditions)}
        return scores

    def _within_scope(self, phrases: list[Phrase], shared: Statistics | None) -> Scores:
        """BM25 with the scope's own statistics. FTS5's would tell of every other document."""
        summary = shared or self.summary()
        scores: Scores = {}
        for phrase in phrases:
            lengths = dict(self._matching("p.length", [phrase], []))
            times: dict[int, int] = {}
            if lengths and len(phrase) == 1:
                counted = f"SELECT doc, count(*) FROM vocabulary{self.n} WHERE term = ? GROUP BY 1"
                times = dict(self.connection.execute(counted, phrase))
            holding = shared.holding[phrase] if shared else len(lengths)
            weight = rarity(holding, summary.parts) * (K1 + 1)
            for part, length in lengths.items():
                often = times.get(part, 1)
                norm = K1 * (1 - B + B * length * summary.parts / summary.length)
                scores[part] = scores.get(part, 0) + weight * often / (often + norm)
        return scores
