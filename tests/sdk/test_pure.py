"""The pure functions give the same on CPython and in the sandbox."""

import ast
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import sac_sdk
from sac_sandbox.local import LocalSandbox
from sac_sandbox.port import Setting, Start
from sac_sdk import dedupe, fields, filter_docs, render, sections, tables
from sac_sdk.documents import Document
from sac_sdk.filters import Filters, View
from sac_sdk.index.port import Query
from tests.fixtures.notices import call

STORY = " ".join(f"word{n}" for n in range(80))
HEADINGS = {
    "# A\nx\n## B ##\ny\n# C#": [(1, "A"), (2, "B"), (1, "C#")],
    "intro\n\nTitle\n=====\n\nPart\n----\n": [(0, ""), (1, "Title"), (2, "Part")],
    "=====\nTitle\n=====\n\nSub\n~~~\n\nNext\n~~~~\n": [(1, "Title"), (3, "Sub"), (3, "Next")],
    "# A\r\n\r\n## **B**\r\n": [(1, "A"), (2, "B")],
    "# A\n```sh\n# comment\n```\n~~~\n# comment\n~~~\n\n    # code\n#tag": [(1, "A")],
    "# A\n```\nnever closed\n# B": [(1, "A"), (1, "B")],
    "---\ntitle: x\n---\n# A\n\n---\n\n- item\n---\n": [(0, ""), (1, "A")],
    "page one\n\f# Überblick 東京": [(0, ""), (1, "Überblick 東京")],
    " \n": [],
}
TABLES = {
    "| **A** | B |\n|:--|--:|\n| 1 | x \\| y |\n| **2** |": [
        [{"A": "1", "B": "x | y"}, {"A": "2", "B": ""}]
    ],
    "A | B\r\n--- | ---\r\n1<br>2 | 3 | 4\r\n": [[{"A": "1\n2", "B": "3", 2: "4"}]],
    "A | B | C\n--|--|--\n | 2 | 3\n| 4 | 5 | 6 |": [
        [{"A": "", "B": "2", "C": "3"}, {"A": "4", "B": "5", "C": "6"}]
    ],
    " | B\n--|--\n1 | 2": [[{0: "1", "B": "2"}]],
    "| | A | A |\n|-|-|-|\n| 1 | 2 | 3 |": [[{0: "1", "A": "2", "A 2": "3"}]],
    "| A | B |\n|---|---|\n| one\ntwo | 3 |": [[{"A": "one\ntwo", "B": "3"}]],
    "Sent | May\nPaid | June": [[{0: "Sent", 1: "May"}, {0: "Paid", 1: "June"}]],
    "Run a | b here.\n\n```\n| A |\n|---|\n| 1 |\n```": [],
}
FIELDS = {
    "Risk: high\nRisk: low\n- Owner: Ann": {"Risk": "high", "Owner": "Ann"},
    "**Risk:** high\n**Owner**: Ann\r\n": {"Risk": "high", "Owner": "Ann"},
    "Risk\nhigh\n\nFixed in\n* 2.1\n* 3.0\n\nText.": {"Risk": "high", "Fixed in": "* 2.1\n* 3.0"},
    "Fixes:\n\n- a\n- b\n\n**Owner**\n\nAnn": {"Fixes": "- a\n- b", "Owner": "Ann"},
    "Fixed in\n\n- 2.1\n- 3.0\n\nThe end\n\nof it": {"Fixed in": "- 2.1\n- 3.0"},
    "Steps\r\n\r\n\r\n1. Stop\n2. Go\n\nFixes:\n\n\n- a": {
        "Steps": "1. Stop\n2. Go",
        "Fixes": "- a",
    },
    "Details\n\n- Owner: Ann": {"Details": "- Owner: Ann", "Owner": "Ann"},
    "Summary: a line that\nwraps\nRisk: low": {"Summary": "a line that\nwraps", "Risk": "low"},
    "Version: \nRisk: low": {"Version": "", "Risk": "low"},
    "| Paid | June |\nThanks": {"Paid": "June"},
    "Sent | May\n| Paid | June |": {"Sent": "May", "Paid": "June"},
    "See https://a.example at 10:30.\n\nTitle\n-----\n\n```\nkey: value\n```": {},
    "担当：田中": {"担当": "田中"},
}
ITEMS = {
    "Risk: high\n\nFixed in\n* 2.1\n* 3.0\n\nText.": {"Risk": ["high"], "Fixed in": ["2.1", "3.0"]},
    "Fixes:\r\n\r\n- a\r\n  long\r\n\r\n- b\r\n  - c\r\n\r\nEnd.": {
        "Fixes": ["a\r\n  long", "b", "c"]
    },
    "Steps:\n1. Open\n\n2. Shut\n\n- other": {"Steps": ["Open", "Shut"]},
    "- Parts:\n  - a\n\n  - b\n- Owner: Ann": {"Parts": ["a", "b"], "Owner": ["Ann"]},
    "Datum: 3. März\nVersion: \nLow: -5": {"Datum": ["3. März"], "Version": [], "Low": ["-5"]},
}
CASES = [
    *((f"fields({text!r}, items=True)", wanted) for text, wanted in ITEMS.items()),
    (
        "[len(filter_docs([{'text': 'C on 20 04'}, {'title': 'C++ recalls'}] * 150, phrase=phrase))"
        " for phrase in ('C++', '20.04', 'recalled', ' ')]",
        [150, 0, 150, 300],
    ),
    *(
        (f"[(s['level'], s['heading']) for s in sections({text!r})]", wanted)
        for text, wanted in HEADINGS.items()
    ),
    *(
        (f"[[row['cells'] for row in table] for table in tables({text!r})]", wanted)
        for text, wanted in TABLES.items()
    ),
    *((f"fields({text!r})", wanted) for text, wanted in FIELDS.items()),
    (
        r"[s['text'] for s in sections({'text': '# A\n\n## B\nb\n\n# C\n'})]",
        ["# A\n\n## B\nb", "## B\nb", "# C"],
    ),
    (
        r"grep(r'é(\d)', [{'url': 'u', 'text': '東京 é1'}])",
        [{"source": "u", "match": "é1", "groups": ["1"], "context": "東京 é1"}],
    ),
    (
        "dedupe(['https://www.a.example/x/?utm_source=n', 'http://a.example/x', "
        "'https://a.example/x?p=2', 'file:///r.csv#1', 'file:///r.csv#2'])[1:]",
        ["https://a.example/x?p=2", "file:///r.csv#1", "file:///r.csv#2"],
    ),
    ("dedupe([{'a': [1]}, {'a': [1]}, {}, {}], by='a')", [{"a": [1]}, {}, {}]),
    ("dedupe([{'a': 1}, {'b': 1}, {'b': 2}], by=['a'])", [{"a": 1}, {"b": 1}, {"b": 2}]),
    ("len(dedupe([{'a': {1, 9}}, {'a': {9, 1}}], by='a') + dedupe([0, 0]))", 2),
    (
        "[row['n'] for row in dedupe([{'n': n, 'source': 'http://a.example'} for n in (1, 2, 1)])]",
        [1, 2],
    ),
    ("[row['n'] for row in fuse([[{'n': 1}, {'n': 2}], [{'n': 2, 'score': 9}]])]", [2, 1]),
    ("len(filter_docs([{'url': 'https://w.a.example/'}], site='*.a.example'))", 1),
    ("dedupe(['a', 'B', 'b'], by=lambda word: word.lower())", ["a", "B"]),
    (
        f"dedupe([{STORY!r}, {STORY.replace('d40', '').upper()!r}, {STORY[:300]!r}], by='text')",
        [STORY, STORY[:300]],
    ),
    ("[hit['id'] for hit in fuse([[{'id': 'a'}, {'id': 'b'}], [{'id': 'b'}]])]", ["b", "a"]),
    ("render([{'url': 'u', 'title': 'T', 'snippet': 's'}, {'n': 1}])", "u | T\ns\n\nn: 1"),
    (
        "filter_docs([{'n': 5, 'text': 'A  b'}, {'n': 9, 'text': 'a b'}, {'text': 'a b'}], "
        "phrase='a b', where={'n': {'lt': 9}})",
        [{"n": 5, "text": "A  b"}],
    ),
]
LINES = st.lists(
    st.sampled_from(
        [
            *("", " ", "# A", "## B", "#", "# #", "===", "---", "~~~", "```", "Text", "K: v", "K:"),
            *(
                "* i",
                "- K: v",
                "| a | b |",
                "|---|",
                "|",
                "a | b",
                "**B**",
                "\f",
                "x\r",
                ":",
                "****",
            ),
        ]
    ),
    max_size=12,
).map("\n".join)


