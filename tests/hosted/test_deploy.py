"""`make deploy`, `make key` and `make remove`, against moto, up to the calls of the SAM CLI."""

import json
import uuid
from pathlib import Path

import boto3
import pytest
from werkzeug import Response

from infra import deploy
from sac_agent.stores.s3 import S3Store
from sac_api import keys
from sac_sdk.errors import SacError
from tests.fixtures.model import Fail, passes_the_check
from tests.fixtures.providers import KEY, Anthropic
from tests.hosted.tour import toy_model

TEMPLATE = {
    "Resources": {"Bucket": {"Type": "AWS::S3::Bucket"}},
    "Outputs": {
        "Bucket": {"Value": {"Ref": "Bucket"}},
        "Url": {"Value": "https://api.example/prod"},
    },
}
SAM_CONFIG = """
default.global.parameters = {{stack_name = "{stack}"}}
default.deploy.parameters = {{region = "{region}"}}
"""


@pytest.fixture
def account(stack, model_server, monkeypatch, tmp_path):
    """A new account, in which `sam deploy` makes a stack of one bucket. Yields SAM's commands."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.aws.url)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")  # so that it is put back
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    monkeypatch.setattr(deploy, "SAM_CONFIG", tmp_path / "samconfig.toml")
    deploy.SAM_CONFIG.write_text(SAM_CONFIG.format(stack="search-as-code", region=""))
    monkeypatch.setattr("sac_agent.models.server.OPENAI_URL", model_server.url)
    monkeypatch.setattr("sac_agent.models.server.ANTHROPIC_URL", model_server.url)
    commands = []

    def sam(*arguments):
        files = [Path(each[7:]).read_text() for each in arguments if each.startswith("file://")]
        commands.append([*arguments, *files])
        if arguments[0] == "deploy" and not deploy._described(arguments[2])[0]:
            cloudformation = boto3.client("cloudformation", deploy._region())
            cloudformation.create_stack(StackName=arguments[2], TemplateBody=json.dumps(TEMPLATE))

    def hook(call, proceed):
        known = {
            "account-settings": {"AccountLimit": {"UnreservedConcurrentExecutions": 10}},
            "opensearch/versions": {
                "Versions": ["OpenSearch_3.7", "OpenSearch_3.5", "OpenSearch_2.9"]
            },
        }
        replies = [reply for path, reply in known.items() if path in call.resource]
        return Response(json.dumps(replies[0])) if replies else proceed()

    monkeypatch.setattr(deploy, "sam", sam)
    with stack.hooked(hook):
        yield commands


@pytest.fixture
def name():
    return f"s{uuid.uuid4().hex[:8]}"


def test_a_deploy_ends_with_the_url_a_first_key_and_a_request(account, name, capsys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    deploy.main(["up", name, "--parameter=RunDays=7"])
    *_, url, key, request = capsys.readouterr().out.splitlines()
    assert url == "export SAC_API_URL=https://api.example/prod"
    assert request.startswith("curl ")
    store = S3Store(deploy._described(name)[1]["Bucket"])
    assert keys.authenticate(store, f"Bearer {key.split('=')[1].split()[0]}").admin
    *arguments, overrides = account[1]
    assert json.loads(overrides) == {
        "IndexPrefix": "sac-",
        "ModelApiKey": "sk-secret",
        "RunDays": "7",
    }
    assert "sk-secret" not in " ".join(arguments)

    deploy.main(["up", name])
    assert len(keys.listed(store)) == 1
    deploy.main(["key", name])
    assert len(keys.listed(store)) == 2


@pytest.mark.parametrize(
    ("argument", "advice"),
    [
        ("--parameter=MapConcurrency=8", "needs 20 Lambda slots and the account has 10"),
        ("--parameter=SearchVersion=OpenSearch_3.4", "OpenSearch_3.7, OpenSearch_3.5"),
        ("--parameter=ModelBaseUrl=http://localhost:11434/v1", "Lambda cannot reach"),
        ("--parameter=ModelProvider=bedrock", "Set SAC_MODEL"),
        ("--parameter=SearchVersion=OpenSearch_2.9", "needs OpenSearch 2.10 or later"),
        ("--parameter=DomainEndpoint=c1.us-east-1.aoss.amazonaws.com", "OpenSearch Serverless"),
        ("--parameter=ModelApi=converse", "one of responses, chat, messages"),
        ("--parameter=Rundays=7", "no parameter Rundays"),
        ("--parameter=RunDays=1", "RunDays must be a whole number from 2"),
        ("--parameter=Semantic=yes", "Semantic must be one of 'true', 'false'"),
        ("--parameter=IndexPrefix=Sac", "IndexPrefix must match"),
        ("--parameter=Reranker=nowhere", "neither a folder nor a hub name"),
        ("my_stack", "letters, digits and hyphens"),
    ],
)
def test_what_would_fail_is_refused_before_anything_is_built(account, argument, advice):
    with pytest.raises(SystemExit, match=advice):
        deploy.main(["up", argument])
    assert account == []


def test_a_model_that_fails_its_check_is_a_warning_before_the_wait(
    account, name, model_server, capsys, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model_server.script(otherwise=Fail(403, "Your organization must be verified"))
    deploy.main(["up", name])
    before, _ = capsys.readouterr().out.split("A first deploy takes")
    assert "Warning: " in before and "must be verified" in before
    assert [command[0] for command in account] == ["build", "deploy"]


def test_anthropics_key_is_tried_and_deployed_and_not_openais(
    account, name, model_server, capsys, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-another")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    model_server.act_as(Anthropic())
    model_server.script(otherwise=passes_the_check)
    deploy.main(["up", name, "--parameter=ModelProvider=anthropic"])
    assert "passed: a tool call" in capsys.readouterr().out
    assert json.loads(account[1][-1])["ModelApiKey"] == KEY


def test_an_update_takes_no_key_of_another_provider_than_the_deployed_one():
    environ = {"OPENAI_API_KEY": "sk-another"}
    assert "ModelApiKey" not in deploy.parameters_from(environ, [], {"ModelProvider": "anthropic"})


def test_a_new_providers_key_does_not_go_to_the_old_address():
    deployed = {"ModelProvider": "openai", "ModelBaseUrl": "https://gateway.example/v1"}
    given = deploy.parameters_from(
        {"ANTHROPIC_API_KEY": KEY}, ["ModelProvider=anthropic"], deployed
    )
    assert (given["ModelApiKey"], given["ModelBaseUrl"]) == (KEY, "")


def test_removal_needs_the_stacks_name_typed_and_empties_the_bucket(account, name, monkeypatch):
    deploy.main(["up", name])
    store = S3Store(deploy._described(name)[1]["Bucket"])
    monkeypatch.setattr("builtins.input", lambda _: "y")
    with pytest.raises(SystemExit, match="Nothing was removed"):
        deploy.main(["remove", name])
    assert list(store.keys("keys/"))
    monkeypatch.setattr("builtins.input", lambda _: name)
    deploy.main(["remove", name])
    assert not list(store.keys("keys/")) and account[-1][:3] == ["delete", "--stack-name", name]


def test_removal_empties_the_bucket_again_if_a_run_wrote_meanwhile(account, name, monkeypatch):
    deploy.main(["up", name])
    store, found = S3Store(deploy._described(name).outputs["Bucket"]), []

    def sam(*_):
        found.append(list(store.keys("")))
        if len(found) == 1:
            store.put("runs/late", b"")
            raise SacError("The bucket is not empty.")

    monkeypatch.setattr(deploy, "sam", sam)
    monkeypatch.setattr("builtins.input", lambda _: name)
    deploy.main(["remove", name])
    assert found == [[], []]


def test_the_stack_of_a_guided_deploy_is_found_with_no_argument(account, name, monkeypatch, capsys):
    deploy.SAM_CONFIG.write_text(SAM_CONFIG.format(stack=name, region="eu-west-1"))
    deploy.main(["up"])
    assert f"Deploying {name} to account 123456789012 in eu-west-1." in capsys.readouterr().out
    deploy.main(["key"])
    assert "SAC_API_KEY=" in capsys.readouterr().out


def test_a_reranker_is_uploaded_and_named_by_its_hash(account, name, tmp_path):
    deploy.main(["up", name, f"--parameter=Reranker={toy_model('reranker', tmp_path)}"])
    given = json.loads(account[1][-1])
    store = S3Store(deploy._described(name).outputs["Bucket"])
    assert given["Semantic"] == "true"
    assert list(store.keys("models/")) == [f"models/{given['Reranker'].rpartition('@')[2]}"]
