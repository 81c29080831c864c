"""What the planner is told of prose."""

from sac_sandbox.limits import MAX_OUTPUT
from sac_sdk.documents import Document
from sac_sdk.prompt.guide import PROSE, guide
from tests.fixtures.model import said
from tests.fixtures.notices import NOTICES
from tests.fixtures.reading import Letters, letter

GERMAN = (
    "Der Mieter darf die Wohnung nicht ohne die Zustimmung des Vermieters mit einem Hund teilen. "
)


def first_message(letters):
    letters.model.script("Nothing.")
    letters.client.ask("Which roofs leak?")
    return said(letters.model.requests[0])[0]


def test_the_card_gives_length_and_languages_and_prose_brings_advice(tmp_path, model_server):
    others = [
        Document(id="de", text=GERMAN * 9),
        Document(id="ja", text="庭に花を植えました。" * 40),
    ]
    message = first_message(Letters(tmp_path, model_server).put([*map(letter, range(3)), *others]))
    assert "; prose of about 780 tokens each, German, Hiragana script\n" in message
    assert PROSE in message


def test_pages_of_labels_bring_no_advice_on_prose(tmp_path, model_server):
    message = first_message(Letters(tmp_path, model_server).put(NOTICES))
    assert "; about 34 tokens each, English\n" in message and PROSE not in message


def test_the_examples_in_the_advice_run(few):
    code = [line for line in PROSE.splitlines() if line.startswith(("rows =", "emit("))]
    done = few.run("\n".join(code))
    assert (done.status, done.answer, len(done.rows)) == ("completed", "0 trips were.", 10)


def test_the_guide_states_the_cap_on_output():
    assert f"up to {MAX_OUTPUT:,} characters" in guide()
