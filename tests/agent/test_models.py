"""What real model servers do, on both APIs."""

import socket

import pytest

from sac_agent.limits import BAD_REPLIES, MODEL_ATTEMPTS
from sac_agent.models import ModelSettings, model_from
from sac_sdk.errors import Invalid
from tests.fixtures.model import Fail, Say, run, said

AT_ONCE = {"Retry-After": "0"}


@pytest.fixture(params=["chat", "responses"])
def either(request, mills):
    mills.configure(SAC_MODEL_API=request.param)
    return mills


def test_rate_limits_and_server_errors_are_waited_out(either):
    either.model.script(Fail(429, headers=AT_ONCE), Fail(503, headers=AT_ONCE), "Done.")
    done = either.ask()
    assert (done.status, done.usage.model_calls, done.usage.unconfirmed_tokens) == (
        "completed",
        1,
        0,
    )


def test_a_rate_limit_that_lasts_fails_the_run(either):
    either.model.script(otherwise=Fail(429, "Slow down", headers=AT_ONCE))
    done = either.ask()
    assert (done.status, len(either.model.requests)) == ("failed", MODEL_ATTEMPTS)
    assert "Slow down" in done.error


def test_a_program_cut_at_the_length_limit_is_not_run(either):
    either.model.script(run("print('half')", cut=True), run("print('whole')"), "Done.")
    done = either.ask()
    assert [step.output.strip() for step in done.steps] == ["whole"]
    assert "length limit" in said(either.model.requests[1])[-1]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("run", '{"code": "print(1'), "malformed"),
        (("run", {"program": "1"}), "`code`"),
        (("python", {"code": "1"}), "Tools: run"),
    ],
)
def test_a_malformed_call_is_explained_to_the_model(either, call, told):
    either.model.script(Say(calls=[call]), "Done.")
    assert either.ask().status == "completed"
    assert told in said(either.model.requests[1])[-1]
    assert "print(1" not in str(either.model.requests[1])


def test_a_model_that_never_makes_sense_fails_the_run(either):
    either.model.script(otherwise="")
    assert (either.ask().status, len(either.model.requests)) == ("failed", BAD_REPLIES + 1)


def test_several_calls_in_one_reply_run_in_order(either):
    either.model.script(run("x = 20", "x + 1"), "Done.")
    either.ask()
    assert said(either.model.requests[1])[-2:] == ["(no output)", "21"]


def test_a_refusal_fails_the_run_with_its_reason(either):
    either.model.script(Say(refusal="Not that."))
    done = either.ask()
    assert (done.status, done.error) == ("failed", "The model refused: Not that.")


def test_a_full_context_is_made_smaller(either):
    full = Fail(400, "Too much", "context_length_exceeded")
    either.model.script(run("print('sail ' * 1000)"), full, "Done.")
    assert either.ask().status == "completed"
    before, after = (said(request)[-1] for request in either.model.requests[1:])
    assert len(after) < len(before) / 3
    assert "cut" in after


def test_a_context_that_stays_full_ends_the_run(either):
    either.model.script(otherwise=Fail(400, "prompt is too long: 9000 tokens > 8000 maximum"))
    done = either.ask()
    assert (done.status, "context is full" in done.error) == ("incomplete", True)


def test_missing_usage_is_estimated_high(either):
    either.model.script(Say("Done.", usage=False))
    assert either.model.billed < either.ask().usage.total_tokens < 2 * either.model.billed


@pytest.mark.parametrize(
    ("failure", "told"),
    [
        (Fail(401, "Incorrect key test-model-key"), "OPENAI_API_KEY"),
        (Fail(404, code="model_not_found"), 'no model "scripted"'),
        (Fail(429, "No credit for\ntest-model-key", "insufficient_quota"), "No credit"),
    ],
)
def test_a_wrong_setting_gets_one_line_and_no_retry(either, failure, told):
    either.model.script(otherwise=failure)
    done = either.ask()
    assert (done.status, len(either.model.requests)) == ("failed", 1)
    assert told in done.error
    assert "\n" not in done.error
    assert "test-model-key" not in done.error


def test_a_server_that_is_down_is_named(mills, monkeypatch):
    monkeypatch.setattr("sac_agent.spending.MODEL_ATTEMPTS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        mills.configure(OPENAI_BASE_URL=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        done = mills.ask()
    assert (done.status, done.usage.unconfirmed_tokens) == ("failed", 0)
    assert "Cannot reach the model at 127.0.0.1" in done.error


def test_reasoning_is_passed_back_and_nothing_is_stored(mills):
    mills.configure(SAC_MODEL_API="responses")
    mills.model.script(run("1"), "Done.")
    mills.ask()
    request = mills.model.requests[1]
    assert request["store"] is False
    assert request["input"][1]["encrypted_content"] == "sealed"


def test_a_reply_that_fills_its_cap_is_cut_whatever_its_status(mills, monkeypatch):
    monkeypatch.setattr("sac_agent.loop.REPLY_TOKENS", 100)
    mills.configure(SAC_MODEL_API="responses")
    mills.model.script("and on " * 60, "Done.")
    assert mills.ask().answer == "Done."


def test_the_cap_on_a_reply_takes_the_name_that_the_server_wants(mills):
    mills.model.script(Fail(400, "Use 'max_completion_tokens' instead."), "Done.")
    assert mills.ask().status == "completed"
    assert "max_tokens" not in mills.model.requests[1]
    assert mills.model.requests[1]["max_completion_tokens"] > 0


def test_bedrock_is_called_with_aws_credentials_and_no_key(mills):
    mills.configure(SAC_MODEL_PROVIDER="bedrock", OPENAI_API_KEY="")
    mills.model.script("Done.")
    assert mills.ask().answer == "Done."
    assert mills.model.authorization.startswith("AWS4-HMAC-SHA256 Credential=testing/")


def test_without_settings_there_is_no_model_and_asking_says_how_to_set_one(mills):
    mills.engine.model = model_from(ModelSettings.from_environment({}))
    with pytest.raises(Invalid, match=r"(?s)OpenAI.*Anthropic.*Bedrock.*Ollama"):
        mills.ask()


@pytest.mark.parametrize("name", ["SAC_MODEL_API", "SAC_MODEL_TIMEOUT", "SAC_MODEL_PROVIDER"])
def test_a_bad_setting_is_named(name):
    with pytest.raises(Invalid, match=name):
        ModelSettings.from_environment({name: "soon"})
