from datetime import UTC, datetime, timedelta

import perplexity
import pytest
from perplexity.types import SearchCreateResponse

from sac_api.dialects import limits
from tests.fixtures.dialects import COLLECTION

RED, BLUE = ([f"https://{team}.example/{n}" for n in (1, 2, 3)] for team in ("red", "blue"))
DIARY = "https://www.old.test/logs/diary"
TODAY = datetime.now(UTC).date()


def found(host, query="river kingfisher", **options):
    return host.perplexity().search.create(query=query, **options).results


def test_a_search_needs_only_the_base_url_and_the_key(either_host):
    reply = either_host.perplexity().search.create(query="2 herons", display_server_time=True)
    SearchCreateResponse.model_validate(reply.to_dict())
    best = reply.results[0]
    assert (best.url, best.title, best.date) == (RED[1], "Red note 2", "2024-02-01")
    assert best.snippet == "The red team counted 2 herons by the river."
    assert str(TODAY - timedelta(1)) <= best.last_updated
    assert reply.server_time


def test_several_queries_give_each_ones_results_in_order_and_no_document_twice(either_host):
    results = found(either_host, ["stoat", "otters", "otters", "kingfisher"], max_results=2)
    urls = [result.url for result in results]
    assert (urls[0], urls[3:]) == ("loose", [DIARY])
    assert len(set(urls[1:3]) & set(BLUE)) == 2


def test_domain_and_date_filters_hold_together(either_host):
    filters = {"search_domain_filter": ["-blue.example"], "search_after_date_filter": "2/1/2024"}
    assert sorted(result.url for result in found(either_host, **filters)) == RED[1:]


@pytest.mark.parametrize(
    ("filters", "urls"),
    [
        ({"search_domain_filter": ["RED.example", "old.test"]}, [*RED, DIARY]),
        ({"search_domain_filter": [".test"]}, [DIARY]),
        ({"search_domain_filter": ["https://red.example/"]}, RED),
        ({"search_domain_filter": ["example", "-red.example"]}, BLUE),
        ({"search_domain_filter": ["old.test/logs", "blue.example"]}, [*BLUE, DIARY]),
        ({"search_domain_filter": ["https://red.example/2"]}, [RED[1]]),
        ({"search_domain_filter": []}, [*BLUE, *RED, DIARY]),
        ({"search_before_date_filter": "02/01/2024"}, [BLUE[0], RED[0]]),
        ({"search_after_date_filter": "2024-03-01"}, [BLUE[2], RED[2]]),
        ({"search_recency_filter": "week"}, []),
        ({"last_updated_after_filter": str(TODAY - timedelta(1))}, [*BLUE, *RED, DIARY]),
        ({"last_updated_before_filter": str(TODAY - timedelta(1))}, []),
        ({"search_mode": "web", "country": None}, [*BLUE, *RED, DIARY]),
    ],
)
def test_each_filter_selects_its_documents(serve_host, filters, urls):
    assert sorted(result.url for result in found(serve_host, **filters)) == urls


def test_recency_keeps_what_is_recent(serve_host):
    days = [{"id": str(n), "text": "news", "published": str(TODAY - timedelta(n))} for n in (2, 20)]
    serve_host.put(days, "recent")
    search = serve_host.perplexity(serve_host.key).search
    reply = search.create(
        query="news", search_recency_filter="week", extra_body={"collection": "recent"}
    )
    assert [result.url for result in reply.results] == ["2"]


def test_token_limits_bound_the_snippets_and_keep_the_match(either_host):
    sizes = []
    for most in (60, 500, 2000):
        [diary] = found(either_host, "kingfisher", max_tokens_per_page=most)
        assert "kingfisher" in diary.snippet
        assert diary.snippet.endswith("…")
        sizes.append(len(diary.snippet.encode()))
        assert sizes[-1] <= most * 3
    assert sizes[0] < sizes[1] < sizes[2]
    results = found(either_host, max_tokens=35)
    assert len(results) == 7
    assert sum(len(result.snippet.encode()) for result in results) <= 35 * 3


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("country", {"country": "US"}),
        ("search_language_filter", {"search_language_filter": ["en"]}),
        ("search_mode", {"search_mode": "academic"}),
        ("search_type", {"search_type": "people"}),
        ("search_domain_filter", {"search_domain_filter": ["-red.example/1"]}),
        ("search_domain_filter", {"search_domain_filter": ["-"]}),
        ("search_domain_filter", {"search_domain_filter": ["a.b"] * (limits.SEARCH_DOMAINS + 1)}),
        ("search_after_date_filter", {"search_after_date_filter": "21/3/2025"}),
        ("max_results", {"max_results": limits.SEARCH_RESULTS + 1}),
        ("query", {"query": ["a"] * (limits.SEARCH_QUERIES + 1)}),
        ("query", {"query": " "}),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(serve_host, name, given):
    with pytest.raises(perplexity.BadRequestError, match=f"{name}`"):
        found(serve_host, **given, extra_body={"collection": COLLECTION})
