"""Fetches one page as a polite robot, among many that are fetched at once."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import httpx2

from sac_ingest.limits import ATTEMPTS, REDIRECTS
from sac_ingest.web.addresses import resolve
from sac_ingest.web.politeness import BUSY, Robots, retry_after, user_agent
from sac_ingest.web.replies import conditions_of
from sac_sdk.errors import Forbidden, Invalid, SacError, TooLarge, Unavailable
from sac_sdk.filters import site_of
from sac_sdk.messages.web import Visit, is_on, now, packed
from sac_sdk.text import clip
from sac_web import limits
from sac_web.guard import Guard, GuardedTransport
from sac_web.port import PageRequest
from sac_web.reading import Body, Reader
from sac_web.settings import WebSettings

ROBOTS_SECONDS = 3_600  # for which a site's robots.txt is remembered
NO_ROBOTS_SECONDS = 10  # and that it could not be had
FIRST_PAUSE = 0.25
HOSTS_REMEMBERED = 10_000


class Later(Exception):
    """The page's turn did not come in time. Nothing was asked for it."""


class Reply(NamedTuple):
    response: httpx2.Response
    content: bytes


@dataclass
class Host:
    """Shared by all the runs of this process."""

    slots: asyncio.Semaphore
    delay: float = 0  # between the starts of two requests
    not_before: float = 0
    robots: dict[str, tuple[float, Robots | SacError]] = field(default_factory=dict)  # by address
    reading_robots: asyncio.Lock = field(default_factory=asyncio.Lock)


