import contextlib
import datetime
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sac_sdk import limits
from sac_sdk.documents import Document
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.registry import FUNCTIONS
from tests.fixtures.notices import call

ROW = {"source": "n1", "quote": "Risk"}
SCHEMA = {"part": "which part"}


def ids(records):
    return [record["id"] for record in records]


def test_the_retrieving_functions_agree_on_a_collection(session_on, index):
    session = session_on(index=index)
    [hit] = call(session, "search", "fire hazard")
    assert ("text" in hit, "fire" in hit["snippet"]) == (False, True)
    assert session.read == []
    assert ids(call(session, "scan", "battery")) == ["n1", "r1"]
    assert ids(call(session, "fetch", [hit, "n3", "https://bolt.example/recalls"])) == [
        *("n1", "n3", "r1")
    ]
    assert call(session, "count", where={"risk": "high"}) == 2
    assert call(session, "facets", "site") == {"acme.example": 3, "bolt.example": 1}
    assert len(session.read) == 3


def test_search_many_is_one_call_and_a_query_overrides_what_is_shared(session_on):
    session = session_on()
    queries = ["battery", {"query": "battery", "site": "bolt.example"}]
    lists = call(session, "search_many", queries, site="acme.example")
    assert ([ids(hits) for hits in lists], session.index_calls) == ([["n1"], ["r1"]], 1)


def test_a_date_filter_says_once_which_undated_documents_it_left_out(session_on, index):
    session = session_on(index=index)
    assert ids(call(session, "scan", after=datetime.date(2024, 3, 1))) == ["n2", "n3"]
    call(session, "count", before="2024")
    call(session, "count", after="2024", site="acme.example")
    assert session.take_notes() == ["Undated, so left out by the date filter: 1 (bolt.example 1)."]


def test_a_count_that_may_not_mean_what_was_meant_says_why(session_on):
    session = session_on()
    assert call(session, "count", "unheard", site="acme.example") == 0
    assert session.take_notes() == []
    assert call(session, "scan", site="acme") == []
    assert "No document is on" in session.take_notes()[0]
    call(session, "count", "battery OR cable")
    assert "no operators" in session.take_notes()[0]


def test_cuts_and_missing_documents_are_noted(session_on):
    session = session_on()
    assert ids(call(session, "scan", limit=1, sort="-published")) == ["n3"]
    assert ids(call(session, "fetch", ["n1", "gone"])) == ["n1"]
    assert session.take_notes() == [
        "scan: limit=1 kept 1 of 4 matches.",
        "fetch: 1 not found, and left out: 'gone'",
    ]


def test_rerank_orders_items_by_their_own_words(session_on):
    session = session_on()
    assert ids(call(session, "rerank", "the frayed plug", call(session, "scan"), k=1)) == ["n3"]
    assert call(session, "rerank", "plug", ["hinge", "a plug"]) == ["a plug", "hinge"]


def test_a_passage_is_an_exact_part_of_a_long_document_under_its_heading(session_on):
    filler = "Nothing of note is said here. " * 200
    text = f"# Lease\n\n{filler}\n\n## Pets\n\n{filler}\n\nA tortoise is allowed.\n\n{filler}"
    [best] = call(session_on([Document(id="a", text=text)]), "passages", "tortoise", "a", k=1)
    assert (best["source"], best["heading"]) == ("a", "Pets")
    assert "tortoise" in best["text"]
    assert best["text"] in text
    assert len(best["text"]) <= 1000


def test_extract_is_given_whole_documents_and_a_json_schema(session_on):
    schema = {"part": "which part", "n": int, "tags": ["a tag"], "risk": ["high", "low"]}
    docs = ["n2", {"source": "s", "text": "own"}]
    asked = call(session_on(), "extract", docs, "Read it.", schema)
    assert [one["source"] for one in asked["documents"]] == ["https://acme.example/notices/2", "s"]
    assert asked["schema"]["properties"] == {
        "part": {"type": ["string", "null"], "description": "which part"},
        "n": {"type": ["integer", "null"]},
        "tags": {"type": "array", "items": {"type": "string", "description": "a tag"}},
        "risk": {"enum": ["high", "low", None]},
    }


def test_a_json_schema_passes_unchanged(session_on):
    schema = {"type": "object", "properties": {"type": {"type": "string"}}}
    assert call(session_on(), "extract", ["n1"], "Read it.", schema)["schema"] == schema


