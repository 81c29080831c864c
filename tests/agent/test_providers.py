"""Whole runs against a server as strict as each provider's. See tests/fixtures/providers.py."""

import json
import shutil
import subprocess
import sys
import threading
from datetime import timedelta

import pytest

from sac import Client
from tests.fixtures import providers
from tests.fixtures.model import Fail, ModelServer, Say, passes_the_check, run, said
from tests.fixtures.providers import KEY, PROVIDERS
from tests.fixtures.reading import FIND, REVIEW, letter, reads, url

SAILS = "print(extract(fetch(['a']), 'Count the sails.', {})[0])"
FULL = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with Client(home=(home := tmp_path_factory.mktemp("home")), environ={}) as client:
        long = {"id": "long", "text": "The miller grinds the corn. " * 1_000}
        client.ingest({"id": "a", "text": "The mill has four sails."}, long)
    return home


@pytest.fixture
def connect(home, model_server, monkeypatch):
    """A client whose settings are all that the provider's user would set."""
    clients = []
    shutil.rmtree(home / "readings", ignore_errors=True)  # or no model would be called again

    def connect(provider, **settings):
        model_server.act_as(PROVIDERS[provider]() if isinstance(provider, str) else provider)
        for name, value in model_server.environment.items():
            if name.startswith("AWS_"):
                monkeypatch.setenv(name, value)
        clients.append(Client(home=home, environ=model_server.environment | settings))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


def extracted(client, schema):
    done = client.run(code=SAILS.format(schema))
    assert done.status == "completed", done.error
    return done.steps[0].output


def model_check(client, role="model"):
    checks = client.api.call("POST", "/v1/doctor")["checks"]
    return next((c["status"], c["detail"]) for c in checks if c["name"] == role)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_question_with_an_extract_and_a_follow_up_completes(connect, model_server, provider):
    client = connect(provider)
    program = SAILS.format({"sails": "how many"})
    model_server.script(run("1", "2"), run(program), '{"sails": "four"}', "Four.", "Yes.")
    done = client.ask("How many sails?")
    assert (done.status, done.error, done.answer) == ("completed", None, "Four.")
    assert "'data': {'sails': 'four'}" in done.steps[-1].output
    assert client.ask("Surely?", previous=done.id).answer == "Yes."
    assert (done.usage.model_calls, done.usage.unconfirmed_tokens) == (4, 0)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_run_goes_on_after_a_cut_reply_and_a_full_context(connect, model_server, provider):
    client = connect(provider)
    model_server.script(
        run("print('sail ' * 1000)"), run("half", cut=True), Fail(400, FULL), run("1"), "Done."
    )
    done = client.ask("How many sails?")
    assert (done.error, done.answer, len(done.steps)) == (None, "Done.", 2)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_doctor_passes_it(connect, model_server, provider):
    client = connect(provider)
    model_server.script(otherwise=passes_the_check)
    status, detail = model_check(client)
    assert (status, len(model_server.requests)) == ("ok", 3), detail


AS_READER = {
    "SAC_MODEL": "SAC_READER_MODEL",
    "SAC_MODEL_API": "SAC_READER_API",
    "SAC_MODEL_PROVIDER": "SAC_READER_PROVIDER",
    "OPENAI_BASE_URL": "SAC_READER_URL",
    "OPENAI_API_KEY": "SAC_READER_KEY",
}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_reader_may_be_at_any_provider_while_the_planner_is_at_another(
    connect, model_server, tmp_path, provider
):
    connect(provider)
    reader = {AS_READER.get(name, name): value for name, value in model_server.environment.items()}
    reader |= {"SAC_READER_PROVIDER": "anthropic"} if provider == "anthropic" else {}
    with (
        ModelServer() as planner,
        Client(home=tmp_path, environ=planner.environment | reader) as client,
    ):
        client.ingest(*(letter(n, sentences=3) for n in range(3)))
        planner.script(otherwise=passes_the_check)
        model_server.script(otherwise=passes_the_check)
        assert model_check(client, "reader")[0] == "ok" and len(model_server.requests) == 1
        planner.script()
        model_server.script(otherwise=reads)
        found, table = client.run(code=FIND), client.run(code=REVIEW)
    assert (found.status, table.status, planner.requests) == ("completed", "completed", [])
    assert [row["source"] for row in found.rows] == [url(0)]
    assert {row["rent"] for row in table.rows} == {100, None, 102}


