"""Each sample is opened by the tests of its own package. These keep the list of them whole."""

import re
from pathlib import Path

import msgspec
import pydantic_monty
import pytest

from sac import Client
from sac.eval import Report
from sac_agent.programs import last_pages
from sac_agent.programs.sources import mapped_pages
from sac_agent.stores.folder import FolderStore
from sac_api import audit, quota
from sac_sdk.errors import NewerFormat
from sac_sdk.messages.mapping import PagesKept
from sac_sdk.messages.web import unpacked
from tests.fixtures.api import EMIT_ALL
from tests.limits.table import ROOT, module_of, sources

SAMPLES = Path(__file__).parent


def test_every_format_is_on_the_page_and_has_a_sample():
    page = (ROOT / "docs" / "formats.md").read_text("utf-8")
    rows = re.findall(r"\| (\d+) \| `(\S+)` \| (.+) \|", page)
    in_code = {
        (number, module_of(path))
        for path in sources()
        for number in re.findall(r"^FORMAT = (\d+)", path.read_text("utf-8"), re.MULTILINE)
    }
    assert {(number, module) for number, module, _ in rows} == in_code
    for number, _, samples in rows:
        names = re.findall("`(.+?)`", samples)
        assert all(list(SAMPLES.glob(name)) for name in names), names
        for version in range(1, int(number) + 1):
            assert any(f"-{version}" in name for name in names), names


def newer(name):
    return msgspec.json.encode({**msgspec.json.decode((SAMPLES / name).read_bytes()), "format": 99})


def test_a_newer_audit_record_quota_or_report_is_refused(served, tmp_path):
    key = served.post("/v1/keys", {"daily_tokens": 9_000}).json()
    served.services.store.put(f"{audit.PREFIX}0-a.json", newer("audit-1.json"))
    served.services.store.put(f"quota/{key['id']}/{quota.today()}.json", newer("quota-1.json"))
    replies = [served.get("/v1/audit"), served.post("/v1/runs", {"question": "?"}, key=key["key"])]
    assert [reply.json()["error"]["code"] for reply in replies] == ["newer_format"] * 2
    (tmp_path / "report.json").write_bytes(newer("report-1.json"))
    with pytest.raises(NewerFormat, match="Upgrade"):
        Report.read(tmp_path / "report.json")


def test_a_run_stays_readable_and_can_be_followed_up_under_another_monty(served, monkeypatch):
    client = Client(environ=served.environment)
    first = client.run(code=f"kept = 1\n{EMIT_ALL}")
    monkeypatch.setattr(pydantic_monty, "__version__", "99.0")
    assert client.get(first.id) == first and len(first.rows) == 6
    followed = client.run(code="print(count())", previous=first.id)
    assert followed.status == "completed" and "were lost" in followed.steps[0].output


def test_a_baselines_marks_of_format_1_open():
    parts, name = [PagesKept("marks-1.json", "a", "z")], "https://plant0.example/notices/2"
    found = mapped_pages.digests_in(FolderStore(SAMPLES), parts, [name, f"{name}0"])
    assert found == {name: "0123456789abcdef"}


def test_a_saved_programs_pages_of_format_1_open():
    [visit] = last_pages.read((SAMPLES / "last-pages-1.json").read_bytes())
    assert (visit.conditions, unpacked(visit.document)["text"]) == (
        {"If-None-Match": '"1"'},
        "Fixed in 1.2",
    )
