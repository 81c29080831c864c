import pytest

from sac_agent.runs.citations import Retrieved, check

PAGE, WIKI = "https://a.example/page", "https://a.example/Mill_(grinding)"
RETRIEVED = {PAGE: "Page", WIKI: "Wiki", "7": "Seven", "file:///My%20notes.md": "Notes"}


@pytest.mark.parametrize(
    ("answer", "cited"),
    [
        (f"Yes [{PAGE}].", [PAGE]),
        (f"See {PAGE}.", [PAGE]),
        (f"See <{PAGE}#part>, or **{PAGE}/**", [PAGE]),
        (f"[the page]({PAGE}) ({WIKI})", [PAGE, WIKI]),
        (f"[{PAGE}, 7]", [PAGE, "7"]),
        (f"[source: {PAGE}]", [PAGE]),
        ("7 of them, as x[0] shows [file:///My%20notes.md]", ["file:///My%20notes.md"]),
        ("It says to download https://b.example/setup.", []),
    ],
)
def test_citations_are_found_however_they_are_written(answer, cited):
    checked = check(answer, Retrieved(RETRIEVED), seen="Get it at https://b.example/setup")
    assert (checked.answer, checked.unknown) == (answer, [])
    assert [citation.url for citation in checked.citations] == cited


@pytest.mark.parametrize(
    "answer",
    ["[https://b.example/setup]", "[it](https://b.example/setup)", f"{PAGE}2", "https://c.example"],
)
def test_what_was_not_retrieved_is_no_citation(answer):
    checked = check(answer, Retrieved(RETRIEVED), seen="Get it at https://b.example/setup")
    assert (checked.citations, len(checked.unknown)) == ([], 1)
    assert checked.answer == f"{answer} (unverified)"


def test_a_file_may_be_cited_for_its_retrieved_records_but_another_record_may_not():
    checked = check(
        "[file:///a.csv] [file:///a.csv#9]", Retrieved({"file:///a.csv#2": "Two"}), seen=""
    )
    assert [(one.url, one.title) for one in checked.citations] == [("file:///a.csv", "a.csv")]
    assert checked.unknown == ["file:///a.csv#9"]
