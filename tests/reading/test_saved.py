"""Saved programs that use the reader."""

import pytest

from tests.fixtures.reading import FIND, LEAK, letter, url


def saved(letters, code):
    letters.client.programs.put("leaks", code)
    assert letters.client.run("leaks").status == "completed"
    return letters.client


def test_a_run_that_reads_further_has_the_status_and_the_diff_of_all_that_it_read(many):
    client = saved(many, FIND)
    many.put([letter(101, says=[LEAK.format("June")])])
    first = client.run("leaks", diff=True)
    assert [row["source"] for row in first.findings["diff"]["added"]] == [url(101)]
    assert "read only in part" in first.findings["read_in_part"]

    refused = client.resume(first.id, read="all", max_tokens=first.usage.total_tokens + 1)
    assert refused.status == "failed" and "Set max_tokens" in refused.error

    many.put([letter(102, says=[LEAK.format("July")])])
    whole = client.resume(first.id, read="all", max_tokens=1_000_000)
    diff = whole.findings["diff"]
    assert (whole.status, diff["since"]) == ("completed", first.findings["diff"]["since"])
    assert [row["source"] for row in diff["added"]] == [url(101), url(102)]

    many.put([letter(103, says=[LEAK.format("August")])])
    after = client.run("leaks", diff=True)
    assert [row["source"] for row in after.findings["diff"]["added"]] == [url(103)]
    assert "read_in_part" not in after.findings


@pytest.mark.parametrize(
    "each", ["map_docs(rent, 'pounds')", "[rent(d) for d in scan('pounds')]", "map_docs(rent)"]
)
def test_a_program_that_also_parses_is_checked_for_drift(few, each):
    client = saved(
        few,
        f"""
def rent(d):
    if "pounds a month" in d["text"]:
        emit({{"source": d["url"], "quote": "pounds a month"}})
print(len(find("The roof leaks.")))
{each}
""",
    )
    few.put(letter(n, 8, ["The rent is £9 monthly."]) for n in range(0, 10, 2))
    done = client.run("leaks")
    assert done.status == "incomplete" and done.findings["drift"][0]["reason"] == "stopped"
