"""The sandbox in this process. The sandbox function wraps the same class."""

import time
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from pydantic_monty import Monty

from sac_sandbox.port import IsStopped, Outcome, Paused, Resume, RolledBack, Setting, Start
from sac_sandbox.process.interpreter import fresh_process
from sac_sandbox.process.invocation import Branch, Invocation
from sac_sdk.filters import View
from sac_sdk.host import queries
from sac_sdk.host.session import Session
from sac_sdk.index.opening import open_view
from sac_sdk.index.port import Index

if TYPE_CHECKING:
    from sac_sdk.semantic import Models


class LocalSandbox:
    """Keeps nothing between calls, so threads can share it."""

    def __init__(self, index: Index, models: "Models | None" = None) -> None:
        self._index = index
        self._models = models

    def run(self, setting: Setting, job: Start | Resume, is_stopped: IsStopped = None) -> Outcome:
        return self._invoke(setting, job, is_stopped)

    def fork(
        self, setting: Setting, dump: bytes, items: list[int], is_stopped: IsStopped = None
    ) -> list[Outcome]:
        deadline = time.monotonic() + setting.seconds
        left = replace(setting, in_branch=True)
        outcomes: list[Outcome] = []
        # The items are of one program, so they share a process. Each has a session of its own.
        with fresh_process() as process:
            for item in items:
                outcome = self._invoke(left, Branch(dump, item), is_stopped, process)
                left.seconds = deadline - time.monotonic()
                left.index_calls -= outcome.index_calls
                if outcomes and left.seconds <= 0 and isinstance(outcome.end, RolledBack):
                    break  # it had only what the others left: the next call gives it all the time
                outcomes.append(outcome)
                if is_stopped and isinstance(outcome.end, RolledBack) and is_stopped():
                    break
                if isinstance(outcome.end, Paused) or left.seconds < setting.seconds / 2:
                    break
        return outcomes

    def query(self, view: View, name: str, arguments: dict[str, Any]) -> Any:
        return queries.answer(self._index, view, name, arguments, models=self._models)

    def _invoke(
        self,
        setting: Setting,
        job: Start | Resume | Branch,
        is_stopped: IsStopped,
        shared: Monty | None = None,
    ) -> Outcome:
        def connect() -> Session:
            collection = open_view(self._index, setting.view)
            return Session(
                collection,
                index_calls=setting.index_calls,
                models=self._models,
                in_branch=setting.in_branch,
                web=setting.web,
                read_earlier=setting.read,
            )

        return Invocation(setting, connect, shared).outcome(job, is_stopped)
