"""The host's side of the calls that `inside.py` makes. Their arguments are untrusted."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from pydantic_monty import ExternalResult

from sac_sandbox.limits import MAX_ERROR, MAX_RETURNED
from sac_sandbox.port import (
    Finished,
    Outcome,
    Paused,
    Returned,
    RolledBack,
    Setting,
)
from sac_sandbox.process.output import Output, shortened
from sac_sdk.errors import Invalid, NotFound, OutOfRange, SacError, Throttled, TooLarge, Unavailable
from sac_sdk.host.mapping import Feed
from sac_sdk.host.pages import NotFetched
from sac_sdk.host.session import Pause, Session
from sac_sdk.index.languages import ENGLISH
from sac_sdk.messages.mapping import Assignment
from sac_sdk.rows import sources_of
from sac_sdk.shortfall import Shortfall, limit_met

End = Finished | RolledBack | Paused | Returned


class HostCalls:
    def __init__(self, connect: Callable[[], Session], output: Output, setting: Setting) -> None:
        self.in_branch = setting.in_branch
        self._setting = setting
        self._feed: Feed | None = None
        self._connect = connect
        self._output = output
        self._session: Session | None = None  # a step that calls nothing needs no index
        self._shortfalls: dict[tuple[str, ...], Shortfall] = {}  # by message and subjects
        self._called: set[str] = set()
        self._scan: Iterator[bytes] = iter(())

    def answer(self, call: tuple[Any, ...]) -> ExternalResult | Pause | Returned:
        if self._setting.assignment:
            return self._answer_in_slice(self._setting.assignment, call)
        return self._answer(call)

    def _answer_in_slice(
        self, assignment: Assignment, call: tuple[Any, ...]
    ) -> ExternalResult | Pause | Returned:
        """`Returned` ends the invocation. The next begins with the first document not done."""
        feed = self._feed = self._feed or Feed(self._connected(), assignment, self._setting.seconds)
        match call:
            case ("documents done", list(results)):
                feed.report(results)
                return Returned() if feed.has_done_enough() else {"return_value": None}
            case ("next page",):
                return {"return_value": page} if (page := feed.next_page()) else Returned()
        feed.hold()
        reply = self._answer(call)
        # Only an invocation's first document may pause, so that a dump holds no others.
        return Returned() if isinstance(reply, Pause) and feed.mapped.done else reply

    def _answer(self, call: tuple[Any, ...]) -> ExternalResult | Pause | Returned:
        match call:
            case ("branch returned", str(value)) if self.in_branch:
                return returned(value.encode())
            case ("branch failed", str(error)) if self.in_branch:
                return Returned(error=shortened(error, MAX_ERROR))
            case ("item failed", str(error), *labels):  # a dump of format 1 sends no label
                names = [str(label).strip("'\"") for label in labels[:1]]
                self._fall_short(Shortfall("item_failed", shortened(error, MAX_ERROR), names))
                self._output.note(shortened(error, MAX_ERROR))
                return {"return_value": None}
            case ("holding", str(phrase), list(documents)) if all(map(_is_two_texts, documents)):
                from sac_sdk.index.analysis import holding

                return {"return_value": holding(phrase, documents, self._language)}
            case ("begin scan", list(args), dict(kwargs)) if _are_names(kwargs):
                self._scan = self._pages(args, kwargs)
                return self._sdk("scan", lambda: next(self._scan, None))
            case ("page of scan",):
                return self._sdk("scan", lambda: next(self._scan, None))
            case (str(name), list(args), dict(kwargs)) if _are_names(kwargs):
                return self._sdk(name, lambda: self._call(name, args, kwargs))
        return {"exception": TypeError("This is not a call of the SDK.")}

    def close(self) -> None:
        """A program that dies in a scan would leave the index's cursor open."""
        self._scan = iter(())

    def outcome(self, end: End) -> Outcome:
        outcome = Outcome(end=end)
        session, feed = self._session, self._feed
        if feed:
            feed.end(paused=isinstance(end, Paused))
            outcome.mapped = feed.mapped
        # The documents that a slice has done stand, whatever the next one did.
        stands = feed is not None or not isinstance(end, RolledBack)
        if session:
            outcome.index_calls = session.index_calls
            outcome.retrieved, outcome.read = dict(session.retrieved), session.read
            # Those of a step that is rolled back are void, unless it was its run that stopped it.
            outcome.emissions, outcome.rejected = session.emissions, session.rejected
        if stands:
            outcome.shortfalls = list(self._shortfalls.values())
        if session and stands:
            for note in session.take_notes(end=True):
                self._output.note(note)
            rows = (row for emission in session.emissions for row in emission.rows)
            sources = {source for row in rows for source in sources_of(row)}
            outcome.succeeded = [*self._called, *session.retrieval.ids_of(sources)]
            outcome.succeeded += feed.succeeded if feed else []
            if not self.in_branch and not (isinstance(end, Finished) and end.error):
                outcome.answer = session.answer
        outcome.output = self._output.text()
        return outcome

    @cached_property
    def _language(self) -> str:
        try:
            session = self._connected()
        except NotFound:  # a program may filter items of its own, with no collection
            return ENGLISH
        return session.retrieval.collection.info().language

    def _connected(self) -> Session:
        self._session = self._session or self._connect()
        return self._session

    def _call(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        value = self._connected().call(name, args, kwargs)
        self._called.add(f"{name}()")
        return value

    def _pages(self, args: list[Any], kwargs: dict[str, Any]) -> Iterator[bytes]:
        yield from self._connected().scan_pages(args, kwargs)
        self._called.add("scan()")

    def _sdk(self, name: str, work: Callable[[], Any]) -> ExternalResult | Pause:
        try:
            value = work()
        except NotFetched as missing:
            return {"return_value": ("fetch first", missing.urls)}
        except (Unavailable, Throttled):
            raise
        except SacError as error:
            if isinstance(error, TooLarge | OutOfRange):
                self._fall_short(limit_met(name, str(error)))
            elif self._session is None and not isinstance(error, Invalid):
                self._fall_short(Shortfall("other", str(error)))
            kind = ValueError if isinstance(error, Invalid) else RuntimeError
            return {"exception": kind(str(error))}
        finally:
            for note in self._session.take_notes() if self._session else ():
                self._output.note(note)
        return value if isinstance(value, Pause) else {"return_value": value}

    def _fall_short(self, shortfall: Shortfall) -> None:
        self._shortfalls.setdefault((shortfall.message, *shortfall.subjects), shortfall)


def _are_names(keywords: dict[Any, Any]) -> bool:
    return all(isinstance(name, str) for name in keywords)


def _is_two_texts(value: object) -> bool:
    return isinstance(value, list) and [type(part) for part in value] == [str, str]


def returned(value: bytes) -> Returned:
    if len(value) <= MAX_RETURNED:
        return Returned(value)
    return Returned(
        error=f"ValueError: the function returned {len(value):,} bytes, and the limit is "
        f"{MAX_RETURNED:,}. Return less, or emit rows from it."
    )
