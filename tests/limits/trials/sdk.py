import re
from pathlib import Path

from sac_sdk import limits
from sac_sdk.semantic import Models, pack
from sac_sdk.semantic.packs import unpack
from tests.limits.trial import cuts, refuses


@refuses("sac_sdk.HITS", far=10**12, opensearch=True)
def k(world, n):
    world.run(f"search('wren', k={n})")


@refuses("sac_sdk.QUERIES", far=1_000_000, opensearch=True)
def queries(world, n):
    world.run(f"search_many(['wren'] * {n}, k=1)")


@refuses("sac_sdk.HITS_IN_ALL", far=1_000_000, opensearch=True)
def hits_in_all(world, n):
    world.run(f"search_many(['wren'] * {n // 1000} + [dict(query='a', k=1)] * {n % 1000}, k=1000)")


@refuses("sac_sdk.QUERY_CHARACTERS", far=20_000_000, opensearch=True)
def query(world, n):
    world.run(f"search('w' * {n})")


@refuses("sac_sdk.READ_DOCUMENTS", quick=20)
def documents_read(world, n):
    # In parts, since so many documents do not fit in a program's memory at once.
    world.put({"id": f"d{i}", "text": "otter", "fields": {"part": i % 5}} for i in range(n))
    world.run(f"assert sum(len(scan(where={{'part': p}})) for p in range(5)) == {n}")


