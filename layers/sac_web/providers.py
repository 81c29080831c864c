"""Each search provider's request and reply. `searching.py` sends them, and checks the filters."""

import html
import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any, NamedTuple

Json = dict[str, Any]


class Asked(NamedTuple):
    text: str
    sites: list[str]
    excluded: list[str]
    first: date | None  # both days are in the range
    last: date | None
    page: int  # from 0


class ProviderRequest(NamedTuple):
    """A POST if it has a body, and otherwise a GET."""

    path: str
    headers: dict[str, str]
    body: Json | None = None
    query: Json | None = None


class Result(NamedTuple):
    url: str
    title: str | None
    snippet: str | None
    published: str | None


class Reply(NamedTuple):
    results: list[Result]
    has_more: bool = False
    trouble: str = ""  # why these may not be all that the provider has


class Provider(NamedTuple):
    url: str  # empty if the operator runs it
    request: Callable[[Asked, str], ProviderRequest]
    reply: Callable[[Json], Reply]
    page_size: int = 20
    pages: int = 1
    filters_dates: bool = True
    refusal: str = "Check SAC_WEB_KEY, and the credit of its account."

    @property
    def most_hits(self) -> int:
        return self.page_size * self.pages


def _ask_perplexity(asked: Asked, key: str) -> ProviderRequest:
    # One request may allow domains or deny them, but not both.
    domains = asked.sites or [f"-{site}" for site in asked.excluded]
    day = timedelta(days=1)
    body = {
        "query": asked.text,
        "max_results": 20,
        "max_tokens_per_page": 256,
        "search_domain_filter": domains,
        "search_after_date_filter": asked.first and f"{asked.first - day:%m/%d/%Y}",
        "search_before_date_filter": asked.last and f"{asked.last + day:%m/%d/%Y}",
    }
    return ProviderRequest("/search", {"Authorization": f"Bearer {key}"}, _given(body))


def _read_perplexity(reply: Json) -> Reply:
    return Reply(_results(reply["results"], "snippet", "date"))


def _ask_brave(asked: Asked, key: str) -> ProviderRequest:
    span = f"{asked.first or date(1970, 1, 1)}to{asked.last or date.today() + timedelta(days=1)}"
    query = {
        "q": _with_sites(asked.text, asked.sites),
        "count": 20,
        "offset": asked.page,  # in pages, not in results
        "freshness": (asked.first or asked.last) and span,
        "result_filter": "web",
        "text_decorations": "false",
    }
    return ProviderRequest("/res/v1/web/search", {"X-Subscription-Token": key}, query=_given(query))


def _read_brave(reply: Json) -> Reply:
    found = _results((reply.get("web") or {}).get("results", []), "description", "page_age")
    plain = [
        one._replace(title=html.unescape(one.title or ""), snippet=html.unescape(one.snippet or ""))
        for one in found
    ]
    return Reply(plain, bool(reply["query"].get("more_results_available")))


def _ask_tavily(asked: Asked, key: str) -> ProviderRequest:
    body = {
        "query": asked.text,
        "max_results": 20,
        "include_domains": asked.sites,
        "exclude_domains": asked.excluded,
        "start_date": asked.first and str(asked.first),
        "end_date": asked.last and str(asked.last),
    }
    return ProviderRequest("/search", {"Authorization": f"Bearer {key}"}, _given(body))


def _read_tavily(reply: Json) -> Reply:
    return Reply(_results(reply["results"], "content", "published_date"))


def _ask_searxng(asked: Asked, key: str) -> ProviderRequest:
    # A word that starts with one of these would choose an engine, a language or a time-out.
    text = re.sub(r"(?<!\S)[!:<]+", "", asked.text)
    # `time_range` is never sent: it has no dates, and leaves out the engines that lack it.
    query = {"q": _with_sites(text, asked.sites), "format": "json", "pageno": asked.page + 1}
    return ProviderRequest(
        "/search", {"Authorization": f"Bearer {key}"} if key else {}, query=query
    )


def _read_searxng(reply: Json) -> Reply:
    results = _results(reply["results"], "content", "publishedDate")
    silent = ", ".join(f"{name} ({why})" for name, why in reply.get("unresponsive_engines", []))
    return Reply(results, bool(results), silent and f"These engines did not answer: {silent}.")


def _results(results: list[Json], snippet: str, published: str) -> list[Result]:
    return [
        Result(one["url"], one.get("title"), one.get(snippet), one.get(published))
        for one in results
        if one.get("url")
    ]


def _with_sites(text: str, sites: list[str]) -> str:
    return f"{text} {' OR '.join(f'site:{site}' for site in sites)}".strip()


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


PROVIDERS = {
    "perplexity": Provider("https://api.perplexity.ai", _ask_perplexity, _read_perplexity),
    "brave": Provider("https://api.search.brave.com", _ask_brave, _read_brave, pages=10),
    "tavily": Provider("https://api.tavily.com", _ask_tavily, _read_tavily),
    "searxng": Provider(
        "",
        _ask_searxng,
        _read_searxng,
        page_size=10,
        pages=10,
        filters_dates=False,
        refusal="Add json to search.formats in its settings.yml.",
    ),
}
