"""The Python client. It calls the same routes whether the engine is embedded or hosted."""

import time
import uuid
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tenacity import Retrying, retry_if_exception_type, wait_random

from sac.connection import Connection, names_in
from sac.programs import Programs, Watch, complete_diff, program_fields
from sac.transports.port import segment
from sac_agent.run import Budget, Further, StrategyName
from sac_api import limits
from sac_api.caller import fields_naming
from sac_api.schemas import (
    Hits,
    RowPage,
    Run,
    RunPage,
    RunSummary,
    Verdict,
    VerdictPage,
    WebRequest,
    WebRequestPage,
)
from sac_sdk.documents import Document, Record
from sac_sdk.errors import Invalid, SacError, Throttled

if TYPE_CHECKING:
    from sac.library.documents import Retriever
    from sac.library.sdk import Sdk
    from sac_ingest.summary import Summary
    from sac_sdk.functions import Documents

STOP_SECONDS = 2  # given to a cancelled run to save its rows, before the process goes


class Client(Connection):
    """Hosted when `url` or SAC_API_URL is set, and otherwise embedded, in `home` or SAC_HOME.

    `collections` names several to search together, in place of `collection`.
    `scope` holds filters that narrow all that this client sees. `environ` stands in for the
    process's environment. Failures are raised as `SacError`; a run that fails is returned.
    """

    @cached_property
    def programs(self) -> Programs:
        return Programs(self.api, self.collections, self._follow)

    def ingest(
        self,
        *sources: str | Path | dict[str, Any] | Document,
        collection: str | None = None,
        **options: Any,
    ) -> "Summary":
        """Add files, folders, URLs or records. With no sources, refresh those added before."""
        from sac import ingesting

        if self.collections[1:] and not collection:
            raise Invalid("This client has several collections. Name the `collection` to add to.")
        collection = collection or self.collection
        return ingesting.ingest(self, list(sources), collection=collection, **options)

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        collection: str | Sequence[str] | None = None,
        collections: Sequence[str] | None = None,
        **options: Any,
    ) -> list[Record]:
        """Ranked hits, with no model. `options` are `mode`, `sort` and the SDK's filters."""
        body = {"query": query, "k": k, **fields_naming(self.names(collection, collections))}
        hits = self.api.call("POST", "/v1/search", _given(body | options), kind=Hits)
        for note in hits.notes:
            warnings.warn(note, stacklevel=2)
        return hits.results

    def count(self, query: str | None = None, **filters: Any) -> int:
        """The exact number of documents that have all the query's words and pass the filters."""
        return int(self._retriever(filters).call("count", query))

    def facets(self, field: str, query: str | None = None, **filters: Any) -> dict[Any, int]:
        """Exact counts of the matches by a field. The key None counts those with no value."""
        return dict(self._retriever(filters).call("facets", field, query))

    def fetch(self, docs: "Documents | Iterator[Record | str]", **place: Any) -> list[Record]:
        """Whole documents for hits, ids or URLs, in order. It warns of any that it leaves out."""
        given = list(docs) if isinstance(docs, Iterator) else docs
        return list(self._retriever(place).call("fetch", given))

    def scan(
        self,
        query: str | None = None,
        limit: int | None = None,
        sort: str | None = None,
        **filters: Any,
    ) -> Iterator[Record]:
        """Every match, whole, read a page at a time as the iterator is used."""
        return self._retriever(filters).scan(query, limit, sort)

    def sdk(
        self,
        params: Mapping[str, Any] | None = None,
        *,
        collection: str | None = None,
        collections: Sequence[str] | None = None,
        web: bool = False,
        max_tokens: int | None = None,
    ) -> "Sdk":
        """Every SDK function, to call from your own code. `max_tokens` is for all their calls."""
        from sac.library.sdk import Sdk

        names = self.names(collection, collections)
        return Sdk(self, names, params=dict(params or {}), web=web, max_tokens=max_tokens)

    def run_unsandboxed(
        self,
        program: str | Path | None = None,
        params: Mapping[str, Any] | None = None,
        *,
        code: str | None = None,
        version: int | None = None,
        collection: str | None = None,
        collections: Sequence[str] | None = None,
        web: bool = False,
        max_tokens: int | None = None,
    ) -> Run:
        """As `run`, but on this Python, WITH NO SANDBOX: the program can do all that you can.

        What it raises is passed on. The run is not stored.
        """
        from sac.library.program import execute
        from sac_agent.programs.parameters import declared

        if (program is None) == (code is None):
            raise Invalid("Give exactly one of `program` and `code`.")
        names, path = self.names(collection, collections), "<code>"
        if program is not None:
            code, path, names = Programs(self.api, names, self._follow).source(program, version)
        assert code is not None
        given = declared(code).given(dict(params or {}))
        sdk = self.sdk(given, collections=names or None, web=web, max_tokens=max_tokens)
        execute(code, path, sdk.modules)
        return sdk.result()

    def ask(
        self,
        question: str,
        *,
        collection: str | None = None,
        collections: Sequence[str] | None = None,
        web: bool | None = None,
        strategy: StrategyName = "code",
        instructions: str | None = None,
        from_program: str | None = None,
        previous: str | None = None,
        max_tokens: int | None = None,
        max_steps: int | None = None,
        max_seconds: float | None = None,
        max_searches: int | None = None,
        max_fetches: int | None = None,
        watch: Watch | None = None,
    ) -> Run:
        """Have the model answer. `previous` is the id of a run to follow up.

        With `web` it may search the web, and sees a collection only if one is named.
        """
        body = {
            "question": question,
            **fields_naming(names_in(collection, collections)),
            "web": web,
            "strategy": strategy,
            "instructions": instructions,
            "from_program": from_program,
            "previous": previous,
            "budget": _budget(max_tokens, max_steps, max_seconds, max_searches, max_fetches),
        }
        return self.submit(body, watch)

    def run(
        self,
        program: str | Path | None = None,
        params: Mapping[str, Any] | None = None,
        *,
        code: str | None = None,
        version: int | None = None,
        diff: bool = False,
        accept: bool | str = False,
        collection: str | None = None,
        collections: Sequence[str] | None = None,
        web: bool | None = None,
        previous: str | None = None,
        max_tokens: int | None = None,
        max_seconds: float | None = None,
        max_searches: int | None = None,
        max_fetches: int | None = None,
        watch: Watch | None = None,
    ) -> Run:
        """Run a program: a file, the name of a saved one, or the source in `code`."""
        body = {
            "code": code,
            **({} if program is None else program_fields(program)),
            "params": params,
            "version": version,
            "diff": diff,
            "accept": accept,
            **fields_naming(names_in(collection, collections)),
            "web": web,
            "previous": previous,
            "budget": _budget(max_tokens, None, max_seconds, max_searches, max_fetches),
        }
        return self.submit(body, watch)

    def submit(self, body: Mapping[str, Any], watch: Watch | None = None) -> Run:
        """Send any body of `POST /v1/runs`, and follow the run to its end.

        `watch` is called with the run as it goes. Ctrl-C cancels it.
        """
        # A hosted program may finish inline, and so save the price of a state machine.
        inline = self.hosted and not body.get("question")
        is_placed = body.get("collection") is not None or body.get("collections") is not None
        place = {} if is_placed else fields_naming(self.collections)
        body = {**place, "background": not inline, **_given(body)}
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        post = partial(self.api.call, "POST", "/v1/runs", headers=headers, kind=Run)
        try:
            run = post(_given(body))
        except KeyboardInterrupt:
            # The run may have begun. The same key finds it, without starting another.
            with suppress(SacError):
                self.cancel(post(_given(body) | {"background": True}).id)
            raise
        return self._follow(run, watch)

    def get(self, run_id: str) -> Run:
        """A run as it stands, with all its rows."""
        return self._with_rows(self._poll(run_id, 0))

    def wait(self, run_id: str, watch: Watch | None = None) -> Run:
        """Follow a run to its end."""
        return self._follow(self._poll(run_id, 0), watch)

    def runs(self, limit: int = 20, *, collection: str | None = None) -> list[RunSummary]:
        """The latest runs that covered the collection, or all of this client's; newest first."""
        first, *others = [collection] if collection else self.collections or [""]
        query = {"collection": first or None, "limit": min(limit, limits.PAGE_ITEMS)}
        every = (run for page in self.api.pages("/v1/runs", RunPage, query) for run in page.runs)
        return list(islice((r for r in every if set(others) <= set(r.collections)), max(limit, 0)))

    def web_requests(self, run_id: str) -> list[WebRequest]:
        """Every query and URL that a run sent out, or was refused."""
        pages = self.api.pages(f"/v1/runs/{segment(run_id)}/web", WebRequestPage)
        return [request for page in pages for request in page.requests]

    def verdicts(self, run_id: str) -> list[Verdict]:
        """The cells of a run that people have confirmed or corrected."""
        pages = self.api.pages(f"/v1/runs/{segment(run_id)}/verdicts", VerdictPage)
        return [verdict for page in pages for verdict in page.verdicts]

    def cancel(self, run_id: str) -> Run:
        """Stop a run, keeping its rows so far."""
        run = self.api.call("POST", f"/v1/runs/{segment(run_id)}/cancel", kind=Run)
        patience = time.monotonic() + STOP_SECONDS
        while run.ended is None and time.monotonic() < patience:
            time.sleep(0.1)
            run = self._poll(run_id, 0)
        return self._with_rows(run)

    def resume(
        self,
        run_id: str,
        *,
        max_tokens: int | None = None,
        max_steps: int | None = None,
        max_seconds: float | None = None,
        max_searches: int | None = None,
        max_fetches: int | None = None,
        read: Further | None = None,
        watch: Watch | None = None,
    ) -> Run:
        """Go on with a run that stopped short, or have `find` and `review` read "more" or "all".

        A new budget counts what has been spent.
        """
        budget = _budget(max_tokens, max_steps, max_seconds, max_searches, max_fetches)
        body = {"budget": budget, **({"read": read} if read else {})}
        run = self.api.call("POST", f"/v1/runs/{segment(run_id)}/resume", body, kind=Run)
        return self._follow(run, watch)

    def _retriever(self, keywords: dict[str, Any]) -> "Retriever":
        from sac.library.documents import Retriever

        return Retriever(self, keywords)

    def _follow(self, run: Run, watch: Watch | None) -> Run:
        seconds = 2 if self.hosted else 0.25
        # The run goes on, and is paid for, however busy the server is. So keep polling.
        retrying = Retrying(retry=retry_if_exception_type(Throttled), wait=wait_random(0.5, 2))
        try:
            while True:
                if watch:
                    watch(run)
                if run.ended:
                    break
                run = retrying(self._poll, run.id, seconds)
        except KeyboardInterrupt:
            with suppress(SacError):
                run = self.cancel(run.id)
                if watch:
                    watch(run)
            raise
        except SacError as error:
            raise type(error)(f"{error} The run may go on: `sac runs show {run.id}`.") from None
        return self._with_rows(run)

    def _poll(self, run_id: str, wait: float) -> Run:
        return self.api.call("GET", f"/v1/runs/{segment(run_id)}", query={"wait": wait}, kind=Run)

    def _with_rows(self, run: Run) -> Run:
        while run.cursor:
            query = {"cursor": run.cursor, "limit": limits.PAGE_ROWS}
            page = self.api.call("GET", f"/v1/runs/{run.id}/rows", query=query, kind=RowPage)
            run.rows += page.rows
            run.evidence += page.evidence
            run.cursor, run.row_count = page.cursor, page.row_count
        complete_diff(self.api, run)
        return run


def _budget(*figures: float | None) -> dict[str, Any]:
    """In the order of `Budget`'s fields."""
    return _given(dict(zip(Budget.__struct_fields__, figures, strict=True)))


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
