"""A call that needs a model or the web is made by the engine, as a run of its own.

So it is under the key's quota and in the audit log, and no model's key is needed here.
"""

from typing import TYPE_CHECKING, Any

import msgspec

from sac_agent.run import Usage
from sac_api.caller import fields_naming
from sac_api.schemas import CallResult, ResultPart, Run
from sac_sdk.documents import CITE_AS
from sac_sdk.host.retrieval import Retrieval
from sac_sdk.messages.reading import Coverage, merged

if TYPE_CHECKING:
    from sac.client import Client


class EngineCalls:
    def __init__(
        self, client: "Client", collections: list[str], web: bool, max_tokens: int | None
    ) -> None:
        self._client, self._max_tokens = client, max_tokens
        self._shared = {**fields_naming(collections), "web": web, "keep_result": True}
        self._previous: str | None = None  # whose web pages the next call may need
        self.usage = Usage()
        self.coverage: list[Coverage] = []
        self.traffic: list[bytes] = []

    def make(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> tuple[Run, Any]:
        """The call's run, and its value if the run reached its end."""
        left = self._max_tokens and max(1, self._max_tokens - self.usage.total_tokens)
        body = {
            "code": f'{name}(*params["args"], **params["kwargs"])\npass',
            "params": msgspec.to_builtins({"args": args, "kwargs": kwargs}, enc_hook=_type_name),
            "previous": self._previous,
            "budget": {"max_tokens": left},
        }
        run = self._client.submit(self._shared | body)
        self._max_tokens = self._max_tokens or (run.budget.max_tokens if run.budget else None)
        self.usage.add(run.usage)
        self.coverage = merged(self.coverage, run.coverage)
        if not has_returned(run):
            return run, None
        result = self._result(run.id)
        self.traffic += map(msgspec.msgpack.encode, result.web)
        self._previous = run.id if run.web else None
        return run, result.value

    def _result(self, run_id: str) -> CallResult:
        parts = self._client.api.pages(f"/v1/runs/{run_id}/result", ResultPart)
        return msgspec.json.decode(b"".join(part.data for part in parts), type=CallResult)


def has_returned(run: Run) -> bool:
    return run.status in ("completed", "incomplete") and not run.resumable


def by_reference(argument: Any, retrieval: Retrieval) -> Any:
    """A document that the engine holds, unchanged, need not be sent to it."""
    if not isinstance(argument, list):
        return argument
    whole = {
        n: item["id"]
        for n, item in enumerate(argument)
        if isinstance(item, dict) and "text" in item and isinstance(item.get("id"), str)
    }
    sent = argument.copy()
    for n, held in zip(whole, retrieval.look_up(list(whole.values())), strict=True):
        if held == sent[n]:
            sent[n] = {name: sent[n][name] for name in ("id", "url", CITE_AS) if name in sent[n]}
    return sent


def _type_name(value: object) -> str:
    """A schema may say `int` or "int"."""
    if not isinstance(value, type):
        raise TypeError(f"a value of type {type(value).__name__} cannot be sent to the engine")
    return value.__name__