@pytest.mark.parametrize("provider", ["azure", "anthropic", "bedrock-claude", "gemini"])
@pytest.mark.parametrize("status", [403, 404])
def test_a_refusals_own_reason_is_shown(connect, model_server, provider, status):
    client = connect(provider)
    model_server.script(otherwise=Fail(status, "Not in your region."))
    assert "Not in your region." in client.ask("How many sails?").error


@pytest.mark.parametrize(
    ("provider", "sealed"),
    [
        ("azure", '"encrypted_content": "sealed"'),
        ("responses-server", '"encrypted_content": "sealed"'),
        ("anthropic", '"type": "thinking"'),
        ("bedrock-claude", providers.BedrockClaude.REDACTED),
        ("gemini", '"thought_signature": "signed"'),
        ("openrouter", '"reasoning_details"'),
    ],
)
def test_all_reasoning_is_sent_back_even_by_another_process(
    connect, model_server, provider, sealed
):
    model_server.script(run("1"), run("2"), "Four.", "Yes.")
    first = connect(provider).ask("How many sails?")
    connect(provider).ask("Surely?", previous=first.id)
    assert json.dumps(model_server.requests[3]).count(sealed) >= 2


@pytest.mark.parametrize(
    ("first", "second"),
    [("anthropic", "azure"), ("azure", "bedrock-claude"), ("bedrock-nova", "gemini")],
)
def test_a_follow_up_may_go_to_another_provider(connect, model_server, first, second):
    model_server.script(run("1"), "Four.", "Yes.")
    done = connect(first).ask("How many sails?")
    assert connect(second).ask("Surely?", previous=done.id).answer == "Yes."


@pytest.mark.parametrize("provider", ["anthropic", "bedrock-claude"])
def test_reasoning_that_is_bound_to_another_prompt_is_dropped(
    connect, model_server, monkeypatch, provider
):
    model_server.script(run("1"), "Four.", "Yes.")
    done = (client := connect(provider)).ask("How many sails?")
    monkeypatch.setattr("sac_agent.strategies.code.RULES", "The rules of a later version.")
    assert client.ask("Surely?", previous=done.id).answer == "Yes."
    assert model_server.refused == [providers.BOUND]


@pytest.mark.parametrize(
    ("provider", "mark"), [("anthropic", "cache_control"), ("bedrock-claude", "cachePoint")]
)
def test_the_prompt_is_cached_and_cached_tokens_are_counted(connect, model_server, provider, mark):
    model_server.script(run("1"), "Four.")
    done = connect(provider).ask("How many sails?")
    request = model_server.requests[1]
    assert mark in request["system"][-1] and mark in request["messages"][-1]["content"][-1]
    assert (done.usage.total_tokens, model_server.refused) == (model_server.billed, [])


@pytest.mark.parametrize("provider", ["anthropic", "anthropic-compatible", "bedrock-claude"])
def test_claude_is_held_to_a_schema_with_no_bounds_and_with_null(connect, model_server, provider):
    model_server.script('{"sails": 4}')
    schema = {"properties": {"sails": {"type": "integer", "minimum": 1}}}
    assert "{'sails': 4}" in extracted(connect(provider), schema)
    sent = json.dumps(model_server.requests[0]).replace("\\", "").replace(" ", "")
    assert '"sails":{"anyOf":[{"type":"integer"},{"type":"null"}]}' in sent


