"""A run as a response object, and as the events that build one."""

from collections.abc import Iterator
from typing import Any

from sac_agent.run import Run, Step
from sac_api.dialects.openai import answers
from sac_api.http.routing import ApiCall
from sac_api.programs.access import redacted
from sac_sdk.text import lines

Json = dict[str, Any]
ECHO = "response"  # the label of what a response repeats from its request


def response(call: ApiCall, run: Run) -> Json:
    run = redacted(call.caller, run)
    output = [_program(run, number, step) for number, step in enumerate(run.steps)]
    reason = "max_output_tokens" if answers.out_of_tokens(run) else None
    failed, incomplete = run.status == "failed", run.status == "incomplete"
    return _begun(run) | {
        "status": "in_progress" if run.status == "running" else run.status,
        "completed_at": int(run.ended) if run.ended and run.status == "completed" else None,
        "output": [*output, _message(run)] if _has_message(run) else output,
        "error": {"code": "server_error", "message": run.error} if failed else None,
        "incomplete_details": {"reason": reason, "message": run.error} if incomplete else None,
        "usage": {
            "input_tokens": run.usage.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": run.usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": run.usage.total_tokens,
        },
        **answers.rows(call, run),
    }


def events(call: ApiCall, run: Run) -> Iterator[Json]:
    """The run's events so far. Earlier ones never change, so a client can resume a stream."""
    run = redacted(call.caller, run)
    yield {"type": "response.created", "response": _begun(run)}
    yield {"type": "response.in_progress", "response": _begun(run)}
    for number, step in enumerate(run.steps):
        yield from _program_events(_program(run, number, step), number)
    if _has_message(run):
        yield from _message_events(_message(run), len(run.steps))
    if run.status != "running":
        last = "incomplete" if run.status == "cancelled" else run.status
        yield {"type": f"response.{last}", "response": response(call, run)}


def _begun(run: Run) -> Json:
    return {
        "id": run.id,
        "object": "response",
        "created_at": int(run.created),
        "status": "in_progress",
        "model": run.request.view.collection,
        "previous_response_id": run.request.previous,
        "output": [],
        "error": None,
        "incomplete_details": None,
        "usage": None,
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "store": True,
        **run.request.labels.get(ECHO, {}),
    }


def _program(run: Run, number: int, step: Step) -> Json:
    if step.state == "running":
        status = "interpreting" if run.status == "running" else "incomplete"
    else:
        status = "failed" if step.error else "completed"
    logs = lines(step.output, step.error)
    return {
        "type": "code_interpreter_call",
        "id": f"ci_{run.id}_{number}",
        "container_id": run.id,
        "status": status,
        "code": step.code,
        "outputs": [{"type": "logs", "logs": logs}] if logs else [],
    }


def _has_message(run: Run) -> bool:
    return run.status not in ("running", "failed")


def _message(run: Run) -> Json:
    annotations = [{"type": "url_citation", **place} for place in answers.cited(run)]
    part = {"type": "output_text", "text": answers.text(run), "annotations": annotations}
    return {
        "type": "message",
        "id": f"msg_{run.id}",
        "role": "assistant",
        "status": "completed" if run.status == "completed" else "incomplete",
        "content": [part | {"logprobs": []}],
    }


def _program_events(item: Json, place: int) -> Iterator[Json]:
    kind, at = "response.code_interpreter_call", {"output_index": place, "item_id": item["id"]}
    begun = item | {"status": "in_progress", "code": "", "outputs": None}
    yield {"type": "response.output_item.added", "output_index": place, "item": begun}
    yield {"type": f"{kind}.in_progress", **at}
    yield {"type": f"{kind}_code.delta", **at, "delta": item["code"]}
    yield {"type": f"{kind}_code.done", **at, "code": item["code"]}
    yield {"type": f"{kind}.interpreting", **at}
    if item["status"] != "interpreting":
        yield {"type": f"{kind}.completed", **at}
        yield {"type": "response.output_item.done", "output_index": place, "item": item}


def _message_events(item: Json, place: int) -> Iterator[Json]:
    [part] = item["content"]
    kind = "response.output_text"
    at = {"output_index": place, "item_id": item["id"], "content_index": 0}
    begun = item | {"status": "in_progress", "content": []}
    empty = part | {"text": "", "annotations": []}
    yield {"type": "response.output_item.added", "output_index": place, "item": begun}
    yield {"type": "response.content_part.added", **at, "part": empty}
    yield {"type": f"{kind}.delta", **at, "delta": part["text"], "logprobs": []}
    for number, annotation in enumerate(part["annotations"]):
        added = {"annotation_index": number, "annotation": annotation}
        yield {"type": f"{kind}.annotation.added", **at, **added}
    yield {"type": f"{kind}.done", **at, "text": part["text"], "logprobs": []}
    yield {"type": "response.content_part.done", **at, "part": part}
    yield {"type": "response.output_item.done", "output_index": place, "item": item}