@pytest.mark.parametrize(
    ("name", "args", "kwargs", "message"),
    [
        ("serch", [], {}, "Did you mean search?"),
        ("search", [], {}, "Write search(query, k=10"),
        ("search", ["a"], {"sites": "b"}, "search(): no argument 'sites'. Did you mean site?"),
        ("scan", [], {"risk": "high"}, "write where={'risk': ...}"),
        ("scan", [], {"where": {"rsk": 1}}, "Fields: "),
        ("scan", [], {"limit": -1}, "limit must be 0 or more"),
        ("search", [["a"]], {}, "query: Expected str, got list"),
        ("search", ["a"], {"mode": "fuzzy"}, '"keyword", "semantic" or "hybrid"'),
        ("search", ["a"], {"mode": "hybrid"}, "sac ingest --semantic"),
        ("search", ["a", limits.HITS + 1], {}, "For every match, use scan()"),
        ("search", ["a" * (limits.QUERY_CHARACTERS + 1)], {}, "characters in a query"),
        ("search", ["a"], {"site": "a" * limits.FILTER_CHARACTERS}, "characters in the filters"),
        ("search_many", [["a"] * 1_000_000], {}, "1,000,000 queries is over the limit"),
        ("search_many", [["a"] * 51], {"k": limits.HITS}, "51,000 hits is over the limit"),
        ("sample", [limits.SAMPLED_LAYOUTS + 1], {}, "n must be from 0 to 20"),
        ("fetch", [[{"title": "a"}]], {}, "a hit, a document, an id or a URL"),
        ("fetch", [["a"] * (limits.READ_DOCUMENTS + 1)], {}, "documents is over the limit"),
        ("rerank", ["a", ["b" * 10**6] * 31], {}, "characters is over the limit"),
        ("passages", ["a", "some text"], {}, 'pass {"text": ...}'),
        ("extract", [["n1"] * (limits.EXTRACT_DOCUMENTS + 1), "a", SCHEMA], {}, "1,001 documents"),
        ("extract", [[{"text": "a" * 10**6}] * 31, "a", SCHEMA], {}, "characters is over"),
        ("extract", ["n1", "a" * (limits.INSTRUCTION_CHARACTERS + 1), SCHEMA], {}, "instruction"),
        ("extract", ["n1", "a", {}], {}, "schema is empty"),
        ("extract", ["n1", "a", {"properties": {"a": {"type": "text"}}}], {}, "schema, at $."),
        ("extract", ["n1", "a", {"properties": {"a": {"$ref": "other.json"}}}], {}, "$ref must"),
        ("delegate", [["a"] * (limits.DELEGATED + 1)], {}, "101 questions"),
        ("parallel", [None, ["a"] * (limits.PARALLEL_ITEMS + 1)], {}, "10,001 items"),
        ("emit", [[ROW] * (limits.EMITTED_ROWS + 1)], {}, "rows in one step"),
        ("emit", [[ROW | {"a": "b" * 190_000}] * 400], {}, "characters of rows in one step"),
        ("finish", ["a" * (limits.ANSWER_CHARACTERS + 1)], {}, "Deliver lists with emit()"),
        ("help", ["emitt"], {}, "Did you mean emit?"),
    ],
)
def test_a_bad_call_is_refused_with_the_way_out(session_on, name, args, kwargs, message):
    with pytest.raises((Invalid, TooLarge), match=re.escape(message)):
        session_on().call(name, args, kwargs)


@pytest.mark.parametrize(("limit", "value"), [("READ_DOCUMENTS", 3), ("READ_CHARACTERS", 200)])
def test_a_scan_past_the_budget_refuses_with_the_count(session_on, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    session = session_on()
    with pytest.raises(TooLarge, match=f"4 documents match. A step may read {value} "):
        call(session, "scan")
    assert session.read == []


def test_index_calls_stop_at_the_budget(session_on):
    session = session_on(index_calls=2)
    assert [call(session, "count"), call(session, "count")] == [4, 4]
    with pytest.raises(TooLarge, match="budget of index calls is spent"):
        call(session, "search", "battery")


WORDS = st.sampled_from(["", "n1", "site", "text", "source", "quote", "id", "type", "query", "\0"])
ODD = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.binary(max_size=1) | WORDS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner)
        | st.dictionaries(WORDS | st.integers(), inner, max_size=3)
    ),
    max_leaves=6,
)


@pytest.mark.parametrize("name", [n for n, f in FUNCTIONS.items() if not f.is_pure])
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_odd_arguments_give_a_result_or_a_clear_refusal(session_on, name, data):
    sound = {"query": "battery", "queries": ["a"], "docs": ["n1"], "field": "site", "items": ["a"]}
    sound |= {"instruction": "a", "schema": SCHEMA, "function": None, "questions": ["a"]}
    sound |= {"rows": [ROW], "answer": "a"}
    keywords = FUNCTIONS[name].keywords
    kwargs = {keyword: sound[keyword] for keyword in keywords & sound.keys()}
    kwargs[data.draw(st.sampled_from(sorted(keywords)))] = data.draw(ODD)
    session = session_on()
    with contextlib.suppress(Invalid, TooLarge):
        session.call(name, [], kwargs)
    assert all(len(note) < 5_000 for note in session.take_notes(end=True))
