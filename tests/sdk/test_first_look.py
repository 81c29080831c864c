"""The card, the preview, `sample`, and the other queries that need no program."""

import pytest

from sac_sdk import limits
from sac_sdk.documents import Document
from sac_sdk.errors import Invalid, NotFound
from sac_sdk.filters import Filters, View
from sac_sdk.host.queries import answer
from sac_sdk.prompt.layouts import SAME, similarity
from sac_sdk.text import tokens
from tests.fixtures.notices import NOTICES, call

PROSE = "The inspector walked round the site and wrote down a great deal about it. " * 5


def report(n):
    findings = "".join(
        f"## FND-{n}{m:03}: Loose railing in block {m}\n\nGrade\nsevere\n\n{PROSE}\n\n"
        for m in range(12)
    )
    text = f"# Report {n}\n\nVisited: 2024-05-{n + 1:02}\n\n{findings}"
    return Document(id=f"i{n}", url=f"https://inspect.example/reports/{n}", text=text)


@pytest.fixture
def ask(sqlite_index):
    def query(name, documents=NOTICES, index=sqlite_index, forced=(), **arguments):
        index.put("c", documents)
        return answer(index, View("c", list(forced)), name, arguments)

    return query


def test_the_card_gives_sites_dates_url_shapes_and_fields(ask, index):
    assert ask("card", index=index).splitlines() == [
        'Collection "c": 4 documents, 2023-2025, 1 undated; about 34 tokens each, English',
        "https://acme.example/notices/* 3 2023-2025",
        "https://bolt.example/* 1 undated",
        "Fields:",
        'risk (keyword): "high", "low", …',
        "units (number): 100, 200, …",
    ]


def test_the_card_lists_the_folders_of_local_files(ask):
    paths = ["leases/a.pdf", "leases/old/b.pdf", "mail/c.txt", "rent.csv#1", "rent.csv#2"]
    files = [Document(id=path, url=f"file:///home/{path}", text="x") for path in paths]
    assert ask("card", files).splitlines()[1:] == [
        "file:///home/leases/*.pdf 2 undated",
        "file:///home/rent.csv#* 2 undated",
        "file:///home/mail/*.txt 1 undated",
        r"In a PDF's text, \f ends each page. emit() adds each row's page itself.",
    ]


def test_the_card_gives_folders_that_lie_far_apart_by_their_own_paths(ask):
    paths = [
        "srv/data/in/rent.csv#1",
        "srv/data/in/rent.csv#2",
        "srv/data/in/a.pdf",
        "usr/doc/b.md",
    ]
    files = [Document(id=path, url=f"file:///{path}", text="x") for path in paths]
    odd = [Document(id=url, url=url, text="x") for url in ("urn:isbn:1", "doi:10.1/2")]
    assert [line.split()[:2] for line in ask("card", files + odd).splitlines()[1:-1]] == [
        ["file:///srv/data/in/*.pdf,.csv", "3"],
        ["file:///srv/data/in/rent.csv#*", "2"],
        ["file:///usr/doc/*.md", "1"],
    ]


def test_the_card_follows_the_documents(ask):
    assert "4 documents" in ask("card")
    assert "5 documents" in ask("card", [report(1)])


@pytest.mark.parametrize("name", ["card", "preview"])
def test_a_scope_sees_the_same_whether_or_not_other_documents_exist(ask, index, name):
    asked = {"question": "Which battery did bolt.example recall?", "index": index}
    scope = [Filters(site="acme.example")]
    alone = ask(name, NOTICES[:3], forced=scope, **asked)
    assert "bolt.example" in str(ask(name, NOTICES, **asked))
    assert ask(name, [], forced=scope, **asked) == alone


def test_the_card_counts_every_folder_and_shows_the_fullest(ask, monkeypatch):
    paths = [f"f{n:03}/a.txt" for n in range(300)] + ["f299/b.txt"]
    files = [Document(id=path, url=f"file:///home/{path}", text="x") for path in paths]
    lines = ask("card", files).splitlines()
    assert lines[1] == "file:///home/f299/*.txt 2 undated"
    assert lines[-1] == f"… and {300 - limits.CARD_PLACES} more"
    monkeypatch.setattr("sac_sdk.prompt.card.LISTED_FILES", 199)
    files.append(Document(id="z", url="file:///home/z/a.txt", text="x"))
    assert ask("card", files).endswith(f"… and at least {200 - limits.CARD_PLACES} more")


def test_the_card_is_bounded_on_any_collection(ask):
    fields = {f"field{n}": "x" * 500 for n in range(limits.CARD_FIELDS + 5)}
    pages = [
        Document(id=str(n), url=f"https://s{n}.example/", text="x", fields=fields)
        for n in range(limits.CARD_PLACES + 7)
    ]
    card = ask("card", pages)
    assert "… and 7 more" in card
    assert card.endswith("… and 5 more")
    assert len(card) < 3_000


def test_an_empty_collection_has_a_card_and_an_empty_preview(ask):
    assert ask("card", []) == 'Collection "c": 0 documents'
    assert not any(ask("preview", [], question="Anything?").values())


