"""An embedded client over numbered notices, which a test may cut into small slices."""

import pytest

from sac import Client
from sac_sdk.documents import Document
from sac_sdk.index.sqlite import SqliteIndex

NOTICES = 120


def url(n):
    return f"https://plant{n % 2}.example/notices/{n}"


def notice(n, verdict="passed"):
    text = f"# Inspection\n\nLot: {n}\n\nVerdict: {verdict}\n\n## Method\n\nBy eye."
    return Document(id=f"n{n:03}", url=url(n), title="Inspection", text=text)


@pytest.fixture
def small_slices(monkeypatch):
    monkeypatch.setattr("sac_sdk.host.mapping.SMALLEST_SLICE", 40)


@pytest.fixture
def notices(tmp_path):
    index = SqliteIndex(tmp_path / "index.db")
    index.put("notices", [notice(n, "passed" if n % 10 else "leaks") for n in range(NOTICES)])
    return index


@pytest.fixture
def client(tmp_path, notices, model_server):
    environ = {"SAC_HOME": str(tmp_path), **model_server.environment}
    with Client(environ=environ, collection="notices") as client:
        yield client
