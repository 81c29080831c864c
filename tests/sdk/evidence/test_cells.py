"""What `emit` keeps beside a row."""

import pytest

from sac_sdk.documents import PAGE_BREAK, Document
from sac_sdk.rows import Cell, with_evidence
from tests.fixtures.notices import call

PAGES = [
    "# Alpha\nExport is not supported. Risk: high",
    "# Beta\nThe “fee” is **$1,250,000**, due in 120 days.",
    "# Gamma\nRisk: high",
]
TEXT = PAGE_BREAK.join(PAGES)
DOCUMENTS = [Document(id="a", title="Supply deal", text=TEXT), Document(id="b", text="No terms.")]


@pytest.fixture
def session(session_on):
    return session_on(DOCUMENTS)


def emitted(session, *rows):
    result = call(session, "emit", [{"source": "a"} | row for row in rows], replace=True)
    assert not result["reasons"]
    return with_evidence(session.emissions)


def states(evidence):
    return {name: cell.state for name, cell in evidence.cells.items()}


def test_each_value_is_checked_against_its_own_quote(session_on, index):
    quote = {"fee": "$1,250,000", "days": ["due in", "120 days"]}
    (right, evidence), (swapped, _), (listed, in_list) = emitted(
        session_on(DOCUMENTS, index=index),
        {"fee": 1250000, "days": 120, "note": "due", "quote": quote},
        {"fee": 120, "days": 1250000, "quote": quote},
        {"fee": 120, "days": 1250000, "quote": ["$1,250,000", "120 days"]},
    )
    assert right["quote"] == ["$1,250,000", "due in", "120 days"]
    assert evidence.cells == {
        "fee": Cell("found", [0]),
        "days": Cell("found", [1, 2]),
        "note": Cell("unquoted"),
    }
    assert [TEXT[place.start : place.end] for place in evidence.places] == right["quote"]
    assert (swapped["unquoted"], listed["unquoted"]) == (["fee", "days"], [])
    assert in_list.cells["fee"] == Cell("found", [1])


def test_a_yes_or_no_is_judged_from_its_quote_and_flagged_without_one(session):
    quote = dict.fromkeys(("export", "choice", "label"), "Export is not supported")
    row = {"export": False, "choice": "No", "label": "banned", "signed": True}
    [(row, evidence)] = emitted(session, row | {"quote": quote})
    assert list(states(evidence).values()) == ["judged", "judged", "unquoted", "unquoted"]
    assert row["unquoted"] == ["export", "choice", "label", "signed"]


def test_a_row_has_the_keys_that_it_always_had_whatever_its_columns_are_called(session):
    own = {"evidence": "high", "cells": 1, "places": None}
    [(row, evidence)] = emitted(session, own | {"quote": "supported.  Risk:\nhigh"})
    quoted = {"source": "a", "quote": ["supported.  Risk:\nhigh"], "unquoted": ["cells"]}
    assert list(row.items()) == list((own | {"page": 1} | quoted).items())
    assert states(evidence) == {"evidence": "found", "cells": "unquoted", "places": "empty"}


def test_a_quote_cut_inside_a_number_is_accepted_and_its_value_is_flagged(session):
    [(row, _)] = emitted(session, {"days": 20, "quote": "20 days"})
    assert row["unquoted"] == ["days"]


def test_the_source_s_own_words_are_kept_with_those_around_them(session):
    (row, _), (_, evidence), (_, titled) = emitted(
        session, {"quote": '"fee" is $1,250,000'}, {"quote": "supported"}, {"quote": "deal"}
    )
    assert row["quote"] == ["“fee” is **$1,250,000**"]
    assert evidence.places[0].before.endswith("is not ")
    assert (titled.places[0].in_title, titled.places[0].start) == (True, 7)


@pytest.mark.parametrize(
    ("rows", "pages", "repeated"),
    [
        ([{"quote": {"text": "Risk: high", "start": TEXT.rindex("Risk")}}], [3], False),
        ([{"r": 1, "quote": {"r": {"text": "Risk:  high", "start": 10**6}}}], [3], False),
        ([{"quote": "Risk: high", "page": 3}], [3], False),
        ([{"quote": ["Beta", "Risk: high"]}], [3], True),
        ([{"quote": ["Risk: high", "Gamma"]}], [3], True),
        ([{"quote": "Risk: high"}] * 3, [1, 3, 1], True),
    ],
)
def test_a_repeated_quote_is_placed_where_it_was_meant(session, rows, pages, repeated):
    for _ in range(2):
        places = [
            place
            for row, evidence in emitted(session, *rows)
            for quote, place in zip(row["quote"], evidence.places, strict=True)
            if "Risk" in quote
        ]
        assert [(place.page, place.repeated) for place in places] == [(n, repeated) for n in pages]
        assert {TEXT[place.start : place.end] for place in places} == {"Risk: high"}


def test_only_a_document_that_was_read_can_be_said_not_to_state_a_value(session):
    silent = {"name": "Supply deal", "notice": None, "source": "a", "quote": None}
    partly = {"fee": 1250000, "notice": None, "quote": {"fee": "$1,250,000", "notice": None}}
    assert "scan or fetch" in call(session, "emit", silent)["reasons"][0]
    assert states(emitted(session, partly)[0][1]) == {"fee": "found", "notice": "not_found"}
    call(session, "fetch", "a")
    (row, evidence), (_, mixed), (again, _) = emitted(session, silent, partly, silent)
    assert row == again == silent | {"quote": [], "unquoted": []}
    assert (states(evidence), states(mixed)["notice"]) == ({"notice": "not_stated"}, "not_stated")


def test_a_reader_may_say_that_it_found_nothing_in_the_part_that_it_read(session):
    [(_, evidence)] = emitted(session, {"x": None, "quote": {"x": {"state": "not_found"}}})
    assert states(evidence) == {"x": "not_found"}


def test_a_computed_value_is_never_shown_as_quoted(session):
    [(row, evidence)] = emitted(session, {"total": 120, "source": ["a", "b", "a"], "quote": None})
    assert row == {"total": 120, "source": ["a", "b"], "quote": [], "unquoted": ["total"]}
    assert (states(evidence), evidence.places) == ({"total": "computed"}, [])
    assert emitted(session, row) == [(row, evidence)]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"fee": 1, "quote": None}, "not empty"),
        ({"fee": 1, "notice": None, "quote": None}, "not empty"),
        ({"fee": 1, "quote": {"fee": None}}, "not empty"),
        ({"quote": None}, "not empty"),
        ({"notice": None}, "not empty"),
        ({"notice": None, "quote": []}, "not empty"),
        ({"fee": 1, "quote": {"fe": "fee"}}, "names no column of the row: 'fe'"),
        ({"fee": 1, "quote": {"fee": 1}}, "must be text"),
        ({"fee": 1, "quote": {"fee": {"state": "not_found"}}}, "must be None"),
        ({"n": 2, "source": ["a", "z"], "quote": None}, "not a document of this collection: 'z'"),
        ({"n": 2, "source": ["a", "b"], "quote": "terms"}, 'takes "quote": None'),
        ({"n": 0, "source": [], "quote": None}, '"source" must be'),
        ({"quote": "payable in 120 days."}, "in a, which has '**$1,250,000**, due in 120 days. #"),
    ],
)
def test_a_row_that_claims_more_than_it_shows_is_rejected(session, row, reason):
    call(session, "fetch", "a")
    [given] = call(session, "emit", {"source": "a"} | row)["reasons"]
    assert reason in given