def test_the_preview_can_answer_a_lookup(ask, index):
    shown = ask("preview", index=index, question="What happens to the cable?")
    assert "frays near the plug" in shown["text"]
    assert "https://acme.example/notices/3" in shown["retrieved"]


@pytest.mark.parametrize(("code", "documents"), [("FND-1003", 1), ("FND-10031", 0)])
def test_the_preview_says_how_many_documents_hold_an_identifier(ask, index, code, documents):
    text = ask("preview", [report(1), report(2)], index, question=f"Who found {code}?")["text"]
    assert text.startswith(f"Documents that contain {code}: {documents}.")


@pytest.mark.parametrize("year", ["2023", "2025"])
def test_the_top_hits_are_of_the_year_that_the_question_names(ask, year):
    documents = [
        Document(id=f"d{n}", text="Battery faults.", published=f"{n}-06-01")
        for n in range(2020, 2026)
    ]
    shown = ask("preview", documents, question=f"Which battery faults were there in {year}?")
    assert list(shown["retrieved"]) == [f"d{year}"]


@pytest.mark.parametrize("place", ["inspect.example/reports/", "the Inspect site"])
def test_the_preview_outlines_a_place_that_the_question_names(ask, place):
    documents = [*NOTICES, *map(report, range(5))]
    text = ask("preview", documents, question=f"List all severe findings at {place}")["text"]
    assert "\n\nGrade\nsevere\n" in text.partition("Layouts")[2]
    assert tokens(text) <= 900


def test_the_preview_outlines_places_named_both_by_address_and_by_name(ask):
    question = "Compare the findings at inspect.example/reports/ with Acme's notices."
    text = ask("preview", [*NOTICES, *map(report, range(5))], question=question)["text"]
    layouts = text.partition("Layouts")[2]
    assert layouts.count("<<< https://inspect.") == layouts.count("<<< https://acme.") == 1


@pytest.mark.parametrize("address", ["{}", "{}.example"])
def test_the_preview_names_the_places_that_it_has_no_room_for(ask, address):
    sites = [f"works{letter}" for letter in "abcdefgh"]
    documents = [Document(id=s, url=f"https://{s}.example/1", text="Grade: low") for s in sites]
    question = "Compare " + ", ".join(map(address.format, sites))
    *layouts, last = ask("preview", documents, question=question)["text"].splitlines()
    assert last.startswith("No room for 2 more")
    assert all((site in last) != (site in "".join(layouts)) for site in sites)
    roomy = ask("preview", documents, question=question, tokens=1_200)["text"]
    assert roomy.count("<<<") == len(sites)


@pytest.mark.parametrize(
    "question", ["?", " ".join(map(str, range(5000))), "東京" * 3000, "In 1999"]
)
def test_the_preview_takes_any_question(ask, question):
    assert tokens(ask("preview", question=question)["text"]) <= 900


def test_sample_shows_each_layout_once_with_repeats_folded(session_on):
    session = session_on([*NOTICES, *map(report, range(5))])
    call(session, "sample", n=2)
    [text] = session.take_notes()
    assert text.startswith("sample: 3 layouts in 9 of 9 matches, 1 rarer ones not shown\n")
    assert (text.count("Grade\nsevere"), text.count("## FND-")) == (1, 2)
    assert "Fixed in\n* firmware 2." in text
    assert PROSE.strip() not in text


def test_sample_examines_a_bounded_part_of_the_matches(session_on, monkeypatch):
    session = session_on([Document(id=str(n), text="a b c") for n in range(100)])
    call(session, "sample")
    monkeypatch.setattr(limits, "SAMPLED_CHARACTERS", 20)
    call(session, "sample")
    first, second = session.take_notes()
    assert f"in {limits.SAMPLED_DOCUMENTS} of 100 matches" in first
    assert "in 10 of 100 matches" in second


def test_pages_of_one_template_have_like_signatures(ask):
    found = ask("layouts", [*NOTICES, report(1), report(2)], sources=["i1", "i2", "n1", "n2", "x"])
    assert found["i1"] == found["i2"]
    assert similarity(found["n1"], found["n2"]) >= SAME > similarity(found["n1"], found["i1"])
    assert "x" not in found


def test_documents_come_in_pages_without_text(ask, index):
    page = ask("documents", index=index, limit=2, offset=1, site="acme.example")
    assert ([one["id"] for one in page["documents"]], page["total"]) == (["n2", "n3"], 3)
    assert "text" not in page["documents"][0]


def test_a_quote_is_located_in_its_source(ask):
    found = ask("locate", source="n1", quotes=["Battery Risk: high", "invented"])
    (start, end), missing = found["spans"]
    assert (found["document"]["text"][start:end], missing) == ("Battery\n\nRisk: high", None)


def test_an_unknown_collection_or_query_is_named(ask, sqlite_index):
    with pytest.raises(NotFound, match="absent"):
        answer(sqlite_index, View("absent"), "exists", {})
    with pytest.raises(Invalid, match="Did you mean card"):
        ask("cards")
