"""What is particular to the embedded index: other processes, kills and a damaged file."""

import signal
import subprocess
import sys

import pytest

from sac_sdk.documents import Document
from sac_sdk.errors import Conflict, NotFound, Unavailable
from sac_sdk.filters import View
from sac_sdk.index.port import Query
from sac_sdk.index.sqlite import SqliteIndex

WRITER = """
import os, sys
from sac_sdk.documents import Document
from sac_sdk.index.sqlite import SqliteIndex
from sac_sdk.index.sqlite import sqlite_writer

path, word, ending = sys.argv[1:]
if ending == "killed":
    add = sqlite_writer.Tables.add
    sqlite_writer.Tables.add = lambda *arguments: (add(*arguments), os.kill(os.getpid(), 9))
index = SqliteIndex(path)
for n in range(10):
    index.put("c", [Document(id=str(n), text=word + " " * 120_000 + word)])
"""


def writer(path, word, ending="finished"):
    return subprocess.Popen([sys.executable, "-c", WRITER, path, word, ending])


def test_processes_share_the_file_and_a_killed_one_leaves_no_half_document(tmp_path):
    path = tmp_path / "new" / "index.db"
    assert [process.wait() for process in [writer(path, word) for word in "xyz"]] == [0, 0, 0]
    assert writer(path, "lost", "killed").wait() == -signal.SIGKILL
    collection = SqliteIndex(path).open(View("c"))
    texts = [record["text"].split() for record in collection.scan(Query())]
    assert len(texts) == 10
    assert all(first == last != "lost" for first, last in texts)
    assert collection.count(Query(text="lost")) == 0


def test_collections_past_the_first_file_behave_as_the_first_do(tmp_path):
    index, names = SqliteIndex(tmp_path / "index.db"), [f"c{n:02}" for n in range(40)]
    for name in names:
        index.put(name, [Document(id="a", text="wren", fields={name: 1})])
    assert len(list(tmp_path.rglob("*.db"))) == 3
    for name in ("c00", "c20"):
        with pytest.raises(Conflict):
            index.create(name, "english")
        index.drop(name)
        assert name not in index.names()
        with pytest.raises(NotFound):
            index.open(View(name))
        index.put(name, [Document(id="b", text="otter", fields={name: 1})])
    again = SqliteIndex(tmp_path / "index.db")
    assert again.names() == names
    assert [[*again.open(View(name)).info().fields] for name in names] == [[n] for n in names]
    assert [again.open(View(n)).count(Query(text="otter")) for n in names].count(1) == 2


def test_a_file_that_is_not_an_index_is_named(tmp_path):
    path = tmp_path / "index.db"
    path.write_text("Not a database. " * 100)
    with pytest.raises(Unavailable, match=r"index\.db cannot be used"):
        SqliteIndex(path).names()