@pytest.mark.parametrize("provider", ["anthropic", "anthropic-compatible", "bedrock-claude"])
@pytest.mark.parametrize(
    "schema",
    [
        {"sails": {f"s{n}": "its colour" for n in range(17)}},
        {"properties": {"sails": {"type": "object"}}},
    ],
    ids=["too many unions", "any keys"],
)
def test_a_schema_that_claude_cannot_be_held_to_is_only_stated(
    connect, model_server, provider, schema
):
    model_server.script(json.dumps({"sails": {f"s{n}": "red" for n in range(17)}}))
    assert "'s16': 'red'" in extracted(connect(provider), schema)
    assert "json_schema" not in json.dumps(model_server.requests[0])


def test_what_a_server_refused_once_is_not_sent_again(connect, model_server):
    model_server.script(run("1"), run("2"), run("3"), "Done.")
    connect("bedrock-nova").ask("How many sails?")
    assert len(model_server.refused) == 2  # the cap, and the cache point after a tool's result
    assert "cachePoint" in model_server.requests[-1]["system"][-1]


def test_an_explicit_api_is_never_left(connect, model_server):
    model_server.script("Four.")
    done = connect("azure", SAC_MODEL_API="chat").ask("How many sails?")
    assert "use /v1/responses" in done.error and not model_server.requests


def test_geminis_thinking_is_counted(connect, model_server):
    model_server.script("Four.")
    done = connect("gemini").ask("How many sails?")
    assert done.usage.total_tokens == model_server.billed + providers.Gemini.THINKING


def test_an_error_inside_a_200_is_read_as_one(connect, model_server):
    client = connect("openrouter")
    model_server.script(Fail(200, "Overloaded", 429), Fail(200, "Out of credit", 402))
    done = client.ask("How many sails?")
    assert "Out of credit" in done.error
    assert (len(model_server.requests), done.usage.unconfirmed_tokens) == (2, 0)


def test_a_reply_that_broke_off_with_an_error_is_no_answer(connect, model_server):
    class BreaksOff(providers.OpenRouter):
        def reply(self, api, request, body):
            body["choices"][0] |= {"finish_reason": "error", "error": {"message": "Hung up"}}
            return body

    model_server.script(otherwise="The mills are: one,")
    done = connect(BreaksOff()).ask("Which mills?")
    assert (done.status, done.answer) == ("failed", None) and "Hung up" in done.error


@pytest.mark.parametrize("behind_a_proxy", [False, True])
def test_what_ollama_read_only_in_part_is_not_given_as_read(connect, model_server, behind_a_proxy):
    model_server.script(otherwise='{"grain": "corn"}')
    client = connect(providers.Ollama(4_096, behind_a_proxy))
    done = client.run(code="extract(fetch(['a', 'long']), 'Which grain?', {'grain': 'its name'})")
    assert done.status == "incomplete"
    assert "1 of 2" in done.error and "OLLAMA_CONTEXT_LENGTH" in done.error


def test_the_doctor_warns_of_ollamas_default_context(connect, model_server):
    model_server.script(otherwise=passes_the_check)
    status, detail = model_check(connect(providers.Ollama(4_096)))
    assert status == "warning" and "4,096" in detail and "OLLAMA_CONTEXT_LENGTH" in detail


@pytest.mark.parametrize(
    ("breaks", "reply", "told"),
    [
        (lambda r: "tools" in r, "I cannot.", "called no tool"),
        (lambda r: "731" in said(r), Fail(400, "No second turn"), "No second turn"),
        (lambda r: "tools" not in r, "Locker 731.", "a structured answer"),
    ],
)
def test_the_doctor_fails_a_model_that_only_chats(connect, model_server, breaks, reply, told):
    model_server.script(otherwise=lambda r: reply if breaks(r) else passes_the_check(r))
    status, detail = model_check(connect(providers.Provider()))
    assert status == "failed" and told in detail


