"""The web function, in the template and on the local stack."""

import json

import pytest

from infra.iam import allows, listed
from infra.parameters import parameters_from
from infra.template import Deployment
from sac import Client
from sac_sdk.errors import Invalid
from tests.fixtures.model import run
from tests.fixtures.web import KEY

WITH_WEB = {"Web": "brave", "WebApiKey": "key"}
PAGES = [f"http://site{n}.example/" for n in range(3)]


def test_the_web_function_may_read_its_secret_and_reach_nothing_of_ours(transformed):
    stack = Deployment(transformed, "test", WITH_WEB)
    function, secret = stack.resources["WebFunction"], stack.resources["WebKey"].arn
    role = stack.statements(function.properties["Role"])
    rights = {action: each["Resource"] for each in role for action in listed(each["Action"])}
    assert {a: on for a, on in rights.items() if "logs:" not in a} == {
        "secretsmanager:GetSecretValue": secret
    }
    assert "VpcConfig" not in function.properties

    def who_may(action, resource):
        functions = stack.of_type("AWS::Lambda::Function").items()
        roles = {key: stack.statements(each.properties["Role"]) for key, each in functions}
        return {key for key, role in roles.items() if allows(role, action, resource)}

    assert who_may("secretsmanager:GetSecretValue", secret) == {"WebFunction"}
    assert who_may("lambda:InvokeFunction", function.arn) == {"AgentFunction"}


def test_a_stack_has_no_web_unless_it_is_given_a_provider(transformed, stack):
    assert not {"WebFunction", "WebKey"} & Deployment(transformed, "test", {}).resources.keys()
    with pytest.raises(Invalid, match="The web is not set up"):
        Client(environ=stack.environment).run(code="1", web=True)


def test_a_new_provider_is_not_sent_the_old_ones_key():
    given = parameters_from({"SAC_WEB": "searxng"}, [], {"Web": "brave", "WebApiKey": "****"})
    assert given["WebApiKey"] == "none"


def test_a_hosted_run_joins_the_web_with_a_collection_and_is_saved(stack, stack_notes, web):
    for n, url in enumerate(PAGES):
        web.publish(url, f"Otter {n} eats {n * 7} fish.", snippet="otter")
    gather = 'docs = parallel(lambda hit: web_fetch(hit)[0], web_search("otter"))'
    emit = """emit([{"source": d["url"], "quote": d["text"].split("\\n")[-1]}
      for d in docs + fetch("n01") if d["url"]] + [{"source": "n01", "quote": "7 grams"}])
finish("Done.")"""
    stack.model.script(run(gather), run(emit))
    with stack.configured(**parameters_from(web.environment("brave"), [])):
        done = stack_notes.ask("What do otters eat?", web=True)
        assert (done.status, done.row_count, done.usage.web_fetches) == ("completed", 4, 3)
        assert [bool(each.fetched) for each in done.evidence] == [True, True, True, False]

        code = 'emit([{"source": d["url"], "quote": "Otter"} for d in web_fetch(%r)])'
        with Client(environ=stack.environment) as alone:
            alone.programs.put("otters", code % PAGES, web=True)
            first, second = (alone.run("otters", web=True) for _ in range(2))
            assert (first.status, second.status, second.row_count) == ("completed", "completed", 3)
            assert {one.result for one in alone.web_requests(second.id)} == {"unchanged"}
            asked = {"source": PAGES[1], "quotes": ["7 fish"]}
            assert alone.api.call("POST", f"/v1/runs/{second.id}/web/locate", asked)["spans"][0]
    assert KEY not in stack.log.read_text() + json.dumps(stack.model.requests)
