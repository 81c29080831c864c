import json
import re

import pytest

from sac_sdk.documents import Document
from tests.fixtures.reading import LEAK, RENT, REVIEW, SAID, letter, messages, reads, url


def states(done, column):
    return [evidence.cells[column].state for evidence in done.evidence]


def test_each_cell_has_a_typed_value_and_its_own_quote_or_is_not_stated(few):
    done = few.run(REVIEW)
    assert [row["rent"] for row in done.rows] == [
        100,
        None,
        102,
        None,
        104,
        None,
        106,
        None,
        108,
        None,
    ]
    assert states(done, "rent") == ["found", "not_stated"] * 5
    first, cells = done.rows[0], done.evidence[0].cells
    assert [first["quote"][n] for n in cells["rent"].quotes] == [RENT.format(100)]
    assert (first["leak"], done.usage.model_calls) == ("May", 10)  # columns share a reading


def test_a_cell_of_a_document_that_was_read_in_part_is_not_found_and_never_not_stated(many):
    done = many.run("emit(review({'rent': ('What is the rent?', int)}))")
    assert (done.status, states(done, "rent")) == ("completed", ["found", "not_found"] * 50)
    everything = many.client.resume(done.id, read="all")
    assert states(everything, "rent") == ["found", "not_stated"] * 50


def test_a_list_from_one_passage_is_said_to_be_partial_and_reading_all_completes_it(many):
    def lists(request):
        if "array" not in messages(request)[0]:
            return reads(request)
        found = list(re.finditer(SAID["roof"], messages(request)[1]))
        return json.dumps({"1": {"quote": [m[0] for m in found], "value": [m[1] for m in found]}})

    text = f"{LEAK.format('May')} {letter(1, says=[]).text} {LEAK.format('June')}"
    many.put([Document(id="l000", url=url(0), text=text)])
    many.model.script(otherwise=lists)
    done = many.run("emit(review({'leaks': ('When did the roof leak?', list)}))")
    assert len(done.rows[0]["leaks"]) == 1
    assert "In 20, the list may lack items" in done.coverage[0].summary
    everything = many.client.resume(done.id, read="all")
    assert (everything.rows[0]["leaks"], everything.coverage[0].ended) == (["May", "June"], "whole")


def test_given_documents_may_be_hits_or_carry_their_own_text(few):
    done = few.run(
        "columns = {'rent': ('What is the rent?', int)}\n"
        "emit(review(columns, search('pounds', k=1)))\n"
        "emit(review(columns, docs=[{'source': 'l002', 'text': fetch('l002')[0]['text'][:20]}]))\n"
        "print(review(columns, docs={'text': 'The rent is 7 pounds a month.'})[0]['rent'])"
    )
    assert (
        states(done, "rent") == ["found", "not_found"] and done.steps[0].output.split()[-1] == "7"
    )


def test_a_long_document_is_read_in_parts_and_its_quote_is_placed(few):
    text = letter(1, 900, says=[]).text + " " + RENT.format(5)
    few.put([Document(id="long", url=url("long"), text=text)])
    done = few.run("emit(review({'rent': ('What is the rent?', int)}, docs=['long']))")
    assert (done.rows[0]["rent"], done.usage.model_calls) == (5, 3)
    assert done.evidence[0].places[0].start == text.index("The rent")


def test_a_value_of_the_wrong_type_leaves_its_cell_not_found(few):
    few.model.script(otherwise='{"1": {"quote": "Letter 1", "value": "the 5th"}}')
    done = few.run("emit(review({'signed': ('When?', 'date')}, docs=['l001']))")
    assert (done.status, states(done, "signed")) == ("incomplete", ["not_found"])
    assert "'the 5th' is not a 'date'" in done.error


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("review({})", "there are no columns"),
        ("review({'source': 'Whose?'})", "cannot be called 'source'"),
        ("review({'a': ('Which?', 'colour')})", "has no type 'colour'"),
        ("review({'a': ['x', 'y', 'z']})", "has no question"),
        ("review({'a': str}, docs=['l001'], site='x')", "either docs, or a query and filters"),
        ("find(' ')", "the condition is empty"),
        ("find('It leaks.', where={'colour': 1})", "No field 'colour'"),
    ],
)
def test_a_bad_call_says_what_is_wrong_and_costs_nothing(few, call, words):
    done = few.run(call)
    assert words in done.error and not few.model.requests


def test_an_empty_scope_gives_no_rows(few):
    done = few.run("emit(review({'rent': int}, 'zebra') + find('It leaks.', docs=[]))")
    assert (done.status, done.rows, done.usage.total_tokens) == ("completed", [], 0)
