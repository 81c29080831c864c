import threading

import openai
import pytest
from openai.types.responses import Response

from sac_api.dialects import limits
from tests.fixtures.dialects import COLLECTION
from tests.fixtures.model import Fail, Say, run, said

TABLE = """\
notes = scan("herons")
emit([{"n": d["number"], "source": d["url"], "quote": d["text"]} for d in notes])
print("read", len(notes))"""
ANSWER = "Héron counts 🐦 rose [https://red.example/1], then [again](https://red.example/3)."


def held(gate, reply):
    """A reply that the model gives once the gate opens."""
    return lambda request: gate.wait(30) and reply


def ended(host, run_id):
    for _ in range(60):
        if host.get(f"/v1/runs/{run_id}?wait=1").json()["status"] != "running":
            break
    return host.openai(host.key).responses.retrieve(run_id)


def test_a_response_has_the_programs_citations_usage_and_rows_of_its_run(either_host):
    host, client = either_host, either_host.openai()
    host.model.script(run(TABLE), ANSWER)
    response = client.responses.create(
        model=COLLECTION, input="Herons?", instructions="Be brief.", metadata={"ticket": "7"}
    )
    Response.model_validate(response.to_dict())
    program, message = response.output
    assert (program.type, program.status) == ("code_interpreter_call", "completed")
    assert program.code == TABLE
    assert "read 3" in program.outputs[0].logs
    assert (response.status, response.output_text) == ("completed", ANSWER)
    assert [
        (one.type, one.url, one.title, ANSWER[one.start_index : one.end_index])
        for one in message.content[0].annotations
    ] == [
        ("url_citation", "https://red.example/1", "Red note 1", "[https://red.example/1]"),
        ("url_citation", "https://red.example/3", "Red note 3", "(https://red.example/3)"),
    ]
    assert response.usage.total_tokens == host.model.billed
    assert response.usage.input_tokens + response.usage.output_tokens == host.model.billed
    assert "Be brief." in said(host.model.requests[0])[0]
    assert (response.instructions, response.metadata) == ("Be brief.", {"ticket": "7"})
    assert [row["n"] for row in response.rows] == [1, 2, 3]
    assert client.get(response.rows_url, cast_to=object)["rows"] == response.rows
    assert client.responses.retrieve(response.id) == response


def test_a_follow_up_has_the_earlier_variables(either_host):
    client = either_host.openai()
    either_host.model.script(run(TABLE), "Three.", run("finish(str(len(notes) * 14))"))
    first = client.responses.create(model=COLLECTION, input="Herons?")
    second = client.responses.create(input="Times 14?", previous_response_id=first.id)
    assert (second.output_text, second.previous_response_id) == ("42", first.id)


def test_models_are_the_collections_of_the_key(either_host):
    client = either_host.openai()
    assert [model.id for model in client.models.list()] == [COLLECTION]
    assert client.models.retrieve(COLLECTION).id == COLLECTION
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("default")
    with pytest.raises(openai.NotFoundError, match="`model` names a collection"):
        either_host.openai(either_host.key).responses.create(model="gpt-5", input="Herons?")


def test_the_stream_helper_builds_the_same_response_and_can_be_taken_up_again(either_host):
    client = either_host.openai()
    either_host.model.script(run("1 / 0"), run(TABLE), ANSWER)
    with client.responses.stream(model=COLLECTION, input="Herons?") as stream:
        events = list(stream)
        final = stream.get_final_response()
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert "".join(e.delta for e in events if e.type == "response.output_text.delta") == ANSWER
    assert [e.code for e in events if e.type.endswith("code.done")] == ["1 / 0", TABLE]
    assert [item.status for item in final.output] == ["failed", "completed", "completed"]
    assert "ZeroDivisionError" in final.output[0].outputs[0].logs
    assert (final.output_text, final.row_count) == (ANSWER, 3)
    rest = client.responses.retrieve(final.id, stream=True, starting_after=4)
    assert [(e.sequence_number, e.type) for e in rest] == [
        (e.sequence_number, e.type) for e in events[5:]
    ]
    with client.responses.stream(response_id=final.id, starting_after=4) as stream:
        assert stream.get_final_response().output_text == ANSWER