@refuses("sac_sdk.READ_CHARACTERS", quick=100_000, slack=0.01)
def text_read(world, n):
    world.put({"id": f"d{i}", "title": "otter", "text": "x".ljust(n // 200)} for i in range(200))
    world.run("assert len(scan('otter')) == 200")


@refuses("sac_sdk.SCAN_BYTES", quick=4_000_000, slack=0.05, says="map_docs")
def scanned(world, n):
    fields = {f"field{i}": i for i in range(10, 99)}  # each document takes about 16,600 bytes
    world.put({"id": f"d{i}", "text": "otter", "fields": fields} for i in range(n // 16_600))
    world.run("scan('otter')")


@refuses("sac_sdk.RANKED_CHARACTERS", quick=10_000)
def text_ranked(world, n):
    world.run(f"rerank('wren', ['wren sang ' * 100] * {n // 1000} + ['w' * {n % 1000}], k=1)")


@refuses("sac_sdk.SAMPLED_LAYOUTS", far=10**9)
def layouts(world, n):
    world.run(f"sample(n={n})")


@cuts("sac_sdk.SAMPLED_DOCUMENTS")
def documents_sampled(world, n):
    world.put({"id": f"d{i}", "text": "otter"} for i in range(n))
    return int(re.search(rf"(\d+) of {n} matches", world.output("sample(query='otter')"))[1])


@cuts("sac_sdk.SAMPLED_CHARACTERS", quick=40_000, slack=0.4)
def text_sampled(world, n):
    world.put({"id": f"d{i}", "text": "otter".ljust(n // 40)} for i in range(40))
    return n // 40 * int(re.search(r"(\d+) of 40 ", world.output("sample(query='otter')"))[1])


@refuses("sac_sdk.EXTRACT_DOCUMENTS", quick=4, far=1_000_000)
def documents_extracted(world, n):
    world.model.script(otherwise='{"bird": "wren"}')
    world.run(f"extract(['a'] * {n}, 'Which bird?', {{'bird': str}})")


@refuses("sac_sdk.EXTRACT_CHARACTERS", lowered=100_000)
def text_extracted(world, n):
    world.model.script(otherwise='{"bird": "wren"}')
    world.run(f"extract([{{'text': 'w' * {n}}}], 'Which bird?', {{'bird': str}})")


@refuses("sac_sdk.REVIEW_COLUMNS", far=1_000_000)
def columns_reviewed(world, n):
    world.model.script(otherwise="{}")
    world.run(f"emit(review({{f'c{{i}}': 'Which bird?' for i in range({n})}}))")


@refuses("sac_sdk.POOL_DOCUMENTS", lowered=20)
def documents_reviewed(world, n):
    world.model.script(otherwise="{}")
    world.put({"id": f"d{i}", "text": "An otter swam."} for i in range(n - 1))
    world.run("review({'bird': 'Which bird?'})")


@refuses("sac_sdk.POOL_CHARACTERS", lowered=20_000)
def text_reviewed(world, n):
    world.model.script(otherwise="{}")
    world.put([{"id": "b", "text": "w" * (n - len("A wren sang."))}])
    world.run("review({'bird': 'Which bird?'})")


@refuses("sac_sdk.INSTRUCTION_CHARACTERS")
def instruction(world, n):
    world.run(f"extract([], 'w' * {n}, {{'bird': str}})")


@refuses("sac_sdk.DELEGATED", quick=2, far=1_000_000)
def questions(world, n):
    world.run(f"delegate(['What?'] * {n})", max_tokens=5_000_000)


@refuses("sac_sdk.PARALLEL_ITEMS", quick=3, far=100_000)
def items(world, n):
    world.run(f"assert len(parallel(abs, list(range({n})))) == {n}")


@refuses("sac_sdk.EMITTED_ROWS", quick=100, far=1_000_000, says="over the limit|MemoryError")
def rows(world, n):
    assert world.run(f"emit([ROW] * {n})").row_count == n


@refuses("sac_sdk.EMITTED_QUOTES", quick=1_000, slack=0.02)
def quotes_emitted(world, n):
    world.run(f"emit([{{**ROW, 'quote': [ROW['quote']] * 10}}] * {n // 10})")


@refuses("sac_sdk.EMITTED_CHARACTERS", quick=100_000, slack=0.05)
def text_emitted(world, n):
    world.run(f"emit([{{'x': 'w' * 1900, **ROW}}] * {n // 1935})")


@refuses("sac_sdk.ROW_CHARACTERS", slack=0.001, far=20_000_000)
def row(world, n):
    world.run(f"emit([{{'x': 'w' * {n}, **ROW}}])")


@refuses("sac_sdk.ROW_COLUMNS", far=100_000)
def columns(world, n):
    world.run(f"emit([{{**{{str(i): i for i in range({n - 2})}}, **ROW}}])")


@refuses("sac_sdk.ROW_QUOTES")
def quotes(world, n):
    world.run(f"emit([{{'source': 'a', 'quote': ['wren'] * {n}}}])")


@refuses("sac_sdk.SHARING_A_URL", says="quote is not in its source")
def parts_of_a_page(world, n):
    url = "https://a.example/"
    world.put({"id": f"d{i:04}", "url": url, "text": f"part {i}."} for i in range(n))
    world.run(f"emit([{{'source': '{url}', 'quote': 'part {n - 1}.'}}])")


@refuses("sac_sdk.NESTING")
def nesting(world, n):
    world.run(f"x = 1\nfor _ in range({n - 1}): x = [x]\nemit([{{'x': x, **ROW}}])")


@refuses("sac_sdk.FILTER_CHARACTERS", slack=0.01, far=20_000_000, opensearch=True)
def filters(world, n):
    world.run(f"count(where={{'id': [str(i).ljust({n // 1000}) for i in range(1000)]}})")


@refuses("sac_sdk.ANSWER_CHARACTERS")
def answer(world, n):
    world.run(f"finish('w' * {n})")


def card(world):
    return world.call("GET", "/v1/collections/default")["card"]


@cuts("sac_sdk.CARD_PLACES")
def places_on_the_card(world, n):
    world.call("POST", "/v1/collections/default/documents/delete", {"ids": ["a"]})
    world.put({"id": f"d{i}", "url": f"https://s{i}.example/", "text": "x"} for i in range(n))
    assert ("more; see" in card(world)) == (n > world.limit)
    return card(world).count(".example")


@cuts("sac_sdk.CARD_FIELDS")
def fields_on_the_card(world, n):
    world.put([{"id": "b", "text": "x", "fields": {f"own{i}": i for i in range(n)}}])
    assert ("1 more" in card(world)) == (n > world.limit)
    return card(world).count("own")


def toy(world, kind):
    """A model of five words. The reranker counts "cable"; the embedder averages its words."""
    sample = Path(__file__).parents[2] / "formats" / f"model-1-{kind}.msgpack"
    weights = unpack(sample.read_bytes())
    world.file("tokenizer.json", weights.tokenizer)
    return str(world.file("model.onnx", weights.graph).parent)


@refuses("sac_sdk.RERANKED")
def texts_reranked(world, n):
    world.environment["SAC_RERANKER"] = toy(world, "reranker")
    world.run(f"rerank('cable', ['cable'] * {n}, k={n})")


@cuts("sac_sdk.RERANKED_TOKENS", slack=0.02)
def tokens_reranked(world, n):
    return Models(reranker=toy(world, "reranker")).reranker().score("hinge", ["cable " * n])[0]


@cuts("sac_sdk.EMBEDDED_TOKENS", slack=0.02)
def tokens_embedded(world, n):
    embedder = Models().embedder(toy(world, "embedder"))
    texts = ["hinge " * place + "cable " + "hinge " * n for place in range(n)]
    *vectors, plain = embedder.embed([*texts, "hinge " * (2 * limits.EMBEDDED_TOKENS)])
    return sum(abs(sum(a * b for a, b in zip(v, plain, strict=True)) - 1) > 1e-6 for v in vectors)


@refuses("sac_sdk.MODEL_BYTES", lowered=1_000_000)
def model(world, n):
    folder = toy(world, "embedder")
    world.file("model.onnx", bytes(n))
    pack(folder)
