"""`make check-build`: the stack as `sam build` makes it. Too slow for `make test`."""

import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from opensearchpy import OpenSearch

from infra.local import emulator
from infra.local.stack import Stack
from infra.parameters import parameters_from
from infra.template import ROOT, Deployment, read
from sac import Client
from tests.fixtures.ingest import pdf
from tests.fixtures.web import Answer, LoopbackWeb
from tests.hosted.tour import one_file_of_each_format, tour, toy_model

UNZIPPED_BYTES = 250 * 1024 * 1024


def validate():
    subprocess.run(emulator.sam("sam", "validate", "--lint"), cwd=ROOT, check=True)
    nested = sorted(ROOT.glob("infra/*.yaml"))
    subprocess.run([Path(sys.executable).with_name("cfn-lint"), *nested], check=True)


@pytest.fixture(scope="module")
def jobs(request):
    """These begin at once, while OpenSearch starts."""
    with ThreadPoolExecutor() as pool:
        started = pool.submit(validate), pool.submit(emulator.build)
        request.getfixturevalue("opensearch_url")
        yield started


@pytest.fixture
def built(jobs):
    jobs[1].result()
    return emulator.BUILD


def test_the_templates_are_valid(jobs):
    jobs[0].result()


def test_each_function_with_its_layers_fits_and_carries_only_what_it_needs(built):
    stack = Deployment(read(), "check", {"Semantic": "true", "Web": "brave"})
    libraries = ("anthropic", "openai", "opensearchpy", "pydantic_monty", "grpc")
    carriers = {library: set() for library in libraries}
    for key, function in stack.of_type("AWS::Lambda::Function").items():
        if "CodeUri" in function.properties:
            folders = [built / name for name in stack.artifacts(function)]
            files = [path for each in folders for path in each.rglob("*") if path.is_file()]
            size = sum(path.stat().st_size for path in files)
            print(f"{key}: {size / 2**20:.0f} MB unzipped, with {len(folders) - 1} layers")
            assert size < UNZIPPED_BYTES and len(folders) - 1 <= 5
            assert all(any(each.rglob("*.cpython-313.pyc")) for each in folders)
            for library, keys in carriers.items():
                if any((each / "python" / library).exists() for each in folders):
                    keys.add(key.removesuffix("Function"))
    assert carriers == {
        "anthropic": {"Api", "Agent"},
        "openai": {"Api", "Agent"},
        "opensearchpy": {"Sandbox", "Indexer"},
        "pydantic_monty": {"Sandbox"},
        "grpc": set(),
    }
    assert any((built / "CoreLayer/python/botocore/data/bedrock-runtime").iterdir())


def reranks(stack, home):
    """The toy cross-encoder prefers a cable, whatever the query."""
    with Client(environ=stack.environment, home=home) as client:
        client.ingest({"id": "a", "text": "The hinge."}, {"id": "b", "text": "The cable."})
        result = client.run(code="print(rerank('hinge', scan(), 1)[0]['id'])")
    assert result.steps[0].output.strip() == "b", result.steps[0]


def fetches_a_pdf(stack):
    with LoopbackWeb() as web, stack.configured(**parameters_from(web.environment(), [])):
        web.publish("http://a.example/", "otters")
        web.pages["http://a.example/"] = Answer(pdf("BT /F 12 Tf 72 700 Td (Otters swim.) Tj ET"))
        code = "print(web_fetch(web_search('otters'))[0]['text'])"
        result = Client(environ=stack.environment).run(code=code, web=True)
    assert result.steps[0].output.strip() == "Otters swim.", result.steps[0]


def test_every_built_function_does_its_work_under_the_runtime_emulator(
    built, opensearch_url, model_server, tmp_path
):
    prefix = f"c{uuid.uuid4().hex[:8]}-"
    parameters = {
        "ModelApiKey": "test-model-key",
        "ModelBaseUrl": model_server.url,
        "IndexPrefix": prefix,
        "AttachedIndexes": "theirs-*",
        "Reranker": toy_model("reranker", tmp_path),  # which brings the semantic layer
    }
    emulator.tools()
    with Stack(
        opensearch_url, parameters=parameters, runtime=emulator.Emulated, patient=False
    ) as stack:
        stack.model = model_server
        try:
            tour(stack, tmp_path, one_file_of_each_format())
            reranks(stack, tmp_path)
            ran = {blueprint.role for blueprint, _ in stack.functions.living.values()}
            fetches_a_pdf(stack)
        except BaseException:
            print(stack.log.read_text()[-8000:])
            raise
        finally:
            with OpenSearch(opensearch_url, timeout=60) as cluster:
                cluster.indices.delete(index=f"{prefix}*")
    assert ran == {"api", "authorizer", "agent", "merge", "sandbox", "indexer", "ingest"}
