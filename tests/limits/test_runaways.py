"""Small inputs that ask for huge work, on the host, where the interpreter's limits do not reach."""

import gzip
import io
import threading
import zipfile
import zlib
from contextlib import ExitStack

import pytest

from sac import SacError
from sac_ingest import limits
from sac_sandbox.process import interpreter
from tests.fixtures.ingest import pdf, typeset
from tests.limits.world import FULL, World, capped

DOUBLING = """\
parts = {"p0": {"type": "object"}}
for n in range(1, 40):
    parts[f"p{n}"] = {"allOf": [{"$ref": f"#/$defs/p{n - 1}"}] * 2}
extract(["a"], "Which?", {"properties": {"bird": {"$ref": "#/$defs/p39"}}, "$defs": parts})
"""
PROGRAMS = {
    "a huge k": ("search('wren', k=10**100_000)", "k must be from 0 to 1,000"),
    "a million queries": ("search_many(['wren'] * 1_000_000)", "over the limit of 1,000"),
    "a backtracking pattern": (r"grep(r'(a|aa)+(?=b)\1$', ['a' * 80 + '!'])", "Simplify"),
    "a huge pattern": ("grep('(a{1000}){1000}' * 50, ['a'])", "PatternError"),
    "an enormous row": ("emit([{'x': 'w' * 50_000_000, **ROW}])", "200,000 characters in a row"),
    "one text many times": ("rerank('a', ['w' * 5_000_000] * 2_000)", "over the limit"),
    "one row many times": ("emit([{'x': 'w' * 5_000_000, **ROW}] * 2_000)", "over the limit"),
    "a row inside itself": ("x = []\nx.append(x)\nemit([{'x': x, **ROW}])", "RecursionError"),
    "a schema that doubles": (DOUBLING, "in the schema"),
    "a schema inside itself": (
        "extract(['a'], 'Which?', {'properties': {'bird': {'$ref': '#'}}})",
        "nesting in the schema",
    ),
}
GIB = 2**30


@pytest.fixture
def world(request, tmp_path):
    with ExitStack() as stack, capped(memory=GIB):
        yield World(request, tmp_path / "world", stack)


@pytest.mark.parametrize(("code", "words"), PROGRAMS.values(), ids=PROGRAMS)
def test_a_runaway_call_is_refused(world, code, words):
    with pytest.raises(SacError, match=words):
        world.run(code)


def test_a_schema_with_references_is_spelt_out_for_the_model(world):
    world.model.script('{"bird": 7}')
    schema = {"properties": {"bird": {"$ref": "#/$defs/b"}}, "$defs": {"b": {"type": "string"}}}
    with pytest.raises(SacError, match="7 is not of type 'string'"):
        world.run(f"extract(['a'], 'Which?', {schema})")
    assert "$ref" not in str(world.model.requests)


def test_a_host_call_does_not_go_on_after_its_time(monkeypatch):
    monkeypatch.setattr(interpreter, "HALT_SECONDS", 0.2)
    stopped, abandoned = threading.Event(), threading.Event()

    def endless():
        try:
            while not abandoned.is_set():
                pass
        finally:
            stopped.set()

    with pytest.raises(interpreter.OutOfTime):
        interpreter.Interpreter(0.1).within_time(endless)
    try:
        assert stopped.wait(60)
    finally:
        abandoned.set()


def spaces(size, header=b"\x78\x9c"):
    """A deflate stream of so many spaces, made without packing them all."""
    packer = zlib.compressobj(9, wbits=-15)
    block = packer.compress(b" " * 2**22) + packer.flush(zlib.Z_FULL_FLUSH)
    return header + block * (size // 2**22) + packer.flush()


def gzip_bomb():
    return gzip.compress(b" " * 2**22) * (1024 if FULL else 64)


def office_bomb():
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("[Content_Types].xml", "w") as part,
    ):
        part.write(b" " * 2**22)
    return packed.getvalue()


@pytest.mark.parametrize("name", ["a.txt.gz", "a.jsonl.gz", "a.docx", "a.xlsx", "a.pptx"])
def test_a_compressed_bomb_is_refused(world, name, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 2**20)
    with pytest.raises(SacError, match="unpacks to more than"):
        world.ingest(world.file(name, gzip_bomb() if name.endswith(".gz") else office_bomb()))


def test_a_pdf_that_unpacks_to_gigabytes_is_refused(world, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(zlib, "compress", lambda _: spaces(4 * GIB))
        bomb = pdf(typeset("Otter."))
    with pytest.raises(SacError, match="unpacks to more than"):
        world.ingest(world.file("a.pdf", bomb))


@pytest.mark.parametrize("layers", [1, 2])
def test_a_page_that_unpacks_to_gigabytes_is_refused(world, site, layers):
    body = spaces(4 * GIB, header=gzip.compress(b"")[:10])
    body = gzip.compress(body) if layers == 2 else body
    site.pages = {"/": (200, {"Content-Encoding": ", ".join(["gzip"] * layers)}, body)}
    with pytest.raises(SacError, match="larger than"):
        world.ingest(f"{site.url}/", delay=0)