@pytest.mark.parametrize(("code", "wanted"), CASES)
def test_on_cpython(code, wanted):
    assert eval(code, dict(vars(sac_sdk))) == wanted


def test_in_the_sandbox(sqlite_index):
    setting = Setting(view=View("none"), seconds=60, index_calls=0)
    program = "\n".join(f"print(repr({code}))" for code, _ in CASES)
    outcome = LocalSandbox(sqlite_index).run(setting, Start(program))
    assert outcome.end.error is None
    assert [ast.literal_eval(line) for line in outcome.output.splitlines()] == [
        wanted for _, wanted in CASES
    ]


@given(LINES)
def test_whatever_is_read_from_a_text_can_be_quoted_from_it(text):
    parts = [section["text"] for section in sections(text)]
    parts += [row["quote"] for table in tables(text) for row in table]
    parts += fields(text).values()
    parts += [item for items in fields(text, items=True).values() for item in items]
    assert [part for part in parts if " ".join(part.split()) not in " ".join(text.split())] == []


@given(LINES)
def test_no_line_is_lost_between_sections(text):
    kept = "\n".join(section["text"] for section in sections(text))
    assert set(text.split()) <= set(kept.split())


@pytest.mark.parametrize(
    "filters",
    [
        {"site": "EXAMPLE"},
        {"site": ["https://acme.example/"]},
        {"site": "me.example"},
        {"exclude_site": "acme.example"},
        {"url_prefix": "https://acme.example/notices/2"},
        {"after": "2024-03-01"},
        {"before": "2024-03-01"},
        {"after": "2024", "before": "2025"},
        {"phrase": "Fire  risk"},
        {"phrase": "risk fire"},
        {"where": {"risk": ["high"], "units": {"gt": 100}}},
        {"where": {"units": "200"}},
        {"where": {"risk": None}},
        {"where": {"published": {"lte": "2024-03"}}},
    ],
)
def test_filtering_in_memory_agrees_with_the_index(session_on, filters):
    session = session_on()
    assert filter_docs(call(session, "scan"), **filters) == call(session, "scan", **filters)