class Fetcher:
    def __init__(self, settings: WebSettings, guard: Guard) -> None:
        self._domains, self._transport = settings.domains, GuardedTransport(guard)
        self._headers = {"User-Agent": user_agent(), "Accept": "*/*", "Accept-Encoding": "gzip"}
        self._slots = asyncio.Semaphore(limits.PAGES_AT_ONCE)
        self._hosts: dict[str, Host] = {}
        self._reader = Reader()

    async def visit(self, page: PageRequest, start_by: float) -> Visit | None:
        """None if it could not begin by that time."""
        visit = Visit(url=page.url, time="", result="failed")
        try:
            async with asyncio.timeout(limits.VISIT_SECONDS):
                await self._follow(visit, page.conditions, start_by)
        except Later:
            return None
        except SacError as error:
            visit.result = "refused" if isinstance(error, Forbidden) else "failed"
            visit.error = str(error)
        except TimeoutError:
            visit.error = f"It took over {limits.VISIT_SECONDS} seconds in all."
        except Exception as error:  # What a stranger sends must not cost the other pages.
            visit.error = f"It could not be fetched ({type(error).__name__})."
        visit.time = now()
        return visit

    async def _follow(self, visit: Visit, conditions: dict[str, str], start_by: float) -> None:
        url = self._checked(visit.url)
        while True:
            await self._obey_robots(url, start_by)
            response, content = await self._get(url, conditions, start_by)
            if not response.has_redirect_location:
                break
            if len(visit.redirects) == REDIRECTS:
                raise Invalid("It redirects without end.")
            url, start_by = self._checked(url, response.headers["location"]), math.inf
            visit.redirects.append(url)
        status = f"The site answered {response.status_code} {response.reason_phrase}."
        if response.status_code == 304 and conditions:
            visit.result, visit.conditions = "unchanged", conditions
        elif response.status_code in (404, 410):
            visit.result, visit.error = "gone", status
        elif response.status_code not in (200, 203):
            visit.error = status
        else:
            kind = response.headers.get("content-type", "")
            page = await self._reader.read(Body(url, kind, response.charset_encoding, content))
            address = visit.final_url
            names = {"id": visit.url, "url": address, "site": site_of(address)}
            visit.result, visit.document = "fetched", packed(names | page.document)
            visit.notes, visit.conditions = page.notes, conditions_of(response.headers)

    def _checked(self, base: str, reference: str = "") -> str:
        url = resolve(base, reference)
        if url is None:
            what = "It leads to an address that is" if reference else "It is"
            raise Forbidden(f"{what} not a plain http or https URL.")
        if self._domains and not is_on(site_of(url), self._domains):
            raise Forbidden(f"{site_of(url)} is outside the domains that the operator allows.")
        return url

    async def _obey_robots(self, url: str, start_by: float) -> None:
        host, address = self._host(url), str(resolve(url, "/robots.txt"))
        async with host.reading_robots:
            if host.robots.get(address, (0, None))[0] <= time.monotonic():
                host.robots[address] = await self._robots(address, start_by)
                if isinstance(found := host.robots[address][1], Robots):
                    host.delay = found.delay if found.delay <= limits.WAIT_SECONDS else 0
        robots = host.robots[address][1]
        if isinstance(robots, SacError):
            raise type(robots)(str(robots))
        if not robots.allows(url):
            raise Forbidden("The site's robots.txt does not allow it.")
        if robots.delay > limits.WAIT_SECONDS:
            raise Forbidden(f"Its robots.txt asks for {robots.delay:g} seconds between pages.")

    async def _robots(self, address: str, start_by: float) -> tuple[float, Robots | SacError]:
        """As RFC 9309 has it: a missing file allows everything, and an unreachable one nothing."""
        try:
            for _ in range(REDIRECTS):
                response, content = await self._get(address, {}, start_by)
                if not response.has_redirect_location:
                    break
                address, start_by = self._checked(address, response.headers["location"]), math.inf
            if response.is_server_error:
                raise Unavailable(f"The site answered {response.status_code}.")
        except SacError as error:
            failure = Unavailable(f"Its robots.txt could not be read. {error}")
            known = error if isinstance(error, Forbidden) else failure
            return time.monotonic() + NO_ROBOTS_SECONDS, known
        return time.monotonic() + ROBOTS_SECONDS, Robots(content if response.is_success else b"")

    async def _get(self, url: str, headers: dict[str, str], start_by: float) -> Reply:
        host = self._host(url)
        for attempt in range(ATTEMPTS):
            try:
                async with self._turn(host, math.inf if attempt else start_by):
                    reply = await self._download(url, headers)
            except TimeoutError:
                raise Unavailable(f"It took over {limits.PAGE_SECONDS} seconds to come.") from None
            except (httpx2.HTTPError, OSError) as error:
                reason = f"No answer: {clip(str(error), 200) or type(error).__name__}."
            else:
                response = reply.response
                if response.status_code not in BUSY:
                    return reply
                reason = f"The site answered {response.status_code} {response.reason_phrase}."
                asked = min(retry_after(response.headers), ROBOTS_SECONDS)
                host.not_before = max(host.not_before, time.monotonic() + asked)
            if attempt + 1 < ATTEMPTS:
                await asyncio.sleep(FIRST_PAUSE * 2**attempt)
        raise Unavailable(reason)

    @asynccontextmanager
    async def _turn(self, host: Host, start_by: float) -> AsyncIterator[None]:
        """A page that waits for its host holds none of the slots that other hosts could use."""
        async with host.slots:
            while (wait := host.not_before - time.monotonic()) > 0:
                if wait > limits.WAIT_SECONDS:
                    raise Unavailable(f"The site asks to be left for {wait:,.0f} seconds.")
                if time.monotonic() > start_by:
                    raise Later
                await asyncio.sleep(min(wait, 1))
            if time.monotonic() > start_by:
                raise Later
            host.not_before = time.monotonic() + host.delay
            async with self._slots:
                if time.monotonic() > start_by:
                    raise Later
                host.not_before = max(host.not_before, time.monotonic() + host.delay)
                yield

    async def _download(self, url: str, headers: dict[str, str]) -> Reply:
        request, content = httpx2.Request("GET", url, headers=self._headers | headers), bytearray()
        async with (
            asyncio.timeout(limits.PAGE_SECONDS),
            aclosing(await self._transport.handle_async_request(request)) as response,
        ):
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > limits.PAGE_BYTES:
                    raise TooLarge(f"It is larger than {limits.PAGE_BYTES:,} bytes.")
        return Reply(response, bytes(content))

    def _host(self, url: str) -> Host:
        name = httpx2.URL(url).netloc.decode()
        host = self._hosts.pop(name, None) or Host(asyncio.Semaphore(limits.HOST_PAGES_AT_ONCE))
        self._hosts[name] = host  # last, as the most recently used
        if len(self._hosts) > HOSTS_REMEMBERED:
            del self._hosts[next(iter(self._hosts))]
        return host
