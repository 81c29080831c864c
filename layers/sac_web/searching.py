"""One search: asks the provider, page by page, and holds its results to the filters."""

import asyncio
import math
import time
from datetime import date, timedelta
from itertools import count

import httpx2

from sac_ingest import dates
from sac_ingest.file import clean
from sac_ingest.limits import ATTEMPTS
from sac_ingest.web.addresses import resolve
from sac_ingest.web.politeness import BUSY, retry_after, user_agent
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid, Unauthorized, Unavailable
from sac_sdk.filters import period, site_of
from sac_sdk.limits import WEB_SITES
from sac_sdk.messages.web import Search, WebQuery, is_on, now
from sac_sdk.text import clip
from sac_web import limits
from sac_web.providers import PROVIDERS, Asked, ProviderRequest, Reply, Result
from sac_web.settings import WebSettings

# 432 and 433 are Tavily's, for a plan that is used up.
REFUSED = (401, 402, 403, 432, 433)
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 4
SPARE_PAGES = 2  # asked for when the dates are checked here alone


class Searcher:
    def __init__(self, settings: WebSettings) -> None:
        self._settings, self._provider = settings, PROVIDERS[settings.provider]
        headers = {"User-Agent": user_agent(), "Accept": "application/json"}
        self._http = httpx2.AsyncClient(headers=headers, timeout=limits.PAGE_SECONDS)
        self._slots = asyncio.Semaphore(limits.SEARCHES_AT_ONCE)

    async def search(self, query: WebQuery) -> Search:
        """Raises only if the provider refuses the key, as it would for every other search."""
        search = Search(query=query, time=now())
        try:
            await self._gather(search, time.monotonic() + limits.SEARCH_SECONDS)
        except (Invalid, Unavailable) as error:
            search.error = str(error)
        del search.hits[query.k :]
        for rank, hit in enumerate(search.hits, 1):
            hit["score"] = round(1 / rank, 5)
        return search

    async def _gather(self, search: Search, deadline: float) -> None:
        query, provider, name = search.query, self._provider, self._settings.provider
        if query.filters.site == [] or query.filters.url_prefix == []:
            return
        asked, seen = self._asked(query), set[str]()
        own_dates = bool(asked.first or asked.last) and not provider.filters_dates
        pages = math.ceil(query.k / provider.page_size) + SPARE_PAGES * own_dates
        for page in range(min(pages, provider.pages)):
            request = provider.request(asked._replace(page=page), self._settings.key)
            reply = await self._send(request, deadline)
            for hit in filter(None, map(_hit, reply.results)):
                if hit["url"] not in seen and self._passes(hit, query, asked):
                    if own_dates and not hit["published"]:
                        search.notes.append(f"{name} gave no date for some hits: left out.")
                    else:
                        search.hits.append(hit)
                seen.add(hit["url"])
            if reply.trouble and not seen:
                raise Unavailable(reply.trouble)
            search.notes += filter(None, [reply.trouble])
            if len(search.hits) >= query.k or not reply.has_more:
                break
        may_have_more = reply.has_more or len(reply.results) >= provider.page_size
        if may_have_more and len(search.hits) < min(query.k, len(seen)):
            search.notes.append(f"Some of {name}'s hits failed the filters, and it may have more.")
        if query.k > provider.most_hits:
            search.notes.append(f"{name} gives at most {provider.most_hits} hits for a query.")
        search.notes = list(dict.fromkeys(search.notes))

    def _asked(self, query: WebQuery) -> Asked:
        filters, domains = query.filters, list(self._settings.domains)
        prefixed = [site_of(prefix) or "" for prefix in filters.url_prefix or []]
        sites = filters.site or prefixed or (domains if len(domains) <= WEB_SITES else [])
        last = _day(filters.before)
        return Asked(
            text=query.text,
            sites=list(dict.fromkeys(sites)),
            excluded=list(filters.exclude_site or []),
            first=_day(filters.after),
            last=last and last - timedelta(days=1),
            page=0,
        )

    def _passes(self, hit: Record, query: WebQuery, asked: Asked) -> bool:
        filters, domains, day = query.filters, self._settings.domains, _day(hit["published"])
        return (
            (not domains or is_on(hit["site"], domains))
            and (not filters.site or is_on(hit["site"], filters.site))
            and not is_on(hit["site"], asked.excluded)
            and hit["url"].startswith(tuple(filters.url_prefix or [""]))
            and (not day or (asked.first or day) <= day <= (asked.last or day))
        )

    async def _send(self, request: ProviderRequest, deadline: float) -> Reply:
        name, failures = self._settings.provider, 0
        for attempt in count():
            pause = min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE)
            try:
                async with self._slots:
                    reply = await self._http.request(
                        "POST" if request.body else "GET",
                        self._settings.url + request.path,
                        headers=request.headers,
                        params=request.query,
                        json=request.body,
                    )
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                reason, failures = f"{name} did not answer ({type(error).__name__}).", failures + 1
            else:
                if reply.status_code not in BUSY:
                    return self._read(reply)
                reason = f"{name} answered {reply.status_code} {reply.reason_phrase}."
                failures += reply.status_code != 429
                pause = max(pause, retry_after(reply.headers))
            if failures == ATTEMPTS or time.monotonic() + pause > deadline:
                break
            await asyncio.sleep(pause)
        raise Unavailable(reason)

    def _read(self, reply: httpx2.Response) -> Reply:
        name, key = self._settings.provider, self._settings.key
        answered = f"{name} answered {reply.status_code}"
        # Brave answers 422 to a key that it does not know.
        if reply.status_code in REFUSED or "SUBSCRIPTION_TOKEN_INVALID" in reply.text[:500]:
            raise Unauthorized(f"{answered}. {self._provider.refusal}")
        if not reply.is_success:
            said = " ".join((reply.text.replace(key, "…") if key else reply.text).split())
            raise Invalid(f"{answered}: {clip(said, 300)}")
        try:
            return self._provider.reply(reply.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Invalid(f"{answered}, but not with its results. Check SAC_WEB_URL.") from None


def _hit(result: Result) -> Record | None:
    url = resolve(str(result.url))
    if url is None:
        return None
    return {
        "id": url,
        "url": url,
        "site": site_of(url),
        "title": clip(" ".join(clean(str(result.title or "")).split()), 500),
        "published": dates.day(result.published),
        "snippet": clip(clean(str(result.snippet or "")).strip(), limits.SNIPPET_CHARACTERS),
    }


def _day(text: str | None) -> date | None:
    """The first day of a year, a month or a day. The calendar's very first day has no eve."""
    span = period(text or "")
    return max(date.fromisoformat(span[0][:10]), date(1000, 1, 1)) if span else None