PIECES = [
    *(
        "C",
        "c",
        "C++",
        "C#",
        "20",
        "04",
        "20.04",
        "20.04.1",
        "v20.04",
        "a::b",
        "it's",
        "don\u2019t",
    ),
    *(
        "recall",
        "Recalled",
        "café",
        "CAFE",
        "\ufb01x",
        "fix",
        "東",
        "京",
        "नमस्ते",
        "so\xadft",
        "soft",
    ),
    *(" ", " ", " ", " ", "\n", "\xa0", "\u200b", "-", ".", "_", "+", "#", "%", "€", "/"),
]


def test_a_phrase_keeps_in_memory_what_it_finds_in_the_index(index):
    chance = random.Random(0)
    pages = [(chance.choices(PIECES, k=2), chance.choices(PIECES, k=12)) for _ in range(80)]
    index.put(
        "c",
        [
            Document(id=f"{n:02}", title="".join(a), text="".join(b))
            for n, (a, b) in enumerate(pages)
        ],
    )
    collection = index.open(View("c"))
    records = list(collection.scan(Query()))
    # Runs of a page's own pieces, some of them from its title into its text.
    runs = st.builds(
        lambda page, start, length: [*page[0], *page[1]][start : start + length],
        *(st.sampled_from(pages), st.integers(0, 12), st.integers(1, 4)),
    )

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(st.builds(str.join, st.sampled_from(["", " "]), runs))
    @example("C++")
    @example("20.04")
    @example("\u200b")
    def agrees(phrase):
        found = collection.scan(Query(filters=Filters(phrase=phrase)))
        assert filter_docs(records, phrase=phrase) == list(found)

    agrees()


def test_a_phrase_is_stemmed_in_the_collections_language(sqlite_index):
    sqlite_index.create("c", "german")
    sqlite_index.put("c", [Document(id="a", text="Die Kündigungen")])
    setting = Setting(view=View("c"), seconds=60, index_calls=5)
    program = "count(phrase='Kündigung'), len(filter_docs(scan(), phrase='Kündigung'))"
    assert LocalSandbox(sqlite_index).run(setting, Start(program)).output == "(1, 1)\n"


def test_filtering_by_date_in_memory_counts_the_undated(capsys):
    filter_docs([{"published": None}], after="2024")
    assert capsys.readouterr().out == "Undated, so left out by the date filter: 1.\n"


def test_pages_that_share_only_a_template_are_not_duplicates():
    pages = [f"{STORY} " + " ".join(f"own{n}x{m}" for m in range(30)) for n in range(50)]
    assert dedupe(pages + [page + " end" for page in pages], by="text") == pages


def test_render_keeps_to_its_budget_and_says_what_it_cut():
    text = render([{"url": f"u{n}", "text": STORY} for n in range(100)], max_tokens=200)
    assert len(text) < 700
    assert "…\n" in text
    assert text.endswith("more not shown")


def test_a_hit_given_to_a_parser_is_told_to_be_fetched():
    with pytest.raises(TypeError, match=r"fetch\(\) it"):
        sections({"id": "a", "snippet": "b"})


@pytest.mark.parametrize(
    ("code", "way_out"),
    [
        ("filter_docs([{}], site='a.example/news')", "Use url_prefix"),
        ("filter_docs([{'n': 1}], where={'n': lambda n: n > 0})", "compares with strings"),
        ("filter_docs([{}], where='n')", "where takes a dict"),
        ("filter_docs([{}], phrase=['a'])", "one string"),
        ("filter_docs([[{}]])", "dicts, not list"),
        ("fuse([['a']])", "dicts, not str"),
        ("grep([{'text': 'a'}], 'a')", "and then the documents"),
    ],
)
def test_a_wrong_argument_is_an_error_not_an_empty_result(code, way_out):
    with pytest.raises((TypeError, ValueError), match=way_out):
        eval(code, vars(sac_sdk).copy())


def test_a_field_that_no_item_has_is_noted(capsys):
    filter_docs([{"title": "a"}], where={"titel": "a"})
    dedupe([{"title": "a"}], by="titel")
    assert capsys.readouterr().out.count("no item has the field 'titel'. The first has: title") == 2
