import gzip

import pytest

from sac_ingest import limits
from sac_ingest.in_memory import read_bytes
from sac_sdk.errors import TooLarge
from tests.fixtures.ingest import stored, titles, zipped


def test_members_are_read_as_a_folders_files_are(ingester, folder):
    files = {
        "docs\\Köln.md": "# Köln",
        "inner.zip": zipped({"b.md": "# B"}),
        "one.csv": "name,fee\nAnn,1",
        "two.csv": "name,fee\nAnn,1",
        "../../up.md": "# Up",
        "drafts/c.md": "# C",
        "__MACOSX/._b.md": "x",
        "server.key": "secret",
        "broken.pdf": "x",
    }
    archive = folder.write("a.zip", zipped(files))
    summary = ingester.ingest(archive, exclude=["drafts"])
    assert titles(ingester) == ["Ann", "Ann", "B", "Köln", "Up"]
    assert stored(ingester)[f"{archive.as_uri()}#inner.zip/b.md"]["member"] == "b.md"
    assert summary.failed[0].reason.startswith("Inside it, broken.pdf: It is damaged")
    assert [note.reason.partition(":")[0] for note in summary.notes] == [
        f"Inside it, {name}" for name in ("drafts/c.md", "__MACOSX/._b.md", "server.key")
    ]


def test_bytes_are_read_as_their_file_would_be():
    packed = zipped({"a.csv": "name,fee\nAnn,1\nAnn,1", "b.pdf": "x", "c.exe": "x"})
    documents, notes, failures = read_bytes(packed, "a.zip", "https://example.org/a.zip")
    assert (len({each.url for each in documents}), len(notes), len(failures)) == (2, 1, 1)


def test_an_encrypted_member_is_named(folder):
    packed = bytearray(zipped({"a.md": "# A", "b.md": "# B"}))
    packed[packed.rindex(b"PK\1\2") + 8] |= 1
    read = folder.read("a.zip", bytes(packed))
    assert read.only.title == "A"
    assert read.failures == ["Inside it, b.md: It is encrypted. Unpack it yourself."]


@pytest.mark.parametrize("name", ["zip", "txt.gz"])
def test_growth_is_counted_over_every_depth(folder, monkeypatch, name):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 10**6)
    text = b"otter " * 100_000
    inner = zipped({"a.txt": text}) if name == "zip" else gzip.compress(text)
    with pytest.raises(TooLarge, match="unpacks to more than"):
        folder.read("a.zip", zipped({f"{n}.{name}": inner for n in range(3)}))


def test_an_unknown_kind_is_read_only_when_named_or_included(ingester, folder):
    for name in ("a.md", "server.key", "app.log", ".env"):
        folder.write(name, "Words.")
    named = folder.write("sub/LICENSE", "Words.")
    assert (len(ingester.ingest(folder.path).skipped), titles(ingester)) == (4, ["a"])
    ingester.ingest(named, folder.path, include=["*.log", ".env"])
    assert titles(ingester) == ["LICENSE", "a", "app"]
    assert "binary" in ingester.ingest(folder.write("a.bin", b"ELF\1" + bytes(99))).failed[0].reason