def test_a_stream_is_live_on_sac_serve(serve_host):
    gate = threading.Event()
    serve_host.model.script(run(TABLE), held(gate, "Three."))
    client = serve_host.openai()
    with client.responses.stream(model=COLLECTION, input="Herons?") as stream:
        for event in stream:
            if event.type == "response.created":
                run_id = event.response.id
            if event.type == "response.output_item.done" and not gate.is_set():
                assert client.responses.retrieve(run_id).status == "in_progress"
                gate.set()
        assert stream.get_final_response().output_text == "Three."


def test_a_background_response_is_polled_or_cancelled(either_host):
    client, gate = either_host.openai(), threading.Event()
    # A cancel does not undo an answer that is already paid for, so the second has work left.
    replies = {True: held(gate, "None."), False: held(gate, run("1"))}
    either_host.model.script(otherwise=lambda asked: replies["Herons?" in str(asked)](asked))
    kept, dropped = (
        client.responses.create(model=COLLECTION, input=question, background=True)
        for question in ("Herons?", "Gulls?")
    )
    assert (kept.status, kept.background) == ("in_progress", True)
    assert client.responses.cancel(dropped.id).status == "cancelled"
    gate.set()
    assert ended(either_host, kept.id).output_text == "None."
    assert client.responses.cancel(kept.id).status == "completed"
    *_, last = client.responses.retrieve(dropped.id, stream=True)
    assert (last.type, last.response.status) == ("response.incomplete", "cancelled")


@pytest.fixture
def short_gateway(stack, stack_host):
    with stack.configured(GatewaySeconds=4):
        stack_host.get("/v1/models")  # so that no test's few seconds go on a cold start
        yield stack_host


def test_calls_that_outlast_the_gateway_name_their_runs_and_are_not_sent_again(short_gateway):
    host, gate = short_gateway, threading.Event()
    host.model.script(otherwise=held(gate, "Late."))
    key = host.new_key(collections=[COLLECTION])
    client, run_ids = host.openai(key, max_retries=2), []
    for stream in (False, True):
        with pytest.raises(openai.APIStatusError) as caught:
            client.responses.create(input="Slow?", stream=stream)
        error = caught.value
        assert (error.status_code, error.code) == (504, "still_running")
        assert error.response.headers["x-should-retry"] == "false"
        assert f'responses.retrieve("{error.body["run_id"]}")' in error.body["message"]
        run_ids.insert(0, error.body["run_id"])
    gate.set()
    assert [one["id"] for one in host.get("/v1/runs", key=key).json()["runs"]] == run_ids
    assert [ended(host, run_id).output_text for run_id in run_ids] == ["Late.", "Late."]


@pytest.mark.parametrize(("blocking", "timeout"), [(0.1, 600), (600, 2)])
def test_sac_serve_answers_before_the_client_gives_up(serve_host, monkeypatch, blocking, timeout):
    monkeypatch.setattr(limits, "BLOCKING_SECONDS", blocking)
    gate = threading.Event()
    serve_host.model.script(otherwise=held(gate, "Late."))
    with pytest.raises(openai.APIStatusError) as caught:
        serve_host.openai(max_retries=2, timeout=timeout).responses.create(input="Herons?")
    gate.set()
    assert ended(serve_host, caught.value.body["run_id"]).output_text == "Late."
    assert len(serve_host.model.requests) == 1


def test_a_failed_run_is_an_error_that_is_not_retried(either_host):
    client = either_host.openai(max_retries=2)
    either_host.model.script(otherwise=Fail(400, "no such model"))
    with pytest.raises(openai.InternalServerError, match="no such model") as caught:
        client.responses.create(input="Herons?")
    assert len(either_host.model.requests) == 1
    failed = client.responses.retrieve(caught.value.body["run_id"])
    assert (failed.status, failed.error.code) == ("failed", "server_error")
    *_, last = client.responses.create(input="Herons?", stream=True)
    assert last.type == "response.failed"


