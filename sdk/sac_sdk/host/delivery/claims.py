"""Reads what a row claims from its `source` and `quote`, in each form that they may take."""

from typing import Any, NamedTuple

from sac_sdk import limits
from sac_sdk.host.arguments import brief
from sac_sdk.rows import EVIDENCE, Row, State

NO_QUOTE = '"quote" must be text, a list of texts or {column: text}, and not empty'


class Rejected(Exception):
    def __init__(self, reason: str, example: str = "") -> None:
        self.reason, self._example = reason, example

    @property
    def example(self) -> str:
        return self._example


class Quote(NamedTuple):
    text: str
    start: int | None = None  # where the program says that it is


class Claim(NamedTuple):
    columns: Row
    sources: list[str]
    computed: bool
    quotes: list[Quote]
    own_quotes: dict[str, list[int]] | None  # by column; None if all the quotes are for every one
    absences: dict[str, State | None]  # by column; None for "not stated", if the document was read


def claim_of(row: Row) -> Claim:
    columns = {name: value for name, value in row.items() if name not in EVIDENCE}
    source, quote = row.get("source"), row.get("quote", "")
    computed = isinstance(source, list) and bool(source)
    sources: list[Any] = source if isinstance(source, list) and source else [source]
    if not all(isinstance(one, str) and 0 < len(one) <= limits.QUERY_CHARACTERS for one in sources):
        raise Rejected('"source" must be the url or id of a document')
    named = sources[0][:200]
    # A row that was accepted before, as those from `delegate` were, has [] in place of None.
    if quote is None or (quote == [] and "unquoted" in row):
        blanks = {name: None for name, value in columns.items() if value is None}
        return Claim(columns, sources, computed, [], {}, dict(blanks))
    if computed:
        raise Rejected('a row computed from a list of sources takes "quote": None', named)
    if isinstance(quote, dict) and not isinstance(quote.get("start"), int):
        claim = _by_column(columns, sources, quote)
    else:
        claim = Claim(columns, sources, False, _quotes(quote, named), None, {})
    if len(claim.quotes) > limits.ROW_QUOTES:
        raise Rejected(f"more than {limits.ROW_QUOTES} quotes", named)
    return claim


def _by_column(columns: Row, sources: list[str], given: dict[str, Any]) -> Claim:
    numbers: dict[Quote, int] = {}
    own: dict[str, list[int]] = {}
    absences: dict[str, State | None] = {}
    for name, quote in given.items():
        if name not in columns:
            raise Rejected(f'"quote" names no column of the row: {brief(name)}')
        if quote in ({"state": "not_stated"}, {"state": "not_found"}):
            if columns[name] is not None:
                raise Rejected(f"{brief(name)} is {quote['state']}, so its value must be None")
            absences[name] = quote["state"]
        elif quote is None and columns[name] is None:
            absences[name] = None
        elif quote not in (None, "", []):
            quotes = _quotes(quote, sources[0][:200])
            own[name] = [numbers.setdefault(one, len(numbers)) for one in quotes]
    return Claim(columns, sources, False, list(numbers), own, absences)


def _quotes(given: Any, source: str) -> list[Quote]:
    quotes = []
    for one in given if isinstance(given, list) and given else [given]:
        match one:
            case str() if one.strip():
                quotes.append(Quote(one))
            case {"text": str(text), "start": int(start)} if text.strip():
                quotes.append(Quote(text, start))
            case _:
                raise Rejected(NO_QUOTE, source)
    return quotes
