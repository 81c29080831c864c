"""Errors as OpenAI's clients read them."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from sac_api.dialects.parameters import UnsupportedParameter
from sac_api.http.messages import HttpReply
from sac_api.http.routing import ApiCall
from sac_sdk.errors import SacError

P = ParamSpec("P")


class AfterStart(SacError):
    """The run exists, so a client that tried again would start another."""

    code, status = "run_failed", 502

    def __init__(self, run_id: str, message: str) -> None:
        self.run_id = run_id
        super().__init__(f"Run {run_id} {message}")


class StillRunning(AfterStart):
    code, status = "still_running", 504

    def __init__(self, run_id: str, why: str = "is still at work.") -> None:
        super().__init__(
            run_id,
            f'{why} Poll it with responses.retrieve("{run_id}") or GET /v1/runs/{run_id}. '
            "For long questions, pass background=True to responses.create.",
        )


def problem(error: SacError) -> dict[str, Any]:
    return {
        "message": str(error),
        "type": "server_error" if error.status >= 500 else "invalid_request_error",
        "code": error.code,
        "param": error.parameter if isinstance(error, UnsupportedParameter) else None,
        **({"run_id": error.run_id} if isinstance(error, AfterStart) else {}),
    }


def explained(
    handler: Callable[Concatenate[ApiCall, P], HttpReply],
) -> Callable[Concatenate[ApiCall, P], HttpReply]:
    @wraps(handler)
    def handle(call: ApiCall, /, *args: P.args, **kwargs: P.kwargs) -> HttpReply:
        try:
            return handler(call, *args, **kwargs)
        except SacError as error:
            headers = HttpReply.error(error).headers
            # After a failure of ours, even a run whose start was not confirmed may be at work.
            if error.status >= 500 and call.request.method == "POST":
                headers["x-should-retry"] = "false"
            return HttpReply.json({"error": problem(error)}, error.status, headers)

    return handle
