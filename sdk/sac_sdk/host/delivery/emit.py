"""`emit`: accepts the rows whose quotes are in their sources, and reports on the rest."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.host.arguments import Allowance, at_most, brief, listed, source_of
from sac_sdk.host.delivery.claims import Claim, Rejected, claim_of
from sac_sdk.host.delivery.evidence import Accepted, Checker, computed
from sac_sdk.host.retrieval import Retrieval
from sac_sdk.rows import EVIDENCE, Emission, Rejection, Row, add_up, fingerprint
from sac_sdk.text import clip

REASONS_SHOWN = 3
VALUE_WIDTH = 60
AMBIGUOUS = 'source is in several collections, so give doc["cite_as"] as the source'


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
        self._checker = Checker(retrieval.was_read)
        self._rows = self._quotes = self._characters = 0
        self._called = False

    def emit(self, rows: Any, key: list[str] | str | None, replace: bool) -> Record:
        rows, key = listed(rows), listed(key or [])
        at_most(len(key), limits.ROW_COLUMNS, "key columns")
        at_most(self._rows + len(rows), limits.EMITTED_ROWS, "rows in one step")
        self._rows += len(rows)

        formed, claims, refused = [], [], []
        for row in rows:
            try:
                claims.append(self._claim(row, key))
                formed.append(row)
            except Rejected as rejected:
                refused.append(_rejection(rejected, row, key, None))
        if replace:
            self._checker.start_over()
        cited = list(dict.fromkeys(source for claim in claims for source in claim.sources))
        holders = dict(zip(cited, self._retrieval.holders(cited), strict=True))
        meant = [{s: self._meant(claim, holders[s]) for s in claim.sources} for claim in claims]
        verdicts = self._verdicts(claims, meant)
        accepted = [one for one in verdicts if isinstance(one, Accepted)]
        refused += [
            _rejection(verdict, row, key, None if claim.computed else _only(own[claim.sources[0]]))
            for verdict, row, claim, own in zip(verdicts, formed, claims, meant, strict=True)
            if isinstance(verdict, Rejected)
        ]

        self._called = True
        if accepted or replace or refused:
            own_key = key if accepted or replace else []
            kept, evidence = [one.row for one in accepted], [one.evidence for one in accepted]
            self.emissions.append(Emission(kept, own_key, replace, evidence, refused))
        own = Rejections()
        for refusal in refused:
            own.add(refusal)
            self.rejections.add(refusal)
        return {
            "accepted": len(accepted),
            "rejected": len(refused),
            "reasons": own.reasons(),
            "sample": [_shortened(one.row) for one in accepted[:1]],
        }

    @property
    def share_used(self) -> float:
        return max(
            self._rows / limits.EMITTED_ROWS,
            self._quotes / limits.EMITTED_QUOTES,
            self._characters / limits.EMITTED_CHARACTERS,
        )

    def keep_only(self, emissions: list[Emission]) -> None:
        """As if there had been no other calls. They are reported only if rows were rejected."""
        self.emissions, self.rejections = emissions, Rejections()
        for rejection in (one for emission in emissions for one in emission.rejected):
            self.rejections.add(rejection)
        self._called = bool(self.rejections.counts)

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
        del empty["quote"], empty["unquoted"]
        if empty:
            line += " Empty: " + ", ".join(
                f"{name[:40]} in {n:,}" for name, n in empty.most_common(5)
            )
        evidence = (one for emission in self.emissions for one in emission.evidence)
        if snippets := sum(one.snippet for one in evidence):
            line += f" {snippets:,} quote only a hit's snippet, and not its page."
        return [line, *(f"  rejected {reason}" for reason in self.rejections.reasons())]

    @property
    def _sources_allowed(self) -> str:
        on_the_web = self._retrieval.pages.access.on or not self._retrieval.has_collection
        place = "these collections" if self._retrieval.several else "this collection"
        return "a document or page of this run" if on_the_web else f"a document of {place}"

    def _claim(self, given: Any, key: list[str]) -> Claim:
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

        claim = claim_of(row)
        self._quotes += len(claim.quotes)
        at_most(self._quotes, limits.EMITTED_QUOTES, "quotes in one step")
        for column in key:
            if column not in row:
                raise Rejected(f"no key column {brief(column)}")
        return claim

    def _meant(self, claim: Claim, documents: list[Record]) -> list[Record]:
        """Where several collections have a row's source, those that the row can mean."""
        retrieval = self._retrieval
        if len(documents) > 1:
            for test in (
                lambda one: retrieval.collection_of(one) == claim.columns.get("collection"),
                lambda one: self._checker.has_quotes(claim, one),
                lambda one: retrieval.was_read(source_of(one)),
            ):
                documents = list(filter(test, documents)) or documents
            # The quote is in none, and the first may say so.
            if not self._checker.has_quotes(claim, documents[0]):
                return documents[:1]
        return documents

    def _verdicts(
        self, claims: list[Claim], meant: list[dict[str, list[Record]]]
    ) -> list[Accepted | Rejected]:
        verdicts = list(map(self._verdict, claims, meant))
        # A quote that is not in one document may be in another at the same URL.
        doubts = {
            n: url
            for n, claim in enumerate(claims)
            if isinstance(verdicts[n], Rejected) and claim.quotes
            if (document := _only(meant[n][url := claim.sources[0]]))
            if document["url"] and url in (document["url"], source_of(document))
        }
        sharing = self._retrieval.sharing(list(doubts.values()))
        for n, url in doubts.items():
            others = (self._verdict(claims[n], {url: [other]}) for other in sharing[url])
            verdicts[n] = next((one for one in others if isinstance(one, Accepted)), verdicts[n])
        return verdicts

    def _verdict(self, claim: Claim, meant: dict[str, list[Record]]) -> Accepted | Rejected:
        documents = []
        for source in claim.sources:
            if not meant[source]:
                return Rejected(f"source is not {self._sources_allowed}", brief(source, 200))
            if len(meant[source]) > 1 and not claim.computed:
                return Rejected(AMBIGUOUS, brief(source, 200))
            documents += meant[source]
        try:
            if claim.computed:
                accepted = computed(claim, documents)
            else:
                collection = self._retrieval.collection_of(documents[0])
                accepted = self._checker.check(claim, documents[0], collection)
        except Rejected as rejected:
            return rejected.with_traceback(None)
        for document in documents:
            self._retrieval.retrieved[source_of(document)] = document["title"]
        return accepted


def _only(documents: list[Record]) -> Record | None:
    return documents[0] if len(documents) == 1 else None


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
