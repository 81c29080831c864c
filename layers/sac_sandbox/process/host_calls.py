"""The host's side of the calls that `inside.py` makes. Their arguments are untrusted."""

from collections.abc import Callable
from typing import Any

from pydantic_monty import ExternalResult

from sac_sandbox.limits import MAX_ERROR, MAX_RETURNED
from sac_sandbox.port import (
    Finished,
    Outcome,
    Paused,
    Returned,
    RolledBack,
)
from sac_sandbox.process.output import Output, shortened
from sac_sdk.errors import Invalid, SacError, Throttled, Unavailable
from sac_sdk.host.session import Pause, Session

End = Finished | RolledBack | Paused | Returned


class HostCalls:
    def __init__(self, connect: Callable[[], Session], output: Output, in_branch: bool) -> None:
        self.in_branch = in_branch
        self._connect = connect
        self._output = output
        self._session: Session | None = None  # a step that calls nothing needs no index
        self._shortfalls: list[str] = []

    def answer(self, call: tuple[Any, ...]) -> ExternalResult | Pause | Returned:
        match call:
            case ("branch returned", str(value)) if self.in_branch:
                return returned(value.encode())
            case ("branch failed", str(error)) if self.in_branch:
                return Returned(error=shortened(error, MAX_ERROR))
            case ("item failed", str(error)):
                self._fall_short(shortened(error, MAX_ERROR))
                self._output.note(shortened(error, MAX_ERROR))
                return {"return_value": None}
            case (str(name), list(args), dict(kwargs)) if all(isinstance(k, str) for k in kwargs):
                try:
                    return self._sdk(name, args, kwargs)
                except (Unavailable, Throttled):
                    raise
                except Invalid as error:
                    return {"exception": ValueError(str(error))}
                except SacError as error:
                    if self._session is None:
                        self._fall_short(str(error))
                    return {"exception": RuntimeError(str(error))}
        return {"exception": TypeError("This is not a call of the SDK.")}

    def outcome(self, end: End) -> Outcome:
        outcome = Outcome(end=end)
        session = self._session
        if session:
            outcome.index_calls = session.index_calls
            outcome.retrieved, outcome.read = dict(session.retrieved), session.read
        if not isinstance(end, RolledBack):
            outcome.shortfalls = self._shortfalls
        if session and not isinstance(end, RolledBack):
            for note in session.take_notes(end=True):
                self._output.note(note)
            outcome.emissions, outcome.rejected = session.emissions, session.rejected
            if not self.in_branch and not (isinstance(end, Finished) and end.error):
                outcome.answer = session.answer
        outcome.output = self._output.text()
        return outcome

    def _sdk(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> ExternalResult | Pause:
        self._session = self._session or self._connect()
        try:
            value = self._session.call(name, args, kwargs)
        finally:
            for note in self._session.take_notes():
                self._output.note(note)
        return value if isinstance(value, Pause) else {"return_value": value}

    def _fall_short(self, what: str) -> None:
        if what not in self._shortfalls:
            self._shortfalls.append(what)


def returned(value: bytes) -> Returned:
    if len(value) <= MAX_RETURNED:
        return Returned(value)
    return Returned(
        error=f"ValueError: the function returned {len(value):,} bytes, and the limit is "
        f"{MAX_RETURNED:,}. Return less, or emit rows from it."
    )
