"""The SDK's functions as those of an ordinary Python object."""

import json
import sys
import threading
from bdb import BdbQuit
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import update_wrapper
from typing import TYPE_CHECKING, Any, get_origin

from msgspec.structs import replace

import sac_sdk
from sac.library import pauses
from sac.library.modules import Modules
from sac.library.remote import RemoteCollection, session_over
from sac_agent.shortfalls import record, rejections
from sac_api.schemas import Run
from sac_sdk.documents import Record, checksum
from sac_sdk.errors import Invalid, NotFound, OutOfRange, SacError, TooLarge
from sac_sdk.filters import View
from sac_sdk.host.arguments import bind
from sac_sdk.host.pages import KeptPages, NotFetched
from sac_sdk.host.session import Pause
from sac_sdk.index.analysis import holding
from sac_sdk.index.languages import ENGLISH
from sac_sdk.index.port import Query
from sac_sdk.messages.reading import caveat
from sac_sdk.messages.web import WebAccess
from sac_sdk.registry import FUNCTIONS
from sac_sdk.rows import Emission, since_last_replace, with_collection, with_evidence
from sac_sdk.semantic import Models
from sac_sdk.shortfall import Shortfall, limit_met

if TYPE_CHECKING:
    from sac.client import Client

SHARE = 0.5  # of a step's allowances, after which the documents that are held are let go


