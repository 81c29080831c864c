"""`emit`: accepts the rows whose quotes are in their sources, and reports on the rest."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.host.arguments import Allowance, at_most, brief, listed, source_of
from sac_sdk.host.evidence import Source, flatten, unquoted
from sac_sdk.host.retrieval import Retrieval
from sac_sdk.rows import EVIDENCE, Emission, Rejection, Row, add_up, fingerprint
from sac_sdk.text import clip

REASONS_SHOWN = 3
VALUE_WIDTH = 60


class Rejected(Exception):
    def __init__(self, reason: str, example: str = "") -> None:
        self.reason, self.example = reason, example


class Rejections:
    """How many rows were rejected for each reason, with the first example of each."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, rejected: Rejection) -> None:
        self.counts[rejected.reason] += 1
        self._examples.setdefault(rejected.reason, rejected.example)

    def reasons(self) -> list[str]:
        lines = [
            f"{n:,} × {reason}" + (f": {self._examples[reason]}" if self._examples[reason] else "")
            for reason, n in self.counts.most_common(REASONS_SHOWN)
        ]
        others = sum(n for _, n in self.counts.most_common()[REASONS_SHOWN:])
        return [*lines, f"{others:,} × other reasons"] if others else lines


class Delivery:
    def __init__(self, retrieval: Retrieval) -> None:
        self.emissions: list[Emission] = []
        self.rejections = Rejections()
        self._retrieval = retrieval
        self._sources: dict[str, Source] = {}
        self._rows = self._characters = 0
        self._called = False

    def emit(self, rows: Any, key: list[str] | str | None, replace: bool) -> Record:
        rows, key = listed(rows), listed(key or [])
        at_most(len(key), limits.ROW_COLUMNS, "key columns")
        at_most(self._rows + len(rows), limits.EMITTED_ROWS, "rows in one step")
        self._rows += len(rows)

        formed, refused = [], []
        for row in rows:
            try:
                formed.append(self._formed(row, key))
            except Rejected as rejected:
                refused.append(_rejection(rejected, row, key, None))
        documents = self._retrieval.look_up([row["source"] for row in formed])
        verdicts = [self._judged(*pair) for pair in zip(formed, documents, strict=True)]
        doubts = {
            n: document["url"]
            for n, document in enumerate(documents)
            if isinstance(verdicts[n], Rejected)
            and document
            and document["url"] == formed[n]["source"]
        }
        sharing = self._retrieval.sharing(list(doubts.values()))
        for n, url in doubts.items():
            others = (self._judged(formed[n], other) for other in sharing[url])
            verdicts[n] = next((one for one in others if isinstance(one, dict)), verdicts[n])
        accepted = [one for one in verdicts if isinstance(one, dict)]
        refused += [
            _rejection(verdict, row, key, document)
            for verdict, row, document in zip(verdicts, formed, documents, strict=True)
            if isinstance(verdict, Rejected)
        ]

        self._called = True
        if accepted or replace or refused:
            own_key = key if accepted or replace else []
            self.emissions.append(Emission(accepted, own_key, replace, rejected=refused))
        own = Rejections()
        for refusal in refused:
            own.add(refusal)
            self.rejections.add(refusal)
        return {
            "accepted": len(accepted),
            "rejected": len(refused),
            "reasons": own.reasons(),
            "sample": [_shortened(row) for row in accepted[:1]],
        }

    def report(self) -> list[str]:
        """One account of all the step's calls."""
        if not self._called:
            return []
        accepted = sum(len(emission.rows) for emission in self.emissions)
        rows = add_up(self.emissions)
        line = f"emit: {accepted:,} accepted"
        if len(rows) != accepted:
            line += f" ({len(rows):,} after key and replace)"
        line += f", {self.rejections.counts.total():,} rejected."
        if rows:
            shown = {name: value for name, value in rows[0].items() if name not in EVIDENCE}
            line += f" First: {json.dumps(_shortened(shown), ensure_ascii=False)}"
        empty = Counter(name for row in rows for name in row if row[name] in (None, "", []))
        del empty["unquoted"]
        if empty:
            line += " Empty: " + ", ".join(
                f"{name[:40]} in {n:,}" for name, n in empty.most_common(5)
            )
        return [line, *(f"  rejected {reason}" for reason in self.rejections.reasons())]

    def _formed(self, given: Any, key: list[str]) -> Row:
        if not isinstance(given, dict):
            raise Rejected("a row must be a dict", f"got {type(given).__name__}")
        if len(given) > limits.ROW_COLUMNS:
            raise Rejected(f"more than {limits.ROW_COLUMNS} columns")
        allowance = Allowance(limits.ROW_CHARACTERS, "a row")
        try:
            row: Row = allowance.plain(given)
        except (Invalid, TooLarge) as error:
            raise Rejected(str(error)) from None
        finally:
            self._characters += min(allowance.used, limits.ROW_CHARACTERS)
            at_most(self._characters, limits.EMITTED_CHARACTERS, "characters of rows in one step")

        source, quote = row.get("source"), row.get("quote")
        if not isinstance(source, str) or not 0 < len(source) <= limits.QUERY_CHARACTERS:
            raise Rejected('"source" must be the url or id of a document')
        quotes = row["quote"] = [quote] if isinstance(quote, str) else quote
        if not (isinstance(quotes, list) and quotes) or not all(
            isinstance(one, str) and one.strip() for one in quotes
        ):
            raise Rejected('"quote" must be text, or a list of texts, and not empty', source[:200])
        if len(quotes) > limits.ROW_QUOTES:
            raise Rejected(f"more than {limits.ROW_QUOTES} quotes", source[:200])
        for column in key:
            if column not in row:
                raise Rejected(f"no key column {brief(column)}")
        return row

    def _judged(self, row: Row, document: Record | None) -> Row | Rejected:
        if document is None:
            return Rejected(
                "source is not a document of this collection", brief(row["source"], 200)
            )
        if document["id"] not in self._sources:
            self._sources[document["id"]] = Source(document["text"])
        text, source = self._sources[document["id"]], source_of(document)
        quotes = [flatten(quote) for quote in row["quote"]]
        places = [text.find(quote) for quote in quotes]
        for quote, place in zip(quotes, places, strict=True):
            if place is None and quote not in flatten(document["title"]):
                return Rejected("quote is not in its source", f"{brief(quote, 120)} in {source}")

        columns = {name: value for name, value in row.items() if name not in EVIDENCE}
        claims = {name: value for name, value in columns.items() if value != source}
        first = next((place for place in places if place is not None), None)
        page = None if first is None else text.page(first)
        if page and columns.setdefault("page", page) == page:
            claims.pop("page", None)
        self._retrieval.retrieved[source] = document["title"]
        evidence = {"source": source, "quote": row["quote"], "unquoted": unquoted(claims, quotes)}
        return columns | evidence


def _rejection(why: Rejected, given: Any, key: list[str], document: Record | None) -> Rejection:
    """The refused row as the run records it, so that a later one can mend it."""
    kept = Rejection(why.reason, why.example)
    with suppress(Invalid, TooLarge):
        row = Allowance(limits.ROW_CHARACTERS, "a row").plain(given)
        if isinstance(row, dict):
            kept.source = source_of(document) if document else str(row.get("source") or "")[:500]
            kept.is_document, kept.values = document is not None, fingerprint(row, [])
            if key and all(column in row for column in key):
                kept.key, kept.key_values = key, fingerprint(row | {"source": kept.source}, key)
    return kept


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {name[:VALUE_WIDTH]: _shortened(item) for name, item in list(value.items())[:12]}
    if isinstance(value, list):
        return [_shortened(item) for item in value[:4]] + ["…"] * (len(value) > 4)
    return clip(value, VALUE_WIDTH) if isinstance(value, str) else value
