"""Perplexity's Search API, as plain searches."""

import secrets
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from sac_api.dialects import collection_names, limits, parameters
from sac_api.dialects.parameters import UnsupportedParameter, only
from sac_api.http.routing import ApiCall, route
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.filters import Filters, View
from sac_sdk.limits import RERANKED
from sac_sdk.text import clip_to_tokens

Query = Annotated[str, Meta(pattern=r"\S")]
Queries = Annotated[list[Query], Meta(min_length=1, max_length=limits.SEARCH_QUERIES)]
Tokens = Annotated[int, Meta(ge=1)]

PAGE_TOKENS = {"low": 256, "medium": 1_024, "high": 4_096}
RECENT_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24, "year": 365 * 24}
BETWEEN = "\n\n…\n\n"
UNUSED = {
    "country": only(reason="documents have no country. Filter on a field with `scope`."),
    "search_language_filter": only(reason="documents have no language. Use `scope`."),
    "search_mode": only("web", reason="choose what to search with `collection`."),
    "search_type": only("web", "fast", reason="choose what to search with `collection`."),
}


class SearchRequest(Struct, kw_only=True):
    query: Query | Queries
    max_results: Annotated[int, Meta(ge=1, le=limits.SEARCH_RESULTS)] = 10
    max_tokens: Tokens | None = None
    max_tokens_per_page: Tokens | None = None
    search_context_size: Literal["low", "medium", "high"] = "high"
    search_domain_filter: Annotated[list[str], Meta(max_length=limits.SEARCH_DOMAINS)] = []
    search_after_date_filter: str = ""
    search_before_date_filter: str = ""
    search_recency_filter: Literal["hour", "day", "week", "month", "year"] | None = None
    last_updated_after_filter: str = ""
    last_updated_before_filter: str = ""
    display_server_time: bool = False
    collection: str | None = None
    scope: Filters | None = None


@route("POST", "/search", "read", documented=False)
def perplexity_search(call: ApiCall) -> dict[str, Any]:
    started = time.monotonic()
    body = parameters.read(call, SearchRequest, UNUSED)
    collection = body.collection or collection_names.implied(collection_names.visible(call))
    view = call.caller.narrowed(body.scope).view(collection)
    found = _hits(call, view, body)
    room = body.max_tokens_per_page or PAGE_TOKENS[body.search_context_size]
    if body.max_tokens and found:
        room = min(room, body.max_tokens // sum(map(len, found.values())))
    results = [
        result
        for query, hits in found.items()
        for result in _results(call, view, query, hits, room)
    ]
    took = f"{(time.monotonic() - started) * 1000:.0f}ms" if body.display_server_time else None
    return {"id": secrets.token_hex(16), "results": results, "server_time": took}


def _hits(call: ApiCall, view: View, body: SearchRequest) -> dict[str, list[Record]]:
    """By query, with each document under the first query that found it."""
    queries = [body.query] if isinstance(body.query, str) else body.query
    shared = {"k": body.max_results, **_dates(body)}
    places = _places(body.search_domain_filter)
    searches = [{"query": query, **shared, **place} for query in queries for place in places]
    replies = iter(call.services.sandbox.query(view, "search_many", {"queries": searches}))
    found: dict[str, list[Record]] = defaultdict(list)
    seen: set[str] = set()
    for query in queries:
        hits = {hit["id"]: hit for _ in places for hit in next(replies)}
        for hit in sorted(hits.values(), key=lambda hit: -hit["score"])[: body.max_results]:
            if hit["id"] not in seen:
                seen.add(hit["id"])
                found[query].append(hit)
    return found


def _places(entries: list[str]) -> list[dict[str, list[str]]]:
    """Alternative filters. Sites and paths are kept apart, as one filter would require both."""
    sites, prefixes, denied = [], [], []
    for entry in (entry.strip() for entry in entries):
        host, _, path = entry.removeprefix("-").split("://", 1)[-1].partition("/")
        host = host.lstrip("*.").lower()
        if not host:
            raise Invalid("Each entry of `search_domain_filter` needs a domain, as in example.com.")
        if entry.startswith("-") and path:
            raise UnsupportedParameter(
                "search_domain_filter", "only whole domains can be excluded, not paths."
            )
        if entry.startswith("-"):
            denied.append(host)
        elif path:
            starts = ("https://", "http://", "https://www.", "http://www.")
            prefixes += [f"{start}{host}/{path}" for start in starts]
        else:
            sites.append(host)
    allowed = [{name: it} for name, it in (("site", sites), ("url_prefix", prefixes)) if it]
    return [place | ({"exclude_site": denied} if denied else {}) for place in allowed or [{}]]


def _dates(body: SearchRequest) -> dict[str, Any]:
    after = _day(body, "search_after_date_filter")
    if body.search_recency_filter:
        since = datetime.now(UTC) - timedelta(hours=RECENT_HOURS[body.search_recency_filter])
        after = max(after, since.date().isoformat())
    ends = (("gte", "last_updated_after_filter"), ("lt", "last_updated_before_filter"))
    changed = {bound: day for bound, name in ends if (day := _day(body, name))}
    before = _day(body, "search_before_date_filter")
    filters = {"after": after, "before": before, "where": {"changed": changed} if changed else {}}
    return {name: value for name, value in filters.items() if value}


def _day(body: SearchRequest, name: str) -> str:
    if not (text := getattr(body, name).strip()):
        return ""
    try:
        day = (
            datetime.strptime(text, "%m/%d/%Y").date() if "/" in text else date.fromisoformat(text)
        )
    except ValueError:
        raise Invalid(f"`{name}` must be month/day/year, as in 3/21/2025, or 2025-03-21.") from None
    return day.isoformat()


def _results(call: ApiCall, view: View, query: str, hits: list[Record], room: int) -> list[Record]:
    best: dict[str, list[str]] = defaultdict(list)
    asked = {"query": query, "docs": [hit["id"] for hit in hits], "k": RERANKED}
    with suppress(TooLarge):  # documents too long to rank keep the snippet of their hit
        for passage in call.services.sandbox.query(view, "passages", asked):
            best[passage["source"]].append(passage["text"])
    return [
        {
            "title": hit["title"],
            "url": (source := hit["url"] or hit["id"]),
            "snippet": _snippet(best[source], hit["snippet"], room),
            "date": hit["published"],
            "last_updated": (hit.get("changed") or "")[:10] or None,
        }
        for hit in hits
    ]


def _snippet(passages: list[str], short: str, room: int) -> str:
    """The best passages, or where not even one fits, the words around the match."""
    fits = passages and clip_to_tokens(passages[0], room) == passages[0]
    return clip_to_tokens(BETWEEN.join(passages) if fits else short, room)
