import os
import re
import subprocess
import sys
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from openapi_spec_validator import validate

from sac_api.http.routing import routes
from tests.fixtures.api import EMIT_ALL

# More examples make a longer search: SAC_TEST_EXAMPLES=200 pytest -s tests/api/test_schema.py
EXAMPLES = os.environ.get("SAC_TEST_EXAMPLES")


def test_the_schema_is_valid_needs_no_key_and_has_every_route(served):
    schema = served.http.get("/openapi.json").json()
    validate(schema)
    described = {(path, method) for path, item in schema["paths"].items() for method in item}
    assert described == {(each.path, each.method.lower()) for each in routes() if each.documented}


def test_the_manual_names_every_route():
    page = (Path(__file__).parents[2] / "docs/reference/api.md").read_text("utf-8")
    rows = "".join(re.findall(r"^\| `[A-Z]+ /[^|]*", page, re.MULTILINE))
    declared = {f"{each.method} {each.path}" for each in routes() if each.documented}
    assert set(re.findall(r"`(.+?)`", rows)) == declared | {"GET /"}


def test_schemathesis_finds_no_500_and_no_reply_off_the_schema(served, tmp_path):
    served.model.script(otherwise="Nothing.")
    served.send("PUT", "/v1/programs/notes", {"code": EMIT_ALL})
    run_id = served.run(None, program="notes")["id"]
    # Without real names, nearly every request would end at a 404. Deletions get other names.
    names = [
        ("DELETE", "^/v1/(collections|programs)/", {"path.name": "other"}),
        ("DELETE", "^/v1/runs/", {"path.run_id": served.run("1")["id"]}),
        ("GET", "/document$", {"path.name": "default", "query.source": "red-1"}),
        (["GET", "POST", "PUT"], "^/v1/collections/(?!.*/document$)", {"path.name": "default"}),
        (["GET", "POST", "PUT"], "^/v1/programs/", {"path.name": "notes"}),
        (["GET", "POST"], "^/v1/runs/", {"path.run_id": run_id}),
    ]
    (tmp_path / "schemathesis.toml").write_text(
        "".join(
            f"[[operations]]\ninclude-method = {method!r}\ninclude-path-regex = {path!r}\n"
            + "".join(f"parameters.{name!r} = {value!r}\n" for name, value in given.items())
            for method, path, given in names
        )
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{served.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {served.key}", "--seed", "1"]
    command += ["--checks", "not_a_server_error,response_schema_conformance"]
    command += ["--phases", "coverage,fuzzing" if EXAMPLES else "fuzzing"]
    command += ["--max-examples", EXAMPLES or "5", "--no-shrink", "--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0


scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e308, 1e308) | st.text(max_size=8)
names = st.sampled_from(["team", "number", "published", "id", "site", "gte", "lt", "", "a.b"])
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(names, inner), max_leaves=5
)
filters = st.fixed_dictionaries(
    {},
    optional={
        "where": st.dictionaries(names, values, max_size=2),
        "phrase": st.text(max_size=8),
        "site": st.text(max_size=8),
        "url_prefix": st.text(max_size=8),
        "after": st.from_regex(r"[0-9]{4}(-[0-9]{2})?", fullmatch=True),
    },
)


# Requests made from the schema alone seldom name a collection or a field that exists.
@settings(
    max_examples=int(EXAMPLES or 3) * 10,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(query=st.text(max_size=8), chosen=filters, sort=st.none() | names, value=values)
def test_odd_values_in_well_formed_requests_give_no_500(served, query, chosen, sort, value):
    ran = {"code": "params", "params": {query: value}, "scope": chosen}
    replies = [
        served.post("/v1/search", {"query": query, "sort": sort, **chosen}),
        served.post("/v1/search", {"query": query, "scope": chosen}),
        served.post("/v1/runs", ran),
        served.get("/v1/collections/default/document", params={"source": query}),
    ]
    assert all(reply.status_code < 500 for reply in replies), [reply.text for reply in replies]
    assert "internal error" not in replies[2].text
