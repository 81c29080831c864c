from hypothesis import given, settings
from hypothesis import strategies as st

from sac_agent.reading.passages import spans
from sac_agent.reading.ranking import stopping
from sac_agent.reading.ranking.ranker import Ranker

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
texts = st.text(st.sampled_from("ab A.;,\n\f。語"), max_size=400)


@quick
@given(texts, st.integers(4, 60))
def test_passages_are_short_and_leave_out_nothing_but_white_space(text, size):
    found = spans(text, size)
    assert "".join("".join(text[a:b] for a, b in found).split()) == "".join(text.split())
    assert all(0 < b - a <= 2 * size for a, b in found)


def test_a_passage_ends_with_its_sentence():
    text = "J. Moor has a mill, i.e. four sails. " * 40
    assert {text[a:b].strip()[-6:] for a, b in spans(text, 100)} == {"sails."}


@settings(quick, max_examples=15)
@given(st.lists(st.lists(texts, max_size=3), max_size=4).filter(any), texts)
def test_any_passages_can_be_ranked(documents, example):
    ranker, total = Ranker(documents), sum(map(len, documents))
    assert sorted(ranker.best(ranker.scores([example], {}), 99, [], [])) == list(range(total))


def test_the_ranker_learns_words_that_the_question_lacks():
    filler = [[f"The market opens on day {n}."] for n in range(50)]
    ranker = Ranker([["Rain drips from the ceiling."], *filler, ["It drips from the ceiling."]])
    assert ranker.best(ranker.scores(["roof"], {0: True}), 1, [0], []) == [51]


@quick
@given(st.lists(st.booleans()), st.integers(0, 50), st.booleans())
def test_the_range_of_misses_never_passes_the_documents_that_are_unread(finds, unread, by_rule):
    low, high = stopping.missing(finds, unread, stopped_by_rule=by_rule)
    assert 0 <= low <= high <= unread and bool(high) == bool(unread)


def test_a_trickle_of_finds_ends_a_long_reading_but_a_steady_flow_does_not():
    trickle, flow = ([True] + [False] * 99) * 20, ([True] + [False] * 9) * 200
    assert not stopping.is_enough(trickle[:1_000], 250)
    assert stopping.is_enough(trickle, 250) and not stopping.is_enough(flow, 250)
