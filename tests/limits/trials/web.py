import base64
import random
import time

from sac import SacError
from sac_agent.run import Budget
from sac_agent.runs.budget import Ceilings
from sac_sdk.filters import Filters
from sac_sdk.messages.web import WebQuery, unpacked
from sac_web.local import LocalWeb
from sac_web.port import PageRequest
from tests.fixtures.web import Answer, LoopbackWeb
from tests.limits.trial import cuts, refuses

PAGE = "http://wren.example/"


def served(world):
    web = world.stack.enter_context(LoopbackWeb())
    world.environment |= web.environment()
    return web


def run(world, code):
    world.run(code, web=True)


def fetched(world, web, answer):
    web.pages[PAGE] = answer
    [visit] = LocalWeb.from_environment(web.environment()).fetch([PageRequest(PAGE)])
    if visit.error:
        raise SacError(visit.error)
    return unpacked(visit.document)


def searched(web, queries=1):
    asked = [WebQuery("wren", 1, Filters())] * queries
    search, *_ = LocalWeb.from_environment(web.environment()).search(asked)
    if search.error:
        raise SacError(search.error)
    return search.hits


@refuses("sac_agent.DEFAULT_SEARCHES", quick=3)
def default_searches(world, n):
    served(world)
    run(world, f"web_search([str(n) for n in range({n})])")


@refuses("sac_agent.DEFAULT_FETCHES", quick=3)
def default_fetches(world, n):
    served(world)
    run(world, f"web_fetch([{PAGE!r} + str(n) for n in range({n})])")


@cuts("sac_agent.CEILING_SEARCHES", far=2**62)
def most_searches(world, n):
    return Ceilings().grant(Budget(max_searches=n)).max_searches


@cuts("sac_agent.CEILING_FETCHES", far=2**62)
def most_fetches(world, n):
    return Ceilings().grant(Budget(max_fetches=n)).max_fetches


@refuses("sac_agent.WEB_KEPT_BYTES", lowered=1_000_000, slack=0.3, says="MB of the web")
def kept(world, n):
    text = base64.b64encode(random.Random(0).randbytes(n))
    served(world).pages[PAGE] = Answer(text, type="text/plain")
    run(world, f"web_fetch({PAGE!r})\nweb_fetch({PAGE!r} + 'next')")


@refuses("sac_sdk.WEB_QUERY_CHARACTERS", far=10**7)
def query_length(world, n):
    served(world)
    run(world, f"web_search('x' * {n})")


@refuses("sac_sdk.WEB_SITES", far=10_000)
def sites(world, n):
    served(world)
    run(world, f"web_search('x', site=[f's{{n}}.example' for n in range({n})])")


@refuses("sac_sdk.WEB_URLS", quick=5, far=10**6)
def urls(world, n):
    served(world)
    run(world, f"web_fetch([{PAGE!r}] * {n})")


@refuses("sac_sdk.WEB_URL_CHARACTERS", far=10**7)
def url_length(world, n):
    served(world)
    run(world, f"web_fetch({PAGE!r}.ljust({n}, 'x'))")


@cuts("sac_web.SEARCHES_AT_ONCE", quick=2)
def searches_at_once(world, n):
    web, under_way, seen = served(world), [], []

    def rank(wanted):
        under_way.append(wanted)
        time.sleep(0.3)
        seen.append(len(under_way))
        under_way.pop()
        return []

    web.rank = rank
    searched(web, n)
    return max(seen)


@refuses("sac_web.SEARCH_SECONDS", quick=1, lowered=5, slack=0.9, says="429")
def search_time(world, n):
    web = served(world)
    web.failures = [Answer(status=429, headers={"Retry-After": int(n) + (n > world.limit)})]
    searched(web)


@cuts("sac_web.SNIPPET_CHARACTERS", slack=0.001, far=10**6)
def snippet(world, n):
    web = served(world)
    web.publish(PAGE, "", snippet="wren ".ljust(n, "x"))
    return len(searched(web)[0]["snippet"])


def most_at_once(world, urls):
    web, seen = served(world), []

    def page(url):
        time.sleep(0.3)
        seen.append(web.open.total())
        return Answer(status=404)

    web.page = page
    LocalWeb.from_environment(web.environment()).fetch([PageRequest(url) for url in urls])
    return max(seen)


@cuts("sac_web.PAGES_AT_ONCE", quick=3)
def pages_at_once(world, n):
    return most_at_once(world, [f"http://site{each}.example/" for each in range(n)])


@cuts("sac_web.HOST_PAGES_AT_ONCE")
def host_pages_at_once(world, n):
    return most_at_once(world, [f"{PAGE}{each}" for each in range(n)])


@refuses("sac_web.PAGE_BYTES", quick=10_000)
def page_size(world, n):
    fetched(world, served(world), Answer("x" * n, type="text/plain"))


@refuses("sac_web.PAGE_SECONDS", quick=0.5, lowered=3, slack=0.5)
def page_time(world, n):
    fetched(world, served(world), Answer("Slow.", delay=n))


@refuses("sac_web.VISIT_SECONDS", quick=0.5, lowered=3, slack=0.5)
def visit_time(world, n):
    fetched(world, served(world), Answer("Slow.", delay=n))


@refuses("sac_web.READING_SECONDS", quick=0.01, lowered=0.01, says="Reading it took over")
def reading_time(world, n):
    if n > world.limit:  # no file can be made to take a given time, and none is read this fast
        fetched(world, served(world), Answer(b"%PDF-1.4", type="application/pdf"))


@cuts("sac_web.PAGE_LINKS", quick=20, far=100_000)
def links(world, n):
    body = "<p>Links.</p>" + "".join(f'<a href="/{each}">x</a>' for each in range(n))
    return len(fetched(world, served(world), Answer(body))["links"])


@refuses("sac_web.WAIT_SECONDS", quick=0.2, lowered=3, slack=0.5, says="asks for")
def waiting(world, n):
    web = served(world)
    web.pages[f"{PAGE}robots.txt"] = Answer(f"User-agent: *\nCrawl-delay: {n}")
    fetched(world, web, Answer("Hello."))
