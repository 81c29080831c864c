"""A run's use of the web: within its budget, with nothing asked twice, and all of it recorded."""

from collections.abc import Sequence

import msgspec

from sac_agent import limits
from sac_agent.context import Context, OutOfTime
from sac_agent.programs import last_pages
from sac_agent.runs import traffic
from sac_agent.runs.state import Waiting
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.messages.web import Search, Traffic, Visit, WebQuery, now
from sac_web.port import PageRequest, Web
from sac_web.settings import SET_UP

SEARCH_BATCH = 16
COMPOSED = (
    "Beside a collection, a URL is fetched only if it came whole from a result, a page, a "
    "document or the question."
)


class Browser:
    """Serves one call. What failed in an earlier call is tried again; in this one, it is not."""

    def __init__(self, context: Context, waiting: Waiting | None = None) -> None:
        self._context, claim = context, context.claim
        before = len(claim.run.web)
        if waiting:
            waiting.progress[:] = waiting.progress or [claim.keep(before)]
            before = claim.load(waiting.progress[0], int)
        self._batches = traffic.batches(context.root, claim)
        self._this_call = self._batches[len(self._batches) - len(claim.run.web) + before :]
        self._own = [batch for batch in self._batches if not batch.inherited]

    def search(self, queries: list[WebQuery]) -> list[Search]:
        key, usage = msgspec.json.encode, self._context.run.usage
        done = {key(s.query): s for batch in self._own for s in batch.searches if not s.error}
        done |= {key(s.query): s for batch in self._this_call for s in batch.searches}
        left = list({key(query): query for query in queries if key(query) not in done}.values())
        self._afford(len(left), usage.web_searches, self._context.budget.max_searches, "searches")
        for start in range(0, len(left), SEARCH_BATCH):
            searches = self._web().search(left[start : start + SEARCH_BATCH])
            usage.web_searches += len(searches)
            self._save(Traffic(searches=searches))
            done |= {key(search.query): search for search in searches}
        return [done[key(query)] for query in queries]

    def fetch(self, urls: list[str], composed: Sequence[str]) -> list[Visit]:
        """One visit for each distinct URL, in order."""
        urls, usage = list(dict.fromkeys(urls)), self._context.run.usage
        settled = [v for b in self._own for v in b.visits if v.document or v.result == "gone"]
        done = {visit.final_url: visit for visit in settled} | {v.url: v for v in settled}
        done |= {visit.url: visit for batch in self._this_call for visit in batch.visits}
        refused = [
            Visit(url=url, time=now(), result="refused", error=COMPOSED)
            for url in composed
            if url not in done
        ]
        if refused:
            self._save(Traffic(visits=refused))
            done |= {visit.url: visit for visit in refused}
        left = [url for url in urls if url not in done]
        self._afford(len(left), usage.web_fetches, self._context.budget.max_fetches, "fetches")
        earlier = self._earlier_copies() if left else {}
        while left := [url for url in left if url not in done]:
            pages = [PageRequest(u, earlier[u].conditions if u in earlier else {}) for u in left]
            visits = self._web().fetch(pages)
            for visit in visits:
                if visit.result == "unchanged":
                    copy = earlier[visit.url]
                    visit.document, visit.notes = copy.document, copy.notes
            usage.web_fetches += len(visits)
            self._save(Traffic(visits=visits))
            done |= {visit.url: visit for visit in visits}
        return [done[url] for url in urls]

    def _earlier_copies(self) -> dict[str, Visit]:
        """From a saved program's last good run, or from the run that this one follows up."""
        context = self._context
        if context.last_pages is None:
            context.last_pages = last_pages.load(context.root.store, context.root.run)
        visits = [*context.last_pages, *(v for b in self._batches if b.inherited for v in b.visits)]
        # Conditions are sent to every address on the way, so they are for the direct way alone.
        return {visit.url: visit for visit in visits if visit.document and not visit.redirects}

    def _afford(self, wanted: int, used: int, most: int | None, unit: str) -> None:
        if wanted > (left := max(0, (most or 0) - used)):
            whose = "branch's share of the" if self._context.in_branch else "run's"
            raise TooLarge(
                f"this needs {wanted:,} {unit}, and {left:,} are left of the {whose} budget. "
                f"Ask for fewer, or raise max_{unit}."
            )

    def _web(self) -> Web:
        """The way to the web, if another batch may begin."""
        context = self._context
        if context.web is None or not context.root.run.request.web:
            raise Invalid(SET_UP)
        if context.inline:
            raise OutOfTime  # A slow page would outlast the caller's request.
        context.check()
        kept = {blob for claim in (context.root, context.claim) for blob in claim.run.web}
        if sum(blob.size + len(blob.data) for blob in kept) > limits.WEB_KEPT_BYTES:
            raise TooLarge(
                f"a run keeps {limits.WEB_KEPT_BYTES / 1e6:.0f} MB of the web, packed, and this "
                "one has that much. Divide the work among several runs."
            )
        return context.web

    def _save(self, batch: Traffic) -> None:
        if batch != Traffic():
            traffic.record(self._context.claim, batch)
            self._context.claim.save()