def test_a_run_that_stops_short_says_so_in_its_text_and_keeps_its_rows(serve_host):
    client = serve_host.openai()
    serve_host.model.script(otherwise=run(TABLE))
    short = client.responses.create(input="Herons?", max_tool_calls=1)
    assert (short.status, short.row_count, len(short.output)) == ("incomplete", 3, 2)
    assert short.output_text.startswith("(Incomplete. The budget of 1 steps ran out.")
    poor = client.responses.create(input="Herons?", extra_body={"budget": {"max_tokens": 10}})
    assert poor.incomplete_details.reason == "max_output_tokens"


def test_a_client_may_keep_the_history_itself(serve_host):
    client = serve_host.openai()
    serve_host.model.script(run(TABLE), "Three of them.", Say("Yes."))
    asked = [{"role": "user", "content": [{"type": "input_text", "text": "Herons?"}]}]
    first = client.responses.create(input=asked, store=False)
    client.responses.create(input=[*asked, *first.output, {"role": "user", "content": "Sure?"}])
    [prompt] = said(serve_host.model.requests[-1])
    assert "User: Herons?\n\nAssistant: Three of them." in prompt
    assert prompt.endswith("Question: Sure?")


def test_parameters_that_change_nothing_are_accepted(serve_host):
    serve_host.model.script("None.")
    response = serve_host.openai().responses.create(
        input="Herons?",
        temperature=0.2,
        tools=[{"type": "code_interpreter", "container": {"type": "auto"}}],
        tool_choice="auto",
        include=["code_interpreter_call.outputs"],
        text={"format": {"type": "text"}},
        reasoning={"effort": None, "summary": "auto"},
        max_output_tokens=None,
        user="someone",
    )
    assert response.output_text == "None."


IMAGE = {"type": "input_image", "image_url": "data:,"}


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("tools", {"tools": [{"type": "web_search"}]}),
        ("tool_choice", {"tool_choice": "none"}),
        ("text", {"text": {"format": {"type": "json_object"}}}),
        ("reasoning", {"reasoning": {"effort": "high"}}),
        ("max_output_tokens", {"max_output_tokens": 100}),
        ("conversation", {"conversation": "conv_1"}),
        ("prompt", {"prompt": {"id": "p"}}),
        ("include", {"include": ["message.output_text.logprobs"]}),
        ("invented", {"extra_body": {"invented": 1}}),
        ("input[0].content[0]", {"input": [{"role": "user", "content": [IMAGE]}]}),
        ("input[0]", {"input": [{"type": "function_call_output", "output": "1"}]}),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(serve_host, name, given):
    serve_host.model.script()
    with pytest.raises(openai.BadRequestError) as caught:
        serve_host.openai().responses.create(**{"input": "Herons?"} | given)
    assert (caught.value.param, caught.value.type) == (name, "invalid_request_error")
    assert caught.value.body["message"].startswith(f"`{name}` is not supported: ")
    assert not serve_host.model.requests


def test_metadata_is_bounded(serve_host):
    with pytest.raises(openai.APIStatusError, match="`metadata` is over"):
        serve_host.openai().responses.create(input="?", metadata={"a": "x" * limits.METADATA_BYTES})


def test_a_background_stream_that_outlasts_the_gateway_is_taken_up_where_it_ended(short_gateway):
    client, gate = short_gateway.openai(), threading.Event()
    short_gateway.model.script(otherwise=held(gate, "Late."))
    events = []
    with pytest.raises(openai.APIError, match="is still at work"):
        for event in client.responses.create(input="Slow?", background=True, stream=True):
            events.append(event)
    gate.set()
    run_id = ended(short_gateway, events[0].response.id).id
    events += client.responses.retrieve(run_id, stream=True, starting_after=len(events) - 1)
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert events[-1].response.output_text == "Late."