class Sdk:
    """Has every SDK function as an attribute. `result()` gives the rows that `emit` accepted.

    The code that calls it is your own, and is not sandboxed. Scopes and quotas still hold.
    """

    def __init__(
        self,
        client: "Client",
        collections: list[str],
        *,
        params: dict[str, Any],
        web: bool,
        max_tokens: int | None,
    ) -> None:
        self._remote = (
            None if web and not collections else RemoteCollection(client.api, collections)
        )
        self._engine = pauses.EngineCalls(client, collections, web, max_tokens)
        self._models = Models.from_environment(client.environ)
        self._web, self._created = web, datetime.now(UTC)
        self._session = session_over(self._remote, self._models)
        self._show_pages()
        self._lock = threading.RLock()
        self._thread = threading.local()  # `emissions` are those of the item that it is at
        self._emissions: list[Emission] = []
        self._shortfalls: dict[tuple[str, ...], Shortfall] = {}  # by message and subjects
        self._answer: str | None = None
        self.modules = Modules(self._call, params)
        vars(self.modules.sdk).update(parallel=self._parallel, map_docs=self._map_docs)
        self.names: dict[str, Any] = {"params": params}
        for name in FUNCTIONS:
            self.names[name] = _documented(getattr(self.modules.sdk, name), name)
        vars(self).update(self.names)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def result(self) -> Run:
        """What has been emitted so far, as a run. It is not stored, so its `id` is empty."""
        emissions = since_last_replace(self._emissions)
        backed, refused = with_evidence(emissions), rejections.unmended(emissions)
        shortfalls = [*rejections.summary(refused), *self._shortfalls.values()]
        answer = None if any(one.rejected for one in self._emissions) else self._answer
        names = self._remote.names if self._remote else []
        return Run(
            id="",
            status="incomplete" if shortfalls else "completed",
            collection=names[0] if names else "",
            collections=names,
            question=None,
            program=None,
            strategy="code",
            web=self._web,
            previous=None,
            created=self._created,
            ended=datetime.now(UTC),
            row_count=len(backed),
            usage=replace(self._engine.usage),
            error=record.describe(shortfalls),
            answer=answer and "\n\n".join(filter(None, [answer, caveat(self._engine.coverage)])),
            citations=[],
            coverage=self._engine.coverage,
            steps=[],
            shortfalls=shortfalls,
            params=self.names["params"],
            rows=[with_collection(row, View.of(names, [])) for row, _ in backed],
            evidence=[evidence for _, evidence in backed],
            cursor=None,
            findings={},
        )

    def _call(self, name: str, *given: Any) -> Any:
        """Answers `inside.py`, as the sandbox's host does."""
        with self._lock:
            if name == "holding":
                return holding(given[0], given[1], self._language())
            try:
                with self._as_in_a_program(name):
                    # A copy, so that no quote is checked against a text that the caller changed.
                    return _copied(self._serve(name, *given))
            except NotFetched as missing:
                return "fetch first", missing.urls

    def _language(self) -> str:
        try:
            return self._session.retrieval.collection.info().language
        except NotFound:  # a program may filter items of its own, with no collection
            return ENGLISH

    @contextmanager
    def _as_in_a_program(self, name: str) -> Iterator[None]:
        """Raise the errors that a program expects, and remember any that leaves work undone."""
        try:
            yield
        except NotFetched:
            raise
        except SacError as error:
            if isinstance(error, TooLarge | OutOfRange):
                self._fall_short(limit_met(name, str(error)))
            elif not isinstance(error, Invalid):
                self._fall_short(Shortfall("other", f"{name}() failed: {error}"))
            raise (ValueError if isinstance(error, Invalid) else RuntimeError)(str(error)) from None
        finally:
            for note in self._session.take_notes():
                _say(note)

    def _serve(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        self._make_room()
        session = self._session
        value = session.call(name, args, kwargs)
        self._answer = session.proposed_answer or self._answer
        getattr(self._thread, "emissions", self._emissions).extend(session.emissions)
        session.emissions.clear()
        return self._have_engine_call(name, args, kwargs) if isinstance(value, Pause) else value

    def _have_engine_call(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        parameters = FUNCTIONS[name].signature.parameters.values()
        origins: list[object] = [get_origin(one.annotation) for one in parameters]
        if Callable in origins:
            raise SacError("it runs a function in the sandbox. Run the program with `sac run`.")
        retrieval = self._session.retrieval
        args = [pauses.by_reference(one, retrieval) for one in args]
        kwargs = {key: pauses.by_reference(one, retrieval) for key, one in kwargs.items()}
        run, value = self._engine.make(name, args, kwargs)
        self._show_pages()
        if not pauses.has_returned(run):
            cause = (run.error or f"Its run is {run.status}.").partition("\n")[0]
            raise SacError(cause.removeprefix("RuntimeError: "))
        self._fall_short(*run.shortfalls)
        _say(run.steps[-1].output)
        return value

    def _parallel(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        if not callable(function) or isinstance(items, str):
            raise TypeError("parallel(function, items) takes a function, and then a list.")
        return list(self._each("parallel", function, items))

    def _map_docs(
        self, function: Callable[[Record], Any], query: str | None = None, **filters: Any
    ) -> list[Any]:
        if not callable(function):
            raise TypeError("map_docs(function, query, **filters) takes a function first.")
        results = self._each("map_docs", function, self._matches(query, filters))
        return [result for result in results if result is not None]

    def _each(
        self, name: str, function: Callable[[Any], Any], items: Iterable[Any]
    ) -> Iterator[Any]:
        """A notebook outlives an interrupt, and so do the rows that were emitted before it."""
        try:
            for item in items:
                yield self._item(name, function, item)
        except (KeyboardInterrupt, BdbQuit):
            self._fall_short(Shortfall("stopped", f"{name}() was interrupted."))
            raise

    def _matches(self, query: str | None, filters: dict[str, Any]) -> Iterator[Record]:
        with self._as_in_a_program("map_docs"):
            given = bind("map_docs", [None, query], self.modules.inside._sendable(filters))
            self._session.retrieval.count(query, given["filters"])
            asked = Query(text=query, filters=given["filters"])
            for document in self._session.retrieval.collection.scan(asked):
                with self._lock:
                    self._make_room()
                    self._session.retrieval.hold(document)
                yield _copied(document)

    def _item(self, name: str, function: Callable[[Any], Any], item: Any) -> Any:
        """One call of a fan-out's function. It runs in this thread, where a debugger can follow."""
        inside, outer = self.modules.inside, getattr(self._thread, "emissions", self._emissions)
        own: list[Emission] = []
        self._thread.emissions, label = own, inside._label(item)
        try:
            return inside._unpack(json.loads(inside._packed(function(item))))
        except BdbQuit:
            raise
        except (Exception, SystemExit) as error:
            message = f"{name}: {label[:80]} failed: {type(error).__name__}: {error}"
            self._fall_short(Shortfall("item_failed", message, [label.strip("'\"")]))
            _say(message)
            if name == "map_docs":
                own.clear()
            return None
        finally:
            self._thread.emissions = outer
            # `replace` reaches no further than the item's own rows.
            outer += [replace(one, replace=False) for one in since_last_replace(own)]

    def _make_room(self) -> None:
        """There are no steps here, so a step's allowances begin again once half are used."""
        if self._session.share_used > SHARE:
            old, self._session = self._session.retrieval, session_over(self._remote, self._models)
            self._session.retrieval.read_earlier = old.read_earlier.union(map(checksum, old.read))
            self._show_pages()

    def _show_pages(self) -> None:
        self._session.retrieval.pages = KeptPages(WebAccess(self._web, self._engine.traffic))

    def _fall_short(self, *shortfalls: Shortfall) -> None:
        self._shortfalls |= {(one.message, *one.subjects): one for one in shortfalls}


def _documented(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """With the signature and text that an editor or a notebook shows."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    return update_wrapper(call, getattr(sac_sdk, name))


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if isinstance(value, list) else value


def _say(note: str) -> None:
    if note:
        print(note, file=sys.stderr)
