"""The host's side of `web_search` and `web_fetch`: what may be asked, before the program pauses."""

from typing import Any

import msgspec

from sac_sdk import limits
from sac_sdk.documents import unqualified
from sac_sdk.errors import Invalid
from sac_sdk.filters import Filters, site_of
from sac_sdk.functions import Documents
from sac_sdk.host.arguments import at_most, bind, brief, listed, source_of, within
from sac_sdk.host.retrieval import Retrieval
from sac_sdk.host.session import Pause, Session
from sac_sdk.index.port import Query
from sac_sdk.messages.web import WebQuery, page_of, urls_in

OFF = "the web is off for this run. Ask for it with --web, or with `web: true` in the API."
MENTIONS_READ = 50  # documents that have a URL's words, among which the URL itself is sought


def web_search(
    session: Session, query: str | list[str | dict[str, Any]], k: int, filters: Filters
) -> Pause | list[Any]:
    _require_web(session)
    at_most(len(listed(query)), limits.QUERIES, "queries")
    shared = {"k": k, **msgspec.to_builtins(filters)}
    own = [each if isinstance(each, dict) else {"query": each} for each in listed(query)]
    queries = [web_query(shared | arguments) for arguments in own]
    at_most(sum(each.k for each in queries), limits.HITS_IN_ALL, "hits", "Lower k.")
    if not queries:
        return []
    return Pause(queries=msgspec.to_builtins(queries), is_one=isinstance(query, str))


def web_query(arguments: dict[str, Any]) -> WebQuery:
    given = bind("web_search", [], arguments)
    text, filters = given["query"], given["filters"]
    if not isinstance(text, str) or not text.strip():
        raise Invalid("each query must be some words.")
    way_out = "Search for fewer words."
    at_most(len(text), limits.WEB_QUERY_CHARACTERS, "characters in a web query", way_out)
    within("k", given["k"], limits.HITS)
    for places in (filters.site, filters.exclude_site, filters.url_prefix):
        at_most(len(places or []), limits.WEB_SITES, "sites", "Give each query some of them.")
        at_most(max(map(len, places or [""])), limits.WEB_URL_CHARACTERS, "characters in a site")
    for prefix in filters.url_prefix or []:
        if not (prefix.startswith(("http://", "https://")) and site_of(prefix)):
            raise Invalid(f'url_prefix must start with "https://", unlike {brief(prefix)}.')
    if any(len(day or "") > len("YYYY-MM-DD") for day in (filters.after, filters.before)):
        raise Invalid("the web's dates are days, so after and before take no time of day.")
    return WebQuery(" ".join(text.split()), given["k"], filters)


def web_fetch(session: Session, docs: Documents) -> Pause | list[Any]:
    _require_web(session)
    at_most(len(listed(docs)), limits.WEB_URLS, "URLs")
    sources = (one if isinstance(one, str) else source_of(one) for one in listed(docs))
    urls = [page_of(unqualified(source, session.retrieval.several)[1]) for source in sources]
    if not all(urls):
        raise Invalid("each item must be a hit or a URL.")
    at_most(max(map(len, urls), default=0), limits.WEB_URL_CHARACTERS, "characters in a URL")
    return Pause(urls=urls, composed=composed(session.retrieval, urls)) if urls else []


def composed(retrieval: Retrieval, urls: list[str]) -> list[str]:
    """The URLs that could carry the user's documents out: those that came whole from nowhere."""
    if not retrieval.has_collection:
        return []
    left = retrieval.pages.unmentioned(list(dict.fromkeys(urls)))
    return [url for url in left if not _is_in_a_document(retrieval, url)]


def _is_in_a_document(retrieval: Retrieval, url: str) -> bool:
    retrieval.spend()
    collection = retrieval.collection
    if any(one and page_of(one["url"] or "") == url for one in collection.fetch([url])):
        return True
    if not site_of(url):
        return False
    mentions = collection.scan(Query(filters=Filters(phrase=url), limit=MENTIONS_READ))
    if any(url in urls_in(one["text"]) for one in mentions):
        return True
    fields = [name for name, kind in collection.info().fields.items() if kind == "keyword"]
    return any(collection.count(Query(filters=Filters(where={name: url}))) for name in fields)


def _require_web(session: Session) -> None:
    if not session.retrieval.pages.access.on:
        raise Invalid(OFF)
