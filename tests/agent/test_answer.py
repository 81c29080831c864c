"""An answer's quotations are in its sources, and someone has read what it cites."""

import pytest

from sac_sandbox.local import LocalSandbox
from sac_sdk.documents import Document
from tests.fixtures.engine import Mills
from tests.fixtures.model import run, said

LEASE, MEMO = "https://a.example/lease", "https://a.example/memo"
NOTICE = "The **tenant’s** notice period is sixty days, in writing."
DOCUMENTS = [
    Document(id="lease", url=LEASE, title="Lease", text=f"Rent is due monthly. {NOTICE} No pets."),
    Document(
        id="memo", url=MEMO, title="Memo", text="Parking costs 40 euros.", fields={"by": "Odile"}
    ),
]
LOOK = run(f"docs = scan()\nprint(fetch({LEASE!r})[0]['text'])")


@pytest.fixture
def ask(tmp_path, sqlite_index, model_server):
    sqlite_index.put("mills", DOCUMENTS)
    mills = Mills(tmp_path / "home", LocalSandbox(sqlite_index), model_server)

    def ask(*steps, answer="Done.", question="What are the terms?"):
        model_server.script(*steps, otherwise=answer)
        return mills.ask(question, preview=False)

    ask.code = mills.run
    return ask


def backing(done):
    return [(one.url, one.basis, one.passage) for one in done.citations]


@pytest.mark.parametrize(
    "quotation",
    [
        '"the tenant\'s notice period is sixty days."',
        "“notice period … in writing”",
        '"notice period [of the lease] is sixty days"',
        "\n> notice period is sixty days\n",
        "this. Notice period is sixty days",
    ],
)
def test_a_true_quotation_gives_its_citation_the_sentence(ask, quotation):
    done = ask(LOOK, answer=f"It says {quotation} [{LEASE}]")
    assert (done.status, backing(done)) == ("completed", [(LEASE, "quotation", NOTICE)])


@pytest.mark.parametrize(
    "words", ["notice period is ninety days", "in writing ... notice period", "Parking costs 40"]
)
def test_words_that_the_cited_source_lacks_are_sent_back_and_then_marked(ask, model_server, words):
    done = ask(LOOK, answer=f'It says "{words}" [{LEASE}].')
    assert words in said(model_server.requests[-1])[-1]
    assert done.answer == f'It says "{words}" (unverified) [{LEASE}].'
    assert (done.status, [one.kind for one in done.shortfalls]) == ("incomplete", ["answer"])


def test_terms_code_and_the_question_s_own_words_are_no_quotations(ask):
    answer = 'No "break clause" or "right of first refusal": `scan("any such words here")`.'
    done = ask(LOOK, answer=answer, question="Is there a Right of First Refusal?")
    assert (done.status, done.answer) == ("completed", answer)


@pytest.mark.parametrize("look", [LOOK, run("print([d['url'] for d in scan()])")])
def test_a_document_that_was_fetched_and_never_shown_cannot_be_cited(ask, look):
    done = ask(look, answer=f"Parking is free [{MEMO}].")
    assert (done.status, done.citations) == ("incomplete", [])
    assert done.answer == f"Parking is free [{MEMO}] (unverified)."
    assert "nobody has read" in done.error


@pytest.mark.parametrize(
    ("code", "basis", "passage"),
    [
        ("print(d['text'])", "shown", "Parking costs 40 euros."),
        ("print(d['url'], d['text'].split()[2])", "shown", "Parking costs 40 euros."),
        ("print(d['url'], d['by'])", "shown", None),
        ("emit({'n': 40, 'source': d['url'], 'quote': 'costs 40'})", "row", "costs 40"),
        ("finish(f\"{d['text'][14:16]} [{d['url']}]\")", "program", "Parking costs 40 euros."),
    ],
)
def test_each_citation_has_its_passage_and_says_who_read_it(ask, code, basis, passage):
    done = ask(run(f"d = scan()[1]\n{code}"), answer=f"It is 40 [{MEMO}].")
    assert (done.status, backing(done)) == ("completed", [(MEMO, basis, passage)])


def test_the_passage_is_the_one_that_bears_on_the_answer(ask):
    done = ask(LOOK, answer=f"Give sixty days of notice [{LEASE}].")
    assert backing(done) == [(LEASE, "shown", NOTICE)]


def test_given_code_keeps_its_answer_whatever_it_quotes(ask):
    done = ask.code(f"""scan()\nfinish('Under "fees and other charges" [{MEMO}]')""")
    assert (done.status, done.answer) == ("completed", f'Under "fees and other charges" [{MEMO}]')
