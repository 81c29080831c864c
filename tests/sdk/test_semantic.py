"""The packed samples are toys with five words.

The embedder takes "accumulator" for "battery" and "pivot" for "hinge". The reranker's score is
the number of times that "cable" occurs.
"""

import hashlib
from pathlib import Path

import msgspec
import pytest

from sac_sdk import limits, semantic
from sac_sdk.errors import Conflict, Invalid, NewerFormat, TooLarge, Unavailable
from sac_sdk.filters import View
from sac_sdk.host.session import Session
from sac_sdk.index.opening import open_view
from sac_sdk.semantic import Models, pack
from sac_sdk.semantic.packs import unpack
from tests.fixtures.notices import NOTICES, call

FORMATS = Path(__file__).parents[1] / "formats"


def stored(kind):
    return (FORMATS / f"model-1-{kind}.msgpack").read_bytes()


@pytest.fixture
def folder(tmp_path):
    def make(kind):
        weights, path = unpack(stored(kind)), tmp_path / kind
        path.mkdir()
        (path / "model.onnx").write_bytes(weights.graph)
        (path / "tokenizer.json").write_bytes(weights.tokenizer)
        return str(path)

    return make


def ids(session, query, **options):
    return [hit["id"] for hit in call(session, "search", query, **options)]


def test_several_collections_are_searched_by_meaning_only_if_one_model_embedded_them(index, folder):
    models = Models()
    embedder = models.embedder(folder("embedder"))
    index.put("a", NOTICES[:1], embedder)
    index.put("b", NOTICES[1:], embedder)
    index.put("plain", NOTICES)
    every = open_view(index, View.of(["a", "b", "plain"], []))
    session = Session(every, index_calls=100, models=models)
    assert ids(session, "accumulator swells", k=2, collection=["a", "b"]) == ["b:r1", "a:n1"]
    assert ids(session, "pivot", k=1, collection="b") == ["b:n2"]
    assert session.take_notes() == []
    assert ids(session, "pivot") == []
    assert "so a search of them all is by keyword" in session.take_notes()[0]
    with pytest.raises(Invalid, match="do not all have vectors of one model"):
        ids(session, "pivot", mode="semantic")


def test_each_mode_ranks_in_its_own_way_after_the_filters(session_on, index, folder):
    models = Models()
    index.put("notices", NOTICES, models.embedder(folder("embedder")))
    session = session_on([], index=index, models=models)
    assert ids(session, "pivot", mode="keyword") == []
    assert ids(session, "pivot", mode="semantic", k=1) == ["n2"]
    assert ids(session, "accumulator swells", mode="hybrid", k=2) == ["r1", "n1"]
    assert ids(session, "accumulator swells", k=2) == ["r1", "n1"]
    assert ids(session, "pivot", mode="semantic", k=1, site="bolt.example") == ["r1"]
    assert ids(session, "battery", sort="published") == ["n1", "r1"]


def test_the_default_model_finds_a_meaning_with_no_word_in_common(session_on, sqlite_index):
    models = Models(threads=1)
    try:
        embedder = models.embedder()
    except Unavailable as error:
        pytest.skip(str(error))
    sqlite_index.put("notices", NOTICES, embedder)
    session = session_on([], models=models)
    query = "electric shock from damaged power cord"
    assert ids(session, query, mode="keyword") == []
    assert ids(session, query, mode="semantic", k=1) == ["n3"]


def test_with_no_hub_and_no_folder_a_model_comes_by_its_hash(session_on, sqlite_index, folder):
    source = folder("embedder")
    packed = pack(source)
    assert packed.data == stored("embedder")
    (Path(source) / "model.onnx").unlink()
    bucket = {packed.digest: packed.data}
    sqlite_index.put("notices", NOTICES, Models(bucket.__getitem__).embedder(packed.name))
    session = session_on([], models=Models(bucket.pop))
    assert ids(session, "pivot", k=1) == ids(session, "pivot", k=1) == ["n2"]


def test_a_cross_encoder_orders_items_and_passages(session_on, folder):
    session = session_on(models=Models.from_environment({"SAC_RERANKER": folder("reranker")}))
    assert call(session, "rerank", "hinge", ["hinge", "cable"]) == ["cable", "hinge"]
    assert "cable" in call(session, "passages", "hinge", ["n2", "n3"], k=1)[0]["text"]
    with pytest.raises(Invalid, match="k must be from 0 to 100"):
        call(session, "rerank", "hinge", ["a"] * 200, k=limits.RERANKED + 1)


def test_a_model_reads_only_the_start_of_a_long_text(folder):
    models = Models(reranker=folder("reranker"))
    start = "hinge " * limits.EMBEDDED_TOKENS
    one, other = models.embedder(folder("embedder")).embed([start, start + "cable " * 99])
    assert one == other
    assert models.reranker().score("a", ["cable " * 999]) == [limits.RERANKED_TOKENS - 1]


def test_without_the_libraries_keyword_search_still_works(
    session_on, sqlite_index, folder, monkeypatch
):
    sqlite_index.put("notices", NOTICES, Models().embedder(folder("embedder")))
    monkeypatch.setattr(semantic, "find_spec", lambda library: None)
    session = session_on([])
    assert ids(session, "hinge") == ["n2"]
    with pytest.raises(Invalid, match=r"serverless-search-as-code\[semantic\]"):
        ids(session, "hinge", mode="semantic")


def test_a_model_whose_files_changed_is_refused(folder):
    source = folder("embedder")
    name = pack(source).name
    (Path(source) / "model.onnx").write_bytes(b"other")
    with pytest.raises(Conflict, match="have changed"):
        Models().embedder(name)
    with pytest.raises(Invalid, match="could not be loaded"):
        Models().embedder(source)


def test_a_damaged_or_newer_pack_is_refused():
    newer = msgspec.msgpack.encode({"format": 2})
    name = f"toy@{hashlib.sha256(newer).hexdigest()}"
    with pytest.raises(NewerFormat):
        Models(lambda digest: newer).embedder(name)
    with pytest.raises(Unavailable, match="damaged"):
        Models(lambda digest: stored("embedder")).embedder(name)


def test_the_wrong_kind_of_model_is_named_as_such(folder, tmp_path):
    with pytest.raises(Invalid, match="it is a reranker"):
        Models().embedder(folder("reranker")).embed(["a"])
    with pytest.raises(Invalid, match="it is not a reranker"):
        Models(reranker=folder("embedder")).reranker().score("a", ["b"])
    with pytest.raises(Invalid, match=r"needs tokenizer\.json"):
        pack(str(tmp_path))
    with pytest.raises(Invalid, match="neither a folder nor a hub name"):
        pack(str(tmp_path / "absent"))


def test_a_model_over_the_limit_is_refused(folder):
    source = folder("embedder")
    with (Path(source) / "model.onnx").open("r+b") as graph:
        graph.truncate(limits.MODEL_BYTES + 1)
    with pytest.raises(TooLarge, match="quantised"):
        pack(source)
