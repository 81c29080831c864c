"""Conditions as SQL over `d`, a collection's documents. Values are always bound."""

from collections.abc import Iterable

from sac_sdk.index.analysis import Phrase
from sac_sdk.index.conditions import (
    AllOf,
    AnyOf,
    Between,
    Condition,
    Has,
    Is,
    Not,
    OnSite,
    Says,
    UrlStarts,
)
from sac_sdk.index.reader import Order
from sac_sdk.index.slots import BUILT_IN, Slot, backwards
from sac_sdk.index.sqlite.database import PART_BITS

_OPERATORS = {"gte": ">=", "gt": ">", "lte": "<=", "lt": "<"}


def slot_name(slot: Slot) -> str:
    return slot.type[0] + slot.field


def quoted(phrase: Phrase) -> str:
    """No term holds a quotation mark, so this is never FTS5's syntax."""
    return f'"{" ".join(phrase)}"'


class Statement:
    """Gathers the values of one statement as its text is built, in the order of that text."""

    def __init__(self, collection: int) -> None:
        self.n = collection
        self.values: list[object] = []

    def bind(self, *values: object) -> str:
        self.values += values
        return ", ".join("?" * len(values))

    def where(self, condition: Condition) -> str:
        match condition:
            case AllOf(conditions):
                return _joined("AND", map(self.where, conditions)) or "1"
            case AnyOf(conditions):
                return _joined("OR", map(self.where, conditions)) or "0"
            case Not(inner):
                return f"({self.where(inner)}) IS NOT 1"
            case Is(slot, values):
                return self._holds(slot, [f"IN ({', '.join('?' * len(values))})"], values)
            case Between(slot, bounds):
                return self._holds(slot, [f"{_OPERATORS[o]} ?" for o in bounds], bounds.values())
            case Has(slot):
                return self._holds(slot, ["IS NOT NULL"], [])
            case UrlStarts(prefix):
                return self._starts("url", prefix)
            case OnSite(host):
                return self._starts("host", backwards(host))
            case Says():
                return _joined("AND", map(self._says, condition.phrases())) or "0"

    def order(self, order: Order | None) -> str:
        if order is None:
            return "d.id"
        value = f"d.{order.slot.field}"
        if order.slot.field not in BUILT_IN:
            value = (
                f"(SELECT {'max' if order.descending else 'min'}(value) FROM slots{self.n} "
                f"WHERE document = d.n AND slot = {self.bind(slot_name(order.slot))})"
            )
        return f"{value} {'DESC' if order.descending else 'ASC'} NULLS LAST, d.id"

    def _holds(self, slot: Slot, tests: list[str], values: Iterable[object]) -> str:
        if slot.field in BUILT_IN:
            self.bind(*values)
            return _joined("AND", (f"d.{slot.field} {test}" for test in tests))
        self.bind(slot_name(slot), *values)
        passed = _joined("AND", (f"value {test}" for test in tests))
        return f"d.n IN (SELECT document FROM slots{self.n} WHERE slot = ? AND {passed})"

    def _starts(self, column: str, prefix: str) -> str:
        return f"(d.{column} BETWEEN {self.bind(prefix)} AND {self.bind(prefix + chr(0x10FFFF))})"

    def _says(self, phrase: Phrase) -> str:
        terms, match = f"terms{self.n}", self.bind(quoted(phrase))
        return f"d.n IN (SELECT rowid >> {PART_BITS} FROM {terms} WHERE {terms} MATCH {match})"


def _joined(operator: str, clauses: Iterable[str]) -> str:
    joined = f" {operator} ".join(clauses)
    return joined and f"({joined})"
