"""The host's side of `find` and `review`: their arguments, and the documents that they read."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any

import msgspec

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid
from sac_sdk.filters import Filters, parse_call_filters
from sac_sdk.functions import Documents
from sac_sdk.host.arguments import at_most, brief, check_instruction, listed, source_of
from sac_sdk.host.extract import TYPES, json_schema
from sac_sdk.host.pages import is_snippet
from sac_sdk.host.retrieval import FETCH_BATCH, Retrieval
from sac_sdk.host.session import Pause, Session
from sac_sdk.index.port import Query
from sac_sdk.messages.reading import Column, Pool, Reading, Text
from sac_sdk.rows import EVIDENCE
from sac_sdk.text import clip

KINDS: dict[str, dict[str, Any]] = {
    **{name: {"type": kind} for python, kind in TYPES.items() for name in (python, kind)},
    "date": {"type": "string", "format": "date"},
    "list": {"type": "array", "items": {"type": "string"}},
}
FORMS = (
    'Write {"name": "question"} or {"name": ("question", type)}, '
    'where type is str, int, float, bool, "date", list or a list of choices.'
)
SAMPLED = 50  # documents of a scope that is too large, from which its language is learnt


def find(session: Session, condition: str, **scope: Any) -> Pause:
    check_instruction(condition, "the condition")
    return _pause(session, [Column("", condition, {"const": True})], **scope)


def review(session: Session, columns: dict[str, Any], **scope: Any) -> Pause:
    if not columns:
        raise Invalid(f"there are no columns. {FORMS}")
    at_most(len(columns), limits.REVIEW_COLUMNS, "columns", "Review them in several calls.")
    return _pause(session, [_column(name, given) for name, given in columns.items()], **scope)


def _column(name: str, given: Any) -> Column:
    if name in EVIDENCE or not name.strip():
        raise Invalid(f"a column cannot be called {brief(name)}. Give it another name.")
    check_instruction(name, "a column's name")
    kind: Any
    match given:
        case type() | dict():
            question, kind = name, given
        case str():
            question, kind = (name, given) if given in KINDS else (given, "str")
        case [str(question), kind]:
            pass
        case _:
            raise Invalid(f"column {brief(name)} has no question. {FORMS}")
    kind = kind.__name__ if isinstance(kind, type) else kind
    if isinstance(kind, str) and kind in KINDS:
        schema = KINDS[kind]
    elif isinstance(kind, list | tuple | dict) and kind:
        schema = json_schema({name: kind})["properties"][name]
        question = str(schema.pop("description", question))
    else:
        raise Invalid(f"column {brief(name)} has no type {brief(str(kind))}. {FORMS}")
    check_instruction(question, f"the question of column {brief(name)}")
    return Column(name, question, schema)


def _pause(
    session: Session,
    columns: list[Column],
    query: Documents | None,
    docs: Documents | None,
    read: str | None,
    filters: Filters,
) -> Pause:
    if not isinstance(query, str | None) and docs is None:
        query, docs = None, query
    reading = Reading(columns=columns, everything=read == "all")
    if docs is None and isinstance(query, str | None):
        session.retrieval.count(query, filters)  # which checks them, and notes what they leave out
        reading.query, reading.filters = query, msgspec.to_builtins(filters)
    elif query or filters != Filters():
        raise Invalid("give either docs, or a query and filters. filter_docs() narrows docs.")
    else:
        reading.documents = _given(session.retrieval, listed(docs))
    reading.scope = _digest(query, reading.filters, [one.id for one in reading.documents or []])
    return Pause(msgspec.to_builtins(reading))


def _given(retrieval: Retrieval, docs: list[Any]) -> list[Text]:
    way_out = "Give a query or filters in place of docs."
    at_most(len(docs), limits.POOL_DOCUMENTS, "documents", way_out)
    # A row of `find` has a source and no text, so it stands for its document, as a hit does.
    read_by_program = dict(retrieval.read)
    documents = retrieval.with_text(docs)
    retrieval.read = read_by_program  # their text goes to the reader alone
    at_most(sum(len(one["text"]) for one in documents), limits.POOL_CHARACTERS, "characters")
    names = [
        one.get("id") if isinstance(one.get("id"), str) else source_of(one) for one in documents
    ]
    stored = retrieval.holders([clip(str(name), limits.QUERY_CHARACTERS) for name in names])
    texts = {}
    for given, held in zip(documents, stored, strict=True):
        known = held[0] if len(held) == 1 else None
        text = _text((known or given) | {"text": given["text"]})
        text.is_part = bool(known and (known["text"] != given["text"] or is_snippet(known)))
        texts[text.id, text.digest] = text
    return list(texts.values())


def pool(
    retrieval: Retrieval,
    query: str | None,
    filters: dict[str, Any],
    probes: list[str] | None = None,
    include: list[str] | None = None,
    exclude: list[str] | None = None,
) -> Record:
    """Every document in scope if they fit, or else a few. With `probes`, the best that fit."""
    collection, scope = retrieval.collection, Query(text=query, filters=parse_call_filters(filters))
    in_scope = collection.count(scope)
    if probes is None:
        scope.limit = SAMPLED if in_scope > limits.POOL_DOCUMENTS else None
        texts, fits = _fitting(collection.scan(scope))
        in_scope = len(texts) if fits and not scope.limit else in_scope
        return dict(msgspec.to_builtins(Pool(in_scope, texts if fits else texts[:SAMPLED])))
    searches: list[Any] = [" ".join(probe.split()[:100])[:300] for probe in probes]
    rankings = retrieval.search_many(searches, {"k": limits.HITS, **filters})
    best = (hit["id"] for hits in zip_longest(*rankings) for hit in hits if hit)
    seen = set(exclude or [])
    ids = [id_ for id_ in dict.fromkeys(chain(include or [], best)) if id_ not in seen]

    def candidates() -> Iterator[Record]:
        for start in range(0, len(ids), FETCH_BATCH):
            batch = ids[start : start + FETCH_BATCH]
            chosen = Query(text=query, filters=scope.filters)
            if "id" not in scope.filters.where:
                where = scope.filters.where | {"id": batch}
                chosen.filters = msgspec.structs.replace(scope.filters, where=where)
            wanted = set(batch)
            yield from (one for one in collection.scan(chosen) if one["id"] in wanted)

    return dict(msgspec.to_builtins(Pool(in_scope, _fitting(candidates())[0])))


def _fitting(documents: Iterable[Record]) -> tuple[list[Text], bool]:
    """As many as one pool holds, and whether that is all of them."""
    texts: list[Text] = []
    characters = 0
    for document in documents:
        characters += len(document["text"])
        if texts and (characters > limits.POOL_CHARACTERS or len(texts) == limits.POOL_DOCUMENTS):
            return texts, False
        texts.append(_text(document))
    return texts, True


def _text(document: Record) -> Text:
    source, text = clip(source_of(document), limits.QUERY_CHARACTERS), document["text"]
    title = title[:500] if isinstance(title := document.get("title"), str) else ""
    name = document["id"] if isinstance(document.get("id"), str) else source
    return Text(name, source, title, text, _digest(title, text), len(text), len(text.encode()))


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:24]
