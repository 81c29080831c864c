"""A run as an Excel workbook, read back by another library."""

import io
import time
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from sac import Client
from sac_api.runs import workbook
from sac_sdk.errors import TooLarge
from tests.api.test_verdicts import Leases

EVIDENCE = '"source": "https://red.example/1", "quote": "counted 1 herons"'


def sheets(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    return book, {sheet.title: [list(row) for row in sheet.values] for sheet in book}


def exported(host, run):
    accept = {"Accept": "application/octet-stream"}
    reply = host.get(f"/v1/runs/{run}/rows", params={"format": "xlsx"}, headers=accept)
    return reply.raise_for_status().content


def test_values_keep_their_types_and_sources_are_links(served):
    row = {"n": 1, "x": 0.5, "ok": True, "day": "2024-02-29", "old": "1850-01-01", "zip": "007"}
    row |= {"id": 2**62 + 1, "city": "Köln", "many": ["a", "b"], "none": None}
    book, values = sheets(exported(served, served.run(f"emit([{{**{row}, {EVIDENCE}}}])")["id"]))
    assert values["Table"][0] == ["source", *row, "unquoted"]
    expected = [1, 0.5, True, datetime(2024, 2, 29), "1850-01-01", "007", str(2**62 + 1), "Köln"]
    assert values["Table"][1][1:11] == [*expected, "a, b", None]
    assert book["Table"]["A2"].hyperlink.target == "https://red.example/1"
    assert values["Quotes"][1][4] == "counted 1 herons"


def test_any_text_comes_back_as_that_text_and_never_as_a_formula(served):
    run = Client(environ=served.environment).run(code=f"emit([{{'a': 'b', {EVIDENCE}}}])")

    @settings(max_examples=25, deadline=None, derandomize=True)
    @given(
        st.lists(
            st.text(st.characters(codec="utf-8", exclude_characters="\r"), min_size=1), min_size=1
        )
    )
    @example(["=1+1", "{=A1}", "@SUM(A1)", "<r><f>1</f></r>", "_x0041_", "\x00", "file:///a"])
    def check(texts):
        run.rows = [{"=name": text, "source": text, "quote": [text]} for text in texts]
        run.evidence = []
        content = workbook.workbook(run)
        assert [unescape(row[1]) for row in sheets(content)[1]["Table"]] == ["=name", *texts]
        with zipfile.ZipFile(io.BytesIO(content)) as parts:
            assert not any(b"<f>" in parts.read(name) for name in parts.namelist())

    check()


def test_what_excel_cannot_hold_is_said_to_be_cut_or_goes_on_another_sheet(served, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 202)
    rows = f"[{{'a': '🦆' * 20_000 if n == 0 else n, {EVIDENCE}}} for n in range(203)]"
    _, values = sheets(exported(served, served.run(f"emit({rows})")["id"]))
    cut = values["Table"][1][1]
    assert len(cut.encode("utf-16-le")) <= 2 * 32_767 and cut.endswith("characters cut]")
    assert [row[1] for row in values["Table 2"]] == ["a", 201, 202]


def test_an_incomplete_run_opens_on_what_it_lacks(served):
    run = served.run(
        f"emit([{{'a': 1, {EVIDENCE}}}, {{'a': 2, 'source': 'red-1', 'quote': 'a stoat'}}])"
    )
    book, values = sheets(exported(served, run["id"]))
    assert book.active.title == "About" and ["Status", "incomplete"] in values["About"]
    assert ["Lacks", run["shortfalls"][0]["message"]] in values["About"]


def test_verdicts_are_exported_as_the_persons_by_the_command_and_over_http(either, sac, tmp_path):
    leases, ann = Leases(either), either.new_key(name="Ann")
    run = leases.run()
    leases.give(run, 1, "rent", ann, value=950).raise_for_status()
    environment = {"SAC_API_URL": either.url, "SAC_API_KEY": ann}
    assert sac("runs", "show", run, "--out", "rows.xlsx", **environment).status == 0
    for content in ((tmp_path / "rows.xlsx").read_bytes(), exported(either, run)):
        _, values = sheets(content)
        assert [row[1:3] for row in values["Table"][1:]] == [
            [500, "Not stated"],
            [950, "Not stated"],
        ]
        assert values["Verdicts"][1][:7] == [3, "mill", "rent", "corrected", 900, 950, "Ann"]


def test_a_hosted_workbook_comes_in_parts_that_only_its_own_key_can_have(hosted):
    leases, key = Leases(hosted), hosted.new_key()
    noise = "''.join([hashlib.sha256(f'{n} {m}'.encode()).hexdigest() for m in range(500)])"
    row = f"{{'noise': {noise}, 'source': 'mill', 'quote': 'No pets'}}"
    run = leases.run(key, f"import hashlib\nemit([{row} for n in range(190)])")

    def part(cursor, key):
        query, accept = {"format": "xlsx", "cursor": cursor}, {"Accept": "application/octet-stream"}
        return hosted.get(f"/v1/runs/{run}/rows", params=query, key=key, headers=accept)

    first = part("0", key)
    last = part(first.headers["Sac-Cursor"], key)
    assert "Sac-Cursor" not in last.headers
    assert len(sheets(first.content + last.content)[1]["Table"]) == 191
    assert part(first.headers["Sac-Cursor"], hosted.key).status_code == 404


def test_a_workbook_that_would_outlast_its_request_says_how_else_to_get_it(served):
    run = Client(environ=served.environment).run(code=f"emit([{{'a': 'b', {EVIDENCE}}}])")
    with pytest.raises(TooLarge, match="sac runs show RUN --out"):
        workbook.workbook(run, ends=time.monotonic())