def test_a_run_names_the_server_that_it_waits_for(connect, model_server):
    seen, waits = threading.Event(), []

    def watch(running):
        if wait := getattr(running, "waiting_for", None):
            waits.append((wait.model, wait.server))
            seen.set()

    model_server.script(lambda _: seen.wait(5) and "Four.")
    done = connect("gemini").ask("How many sails?", watch=watch)
    assert waits[0] == ("scripted", f"127.0.0.1:{model_server.server_port}")
    assert (done.answer, done.waiting_for) == ("Four.", None)


def test_the_command_names_a_server_that_keeps_it_waiting(sac, home, model_server, monkeypatch):
    monkeypatch.setattr("sac.cli.run_report.LONG_WAIT", timedelta())
    model_server.script(Say("Four.", delay=1))
    told = sac("ask", "How many sails?", SAC_HOME=str(home), **model_server.environment)
    assert told.err.count("Still waiting for scripted at 127.0.0.1:") == 1


@pytest.mark.parametrize("provider", ["anthropic", "bedrock-claude"])
def test_a_call_that_hangs_is_given_up_and_tried_again(connect, model_server, provider):
    model_server.script(Say("Late.", delay=5), otherwise="Four.")
    client = connect(provider, SAC_MODEL_TIMEOUT="1")
    done = client.ask("How many sails?")
    assert done.answer == "Four." and done.usage.unconfirmed_tokens > 0


def test_no_sdk_is_loaded_before_its_model_is_called():
    code = """
import sys
from sac_agent.models import ModelSettings, model_from
for provider in ("openai", "anthropic", "bedrock"):
    model_from(ModelSettings(provider=provider, api_key="key")).address
print(sorted({"anthropic", "boto3", "openai"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_credentials_from_aws_login_can_be_read():
    from botocore.compat import HAS_CRT

    assert HAS_CRT


OPENAI = {"OPENAI_API_KEY": "o", "ANTHROPIC_API_KEY": "a"}
GATEWAY = OPENAI | {"OPENAI_BASE_URL": "https://user:secret@gateway.example/v1"}
BEDROCK = {"SAC_MODEL_PROVIDER": "bedrock", "AWS_REGION": "eu-west-1"}
AT_BEDROCK = "Bedrock in eu-west-1"


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        (OPENAI, ("responses", "api.openai.com", "o")),
        (OPENAI | {"SAC_MODEL": "claude-x"}, ("messages", "api.anthropic.com", "a")),
        (GATEWAY | {"SAC_MODEL": "claude-x"}, ("chat", "gateway.example", "o")),
        (
            {"OPENAI_BASE_URL": "https://api.anthropic.com/v1", "OPENAI_API_KEY": KEY},
            ("messages", "api.anthropic.com", KEY),
        ),
        (OPENAI | {"SAC_MODEL_URL": "http://own.example"}, ("chat", "own.example", None)),
        (BEDROCK | {"SAC_MODEL": "us.openai.gpt-x"}, ("responses", AT_BEDROCK, None)),
        (BEDROCK | {"SAC_MODEL": "us.amazon.nova-x"}, ("converse", AT_BEDROCK, None)),
        (GATEWAY | {"SAC_READER_MODEL": "claude-x"}, ("chat", "gateway.example", "o")),
        (OPENAI | {"SAC_READER_MODEL": "claude-x"}, ("messages", "api.anthropic.com", "a")),
        (
            OPENAI | {"SAC_READER_MODEL": "x", "SAC_READER_URL": "http://own.example"},
            ("chat", "own.example", "none"),
        ),
        (
            GATEWAY | {"SAC_READER_MODEL": "x", "SAC_READER_PROVIDER": "bedrock", **BEDROCK},
            ("converse", AT_BEDROCK, "none"),
        ),
    ],
)
def test_settings_choose_the_api_and_no_key_goes_to_a_stranger(environ, expected):
    from sac_agent.models import ModelSettings, model_from

    model = model_from(ModelSettings.for_reader(environ) or ModelSettings.from_environment(environ))
    assert (model.API, model.address, model.settings.api_key) == expected
