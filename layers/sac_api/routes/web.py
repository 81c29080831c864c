"""What a run asked of the web, and its pages as they were then."""

from typing import Literal

import msgspec
from msgspec import Struct

from sac_agent.runs import traffic
from sac_agent.runs.claim import Claim
from sac_api import limits
from sac_api.http import paging
from sac_api.http.routing import ApiCall, route
from sac_api.programs import access
from sac_api.routes.documents import LocateRequest, located
from sac_api.runs import admission
from sac_api.schemas import DocumentText, WebRequest, WebRequestPage
from sac_sdk.filters import NO_COLLECTION, View
from sac_sdk.messages.web import Search, Traffic, Visit, page_of


class WebRequestsQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    cursor: paging.Offset | None = None


class KeptPageRequest(LocateRequest, kw_only=True, forbid_unknown_fields=True):
    fetched: str | None = None


@route("GET", "/v1/runs/{run_id}/web", "any")
def list_web_requests(call: ApiCall, run_id: str, query: WebRequestsQuery) -> WebRequestPage:
    """List every query and URL that a run sent out, or was refused, with what came of it."""
    run = admission.visible_run(call, run_id)
    access.require_run_source(call.caller, run)
    own = traffic.own_batches(call.services.store, run)
    every: list[Search | Visit] = []
    for batch in own:
        every += batch.searches or batch.visits
    start = int(query.cursor or 0)
    page = paging.fitting(map(_shown, every[start : start + limits.PAGE_ROWS]))
    end = start + len(page)
    return WebRequestPage(page, str(end) if end < len(every) else None)


@route("POST", "/v1/runs/{run_id}/web/locate", "read")
def locate_in_kept_page(call: ApiCall, run_id: str, body: KeptPageRequest) -> DocumentText:
    """Read a web page or a snippet as the run had it, around the first quote that is found.

    `fetched`, from a row's evidence, chooses among several copies. The site is not asked.
    """
    run, url = admission.visible_run(call, run_id), page_of(body.source)
    kept = Traffic()
    for batch in traffic.batches(Claim.to_read(call.services.store, run)):
        kept.visits += [v for v in batch.visits if url in (v.url, v.final_url)]
        kept.searches += [s for s in batch.searches if any(url == hit["url"] for hit in s.hits)]
    if body.fetched:
        kept.visits = [visit for visit in kept.visits if visit.time == body.fetched]
        kept.searches = [search for search in kept.searches if search.time == body.fetched]
    return located(call, View(NO_COLLECTION), body, traffic=[msgspec.msgpack.encode(kept)])


def _shown(one: Search | Visit) -> WebRequest:
    if isinstance(one, Visit):
        return WebRequest(
            time=one.time, result=one.result, error=one.error, url=one.url, redirects=one.redirects
        )
    result: Literal["searched", "failed"] = "failed" if one.error else "searched"
    return WebRequest(
        time=one.time,
        result=result,
        error=one.error,
        query=one.query.text,
        filters=one.query.filters,
        hits=len(one.hits),
    )
