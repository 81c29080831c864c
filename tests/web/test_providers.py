"""Searching, with each provider's API imitated on loopback. No real provider is called."""

import json

import pytest
from perplexity import Perplexity

from sac_sdk.errors import Invalid, Unauthorized
from sac_sdk.host.web import web_query
from sac_web.local import LocalWeb
from sac_web.providers import PROVIDERS
from tests.fixtures.web import KEY, Answer, Listing

every_provider = pytest.mark.parametrize("provider", PROVIDERS)


def search(web, provider, settings=None, query="otter", **arguments):
    engine = LocalWeb.from_environment(web.environment(provider) | (settings or {}))
    return engine.search([web_query({"query": query, **arguments})])[0]


def titles(found):
    assert found.error is None
    return "".join(hit["title"] for hit in found.hits)


@pytest.fixture(autouse=True)
def otters(web):
    web.listings = [
        Listing("https://www.a.example/x/1", "A", "otter", "2024-01-31"),
        Listing("https://b.example/2#part", "B", "otter", "2024-02-01"),
        Listing("https://nota.example/3", "C", "otter", "2024-03-01"),
        Listing("javascript:alert(1)", "D", "otter"),
    ]


@every_provider
def test_hits_are_shaped_like_those_of_search(web, provider):
    assert search(web, provider, k=2).hits[1:] == [
        {
            "id": "https://b.example/2",
            "url": "https://b.example/2",
            "site": "b.example",
            "title": "B",
            "published": "2024-02-01",
            "snippet": "otter",
            "score": 0.5,
        }
    ]
    assert titles(search(web, provider, query="nothing")) == ""


@every_provider
def test_hits_that_are_few_only_because_of_the_filters_say_so(web, provider):
    if provider != "searxng":  # which never says that a page is its last
        assert not search(web, provider, url_prefix="https://b.example/").notes
    web.listings = [Listing(f"https://b.example/{n}", "B", "otter") for n in range(60)]
    [note] = search(web, provider, url_prefix="https://b.example/5").notes
    assert "it may have more" in note


@every_provider
def test_no_filter_is_ignored_even_if_the_provider_ignores_it(web, provider):
    for filters, wanted in [
        ({"site": ["a.example", "b.example"]}, "AB"),
        ({"site": ["a.example", "b.example"], "exclude_site": "b.example"}, "A"),
        ({"exclude_site": "a.example"}, "BC"),
        ({"url_prefix": "https://www.a.example/y"}, ""),
        ({"after": "2024-02", "before": "2024-03-01"}, "B"),
        ({"site": []}, ""),
        ({"settings": {"SAC_WEB_DOMAINS": "b.example"}}, "B"),
    ]:
        assert titles(search(web, provider, **filters)) == wanted, filters


@every_provider
def test_the_provider_is_told_the_filters_that_it_has(web, provider):
    told = []
    web.rank = lambda wanted: told.append(wanted) or []
    search(web, provider, site=["a.example", "b.example"], after="2024-02", before="2024-03")
    days = ("2024-02-01", "2024-02-29") if provider != "searxng" else (None, None)
    assert (told[0].text, told[0].sites) == ("otter", ["a.example", "b.example"])
    assert (told[0].first, told[0].last) == days and "time_range" not in web.searched[0]


@pytest.mark.parametrize(
    "wrong", [{"phrase": "x"}, {"where": {"a": 1}}, {"after": "2024-01-01T10:00"}, {"query": " "}]
)
def test_what_the_web_cannot_filter_on_is_refused(web, wrong):
    with pytest.raises(Invalid):
        search(web, "brave", **wrong)


@every_provider
def test_more_hits_come_by_paging_or_the_cut_is_noted(web, provider):
    web.listings = [Listing(f"https://a.example/{n}", "x", "otter") for n in range(50)]
    found = search(web, provider, k=45)
    pages = {"brave": 3, "searxng": 5}.get(provider)
    assert (len(found.hits), len(web.searched)) == ((45, pages) if pages else (20, 1))
    assert found.notes == ([] if pages else [f"{provider} gives at most 20 hits for a query."])


def test_searxng_hits_with_no_date_are_left_out_of_a_date_range_and_that_is_said(web):
    web.listings.append(Listing("https://d.example/", "U", "otter"))
    found = search(web, "searxng", after="2024-03")
    assert titles(found) == "C" and "no date" in found.notes[0]


def test_searxng_engines_that_do_not_answer_are_not_taken_for_no_results(web):
    web.failures = [Answer(json.dumps({"results": [], "unresponsive_engines": [["x", "timeout"]]}))]
    assert "x (timeout)" in search(web, "searxng").error


def test_a_query_cannot_steer_searxng(web):
    search(web, "searxng", query="!!g :fr otter!")
    assert web.searched[0]["q"] == "g fr otter!"


@every_provider
def test_a_busy_provider_is_asked_again(web, provider):
    web.failures = [Answer(status=429, headers={"Retry-After": 0})]
    assert titles(search(web, provider)) == "ABC"


@pytest.mark.parametrize(
    ("provider", "answer", "words"),
    [
        ("perplexity", Answer(status=401), "SAC_WEB_KEY"),
        ("brave", Answer('{"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}', 422), "SAC_WEB_KEY"),
        ("tavily", Answer(status=432), "credit"),
        ("searxng", Answer(status=403), "Add json to search.formats"),
    ],
)
def test_a_refusal_says_what_to_mend(web, provider, answer, words):
    web.failures = [answer]
    with pytest.raises(Unauthorized, match=words):
        search(web, provider)


@pytest.mark.parametrize("answer", [Answer("<html>"), Answer("[]"), Answer(f"Bad {KEY}", 400)])
def test_a_strange_reply_fails_its_search_and_never_shows_the_key(web, answer):
    web.failures = [answer]
    error = search(web, "tavily").error
    assert "tavily answered" in error and KEY not in error


def test_perplexitys_own_client_sends_the_request_that_we_do(web):
    search(web, "perplexity", site="a.example", after="2024-01-01", before="2025-01-01")
    client = Perplexity(api_key=KEY, base_url=web.environment()["SAC_WEB_URL"])
    assert client.search.create(**web.searched[0]).results[0].date == "2024-01-31"
    assert web.searched[0] == web.searched[1]
