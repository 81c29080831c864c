"""A program that fetches 200 pages from 20 hosts, beside a bare client under the same limits."""

import asyncio
import tempfile
from collections import defaultdict
from itertools import count, islice

import httpx2

from benchmarks.measure import compare, documents
from benchmarks.web.advisories import MARKDOWN
from sac import Client
from sac_web import limits
from tests.fixtures.web import Answer, LoopbackWeb

PAGES, HOSTS, SECONDS = 200, 20, 0.2


async def bare(pages: list[tuple[str, int]], port: int) -> None:
    """It reads no robots.txt, parses nothing and keeps nothing."""
    slots = asyncio.Semaphore(limits.PAGES_AT_ONCE)
    hosts = defaultdict(lambda: asyncio.Semaphore(limits.HOST_PAGES_AT_ONCE))
    async with httpx2.AsyncClient(trust_env=False) as client:

        async def get(host: str, n: int) -> None:
            async with hosts[host], slots:
                reply = await client.get(f"http://127.0.0.1:{port}/{n}", headers={"Host": host})
            reply.raise_for_status()

        await asyncio.gather(*(get(*page) for page in pages))


def main() -> None:
    bodies = [MARKDOWN.render(each.text) for each in islice(documents("advisories"), PAGES)]
    rounds = count()

    def on_new_hosts() -> list[tuple[str, int]]:
        """So that each round reads every robots.txt and makes every connection anew."""
        number = next(rounds)
        return [(f"host{n % HOSTS}.round{number}.example", n) for n in range(PAGES)]

    def page(url: str) -> Answer:
        name = url.rpartition("/")[2]
        return Answer(bodies[int(name)] if name.isdecimal() else "", delay=SECONDS)

    with tempfile.TemporaryDirectory() as home, LoopbackWeb() as web:
        web.page, client = page, Client(home=home, environ=web.environment())

        def program() -> None:
            urls = [f"http://{host}/{n}" for host, n in on_new_hosts()]
            run = client.run(code="len(web_fetch(params['urls']))", params={"urls": urls}, web=True)
            assert run.steps[0].output.strip() == str(PAGES), run.error

        compare(
            f"web_fetch, {PAGES} pages of {SECONDS * 1e3:.0f} ms on {HOSTS} hosts",
            program,
            lambda: asyncio.run(bare(on_new_hosts(), web.sites.server_port)),
            baseline_name="a bare concurrent client",
            at_most=1.5,
            rounds=5,
        )
