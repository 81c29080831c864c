import pytest
from hypothesis import given
from hypothesis import strategies as st

from sac_sdk.evidence.folding import flatten
from sac_sdk.evidence.nearest import nearest, straying_part
from sac_sdk.evidence.quotes import Source

SPACED = st.text("ab \n\t\xa0\f", max_size=30)
# A word as a reader would type it, and some ways in which a document may have it.
DRESSED = {
    "office": ["oﬃce", "of\xadfice", "of\xad\nfice", "**office**", "_office_", "`office`"],
    "don't": ["don’t", "*don’t*", "don\\'t"],
    '"fee"': ["“fee”", "«fee»", "“**fee**”", "&quot;fee&quot;"],
    "1-2": ["1–2", "1\\-2", "１-２"],
    "café": ["cafe\u0301", "[café](https://a.example/x_(y))", '[**café**](/menu "Menu")'],
    "a_b": ["a\\_b", "a_\u200bb"],
    "so...": ["so…"],
}
WORDS = st.sampled_from(
    [(plain, form) for plain, forms in DRESSED.items() for form in [plain, *forms]]
)


def own_words(text, quote):
    span = Source(text).find(quote)
    return span and text[slice(*span)]


@pytest.mark.parametrize(
    ("text", "quote", "words"),
    [
        ("The “Term” isn’t fixed.", '"Term" isn\'t', "“Term” isn’t"),
        ('The "Term" - five years', "“Term” — five", '"Term" - five'),
        ("x **Risk:** high, y", "Risk: high", "**Risk:** high"),
        (
            "See [the notes](https://a.example/n).",
            "See the notes",
            "See [the notes](https://a.example/n)",
        ),
        ("Use \\*.log and a\\_b", "*.log and a_b", "\\*.log and a\\_b"),
        ("## Fixed\n\n- 2.1\n- 3.0", "Fixed 2.1 3.0", "## Fixed\n\n- 2.1\n- 3.0"),
        ("on termi-\nnation<br>only", "termination only", "termi-\nnation<br>only"),
        ("Risk: high", "**Risk:** high", "Risk: high"),
        ("within 120 days", "20 da", "20 da"),
        ("契約は三年間有効です", "三年間", "三年間"),
    ],
)
def test_a_quote_is_found_as_a_reader_sees_it(text, quote, words):
    assert own_words(text, quote) == words


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("It is **not** supported", "It is supported"),
        ("It is [not](https://a.example) supported", "It is supported"),
        ("Risk: high", "risk: high"),
        ("2*3 and 2**3", "23"),
        ("10² metres", "102"),
        ("a loss of −5", "a loss of 5"),
        ("they re-sign", "they resign"),
        ("snake_case", "snakecase"),
        ("resume", "résumé"),
        ("any text", "**"),
        ("any text", "\u200b"),
    ],
)
def test_other_words_are_not_found(text, quote):
    assert own_words(text, quote) is None


@given(st.lists(WORDS, min_size=1, max_size=8), st.sampled_from([" ", "\n", " \xa0 "]), st.data())
def test_any_dressed_words_are_found_in_their_place_and_no_others_are(words, space, data):
    numbered = [(f"w{n} {plain}", f"w{n}{space}{form}") for n, (plain, form) in enumerate(words)]
    text = space.join(["", *(form for _, form in numbered), "end"])
    first = data.draw(st.integers(0, len(words) - 1))
    chosen = numbered[first : data.draw(st.integers(first + 1, len(words)))]
    quote = " ".join(plain for plain, _ in chosen)
    assert own_words(text, quote) == space.join(form for _, form in chosen)
    assert own_words(text, quote.replace(" ", " not ", 1)) is None


@given(SPACED, SPACED)
def test_white_space_alone_never_decides(text, quote):
    words, wanted = own_words(text, quote), flatten(quote)
    assert (words is not None) == (bool(wanted) and wanted in flatten(text))
    assert words is None or (flatten(words), words.strip()) == (wanted, words)


@given(st.text("ab1 \n*_[]()\\’-\xadﬁ\u0301", max_size=30), st.integers(0, 30), st.integers(0, 30))
def test_any_part_of_a_text_is_found_and_so_are_the_words_that_are_kept(text, start, end):
    if quote := text[start:end].strip():
        assert flatten(own_words(text, quote)) == flatten(quote)
    for span in Source(text).spans(quote, loosely=True):
        assert 0 <= span[0] < span[1] <= len(text)


def test_every_occurrence_is_listed_but_not_those_inside_other_words():
    assert Source("120 days, 20  days or 20 days").spans("20 days") == [(10, 18), (22, 29)]


def test_many_quotes_are_found_throughout_a_long_source():
    text = "\n\n".join(f"Clause {n} binds party {n % 7} until day {n * 3}." for n in range(10_000))
    source = Source(text)
    for start in range(0, len(text) - 90, 509):
        quote = text[start : start + 90].strip()
        assert [text[slice(*span)] for span in source.spans(quote)] == [quote]
    assert len(source.spans("binds party 3 until")) == text.count("binds party 3 until")
    assert source.find("Clause 5 binds party 6 until") is None


def test_the_nearest_passage_is_the_one_that_was_reworded():
    text = "Fees are due monthly. " * 40 + "Either party may end this on sixty days notice. "
    assert "sixty days" in nearest(text, "Each party can end this on ninety days notice")
    assert "三年間有効" in nearest(
        "前文。本契約は署名の日から三年間有効とする。", "本契約は署名の日から五年間有効"
    )
    assert nearest(text, "Zebras graze by twilight") is None
    assert "ninety" in straying_part(text, text.replace("sixty", "ninety"))
