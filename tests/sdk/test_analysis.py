import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sac_sdk.index.analysis import identifiers, ranking, required, terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The Runner's shoes", "the runner shoe"),
        ("C++, c# and C.", "c++ c# and c"),
        ("v1.20.4b (std::vector)", "1 .20 .4b std :: vector"),
        ("Runs. Running: c#. it's. v2.0.. a::b:: .", "run run c# it 2 .0 a :: b"),
        ("snake_case don’t", "snake case don t"),
        ("ＣＡＦÉ cafe\u0301 co\u00adop", "cafe cafe coop"),
        ("東京でabc", "東 京 で abc"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
    ],
)
def test_stored_terms_stay_as_they_are(text, expected):
    assert terms(text) == expected.split()


def test_ranking_leaves_out_stop_words_unless_they_are_shouted_or_all_there_is():
    assert ranking("the cost of IT") == [("cost",), ("it",)]
    assert ranking("to be") == [("to",), ("be",)]


def test_a_compound_ranks_by_its_pieces_too_but_an_identifier_only_whole():
    assert ranking("multi-agent") == [("multi", "agent"), ("multi",), ("agent",)]
    assert ranking("AB-2024-17") == identifiers("see AB-2024-17.") == [("ab", "2024", "17")]


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("av1.:+#-_'’ s東京é")))
def test_a_text_holds_all_that_it_requires_as_a_query(text):
    said = f" {' '.join(terms(text))} "
    for phrase in required(text):
        assert f" {' '.join(phrase)} " in said or (said.isspace() and phrase[0][0] == "#")


@given(st.text())
def test_no_term_holds_what_an_index_would_split_on_or_read_as_syntax(text):
    for term in terms(text):
        assert re.fullmatch(r"[a-z0-9.+#:\x80-\U0010ffff]{1,65}", term)
