import datetime

import pytest

from sac_sdk import limits
from sac_sdk.documents import PAGE_BREAK, Document
from sac_sdk.filters import Filters
from tests.fixtures.notices import call

URL = "https://acme.example/notices/1"
ROW = {"source": URL, "quote": "Risk: high"}


def rows(session):
    return [row for emission in session.emissions for row in emission.rows]


def nested(levels, width=1):
    value = "x"
    for _ in range(levels):
        value = [value] * width
    return value


def test_a_row_is_accepted_by_id_or_url_whatever_its_white_space(session_on, index):
    session = session_on(index=index)
    result = call(session, "emit", [ROW, {"source": "n1", "quote": ["Battery  Risk:\nhigh"]}])
    assert (result["accepted"], result["rejected"]) == (2, 0)
    assert [row["source"] for row in rows(session)] == [URL, URL]
    assert session.retrieved == {URL: "Notice 1: Battery"}


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (ROW | {"quote": "Risk: low"}, f"quote is not in its source: 'Risk: low' in {URL}"),
        (ROW | {"quote": ["Risk: high", "invented"]}, "quote is not in its source: 'invented'"),
        (ROW | {"quote": "risk: HIGH"}, "quote is not in its source"),
        (ROW | {"quote": " \n"}, "not empty"),
        (ROW | {"quote": []}, "not empty"),
        (ROW | {"quote": [1]}, "must be text"),
        (ROW | {"quote": ["Risk"] * (limits.ROW_QUOTES + 1)}, "more than 100 quotes"),
        (ROW | {"source": "https://other.example"}, "not a document of this collection"),
        ({"quote": "Risk"}, '"source" must be'),
        ("text", "a row must be a dict"),
        (ROW | {"x": "y" * limits.ROW_CHARACTERS}, "characters in a row"),
        (ROW | {"x": nested(8, width=1000)}, "characters in a row"),
        (ROW | {"x": nested(limits.NESTING)}, "levels of nesting"),
        (ROW | dict.fromkeys(range(limits.ROW_COLUMNS)), "more than 200 columns"),
        (ROW | {"x": float("nan")}, "use None"),
        (ROW | {"x": 2**64}, "beyond 64 bits"),
        (ROW | {"x": b"y"}, "type bytes"),
    ],
)
def test_a_bad_row_is_rejected_alone_and_the_notes_say_why(session_on, row, reason):
    session = session_on()
    call(session, "emit", [row, ROW])
    assert (len(rows(session)), session.rejected) == (1, 1)
    assert reason in session.take_notes(end=True)[1]


def test_a_document_out_of_scope_is_refused_like_one_that_does_not_exist(session_on, index):
    scoped = session_on(index=index, forced=[Filters(where={"risk": "low"})])
    hidden = call(scoped, "emit", ROW)
    index.delete("notices", ["n1"])
    assert call(session_on([], index=index), "emit", ROW) == hidden
    assert hidden["rejected"] == 1


def test_unquoted_lists_the_values_that_do_not_stand_in_the_quotes(session_on):
    session = session_on()
    columns = {"risk": "HIGH", "part": "heat", "n": 2, "all": ["high", "fire"], "none": None}
    quote = ["Risk: high", "The battery overheats", "firmware 2.1"]
    call(session, "emit", columns | {"source": URL, "quote": quote, "unquoted": [], "v": 2.1})
    assert rows(session)[0]["unquoted"] == ["part", "n", "all"]


def test_values_become_json_data(session_on):
    session = session_on()
    call(session, "emit", ROW | {"s": {"b", "a"}, "t": (1,), "d": datetime.date(2024, 1, 2), 7: 1})
    [row] = rows(session)
    assert (row["s"], row["t"], row["d"], row["7"]) == (["a", "b"], [1], "2024-01-02", 1)


def test_a_loop_of_calls_gives_one_report(session_on):
    session = session_on()
    for n in range(50):
        call(session, "emit", ROW | {"n": n % 10, "owner": None}, key="n")
    call(session, "emit", ROW, key="n")
    assert session.take_notes(end=True) == [
        'emit: 50 accepted (10 after key and replace), 1 rejected. First: {"n": 0, "owner": null}'
        " Empty: owner in 10",
        "  rejected 1 × no key column 'n'",
    ]
    assert session.index_calls == 1


def test_finish_waits_while_rows_are_rejected(session_on):
    session = session_on()
    call(session, "finish", "Done.")
    assert session.answer == "Done."
    call(session, "emit", ROW | {"quote": "invented"})
    assert session.answer is None
    assert session.take_notes(end=True)[-1] == "finish: not applied, as rows were rejected."


def test_a_quote_from_a_paged_source_gets_its_page(session_on):
    session = session_on([Document(id="p", text=PAGE_BREAK.join(["one\n", "", " three", "four"]))])
    call(session, "emit", [{"source": "p", "quote": q} for q in ("one", "three four", "four")])
    assert [(row["page"], row["unquoted"]) for row in rows(session)] == [(1, []), (3, []), (4, [])]


def test_any_of_the_documents_that_share_a_url_can_be_quoted(session_on, index):
    chunks = [Document(id=f"c{n}", url=URL, text=f"chunk {n}") for n in range(3)]
    session = session_on(chunks, index=index)
    result = call(session, "emit", [{"source": URL, "quote": f"chunk {n}"} for n in range(4)])
    assert (result["accepted"], result["rejected"]) == (3, 1)


def test_past_so_many_documents_at_one_url_the_id_must_be_cited(session_on):
    last = limits.SHARING_A_URL
    session = session_on([Document(id=f"{n:04}", url=URL, text=f"<{n}>") for n in range(last + 1)])
    assert call(session, "emit", {"source": URL, "quote": f"<{last}>"})["rejected"] == 1
    assert call(session, "emit", {"source": f"{last:04}", "quote": f"<{last}>"})["accepted"] == 1
