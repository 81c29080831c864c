"""Fetches addresses as a polite robot: robots.txt, a pause between requests, Retry-After."""

import time
from pathlib import Path

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from sac_ingest import limits
from sac_ingest.web.addresses import resolve, site
from sac_ingest.web.politeness import BUSY, Robots, retry_after, user_agent
from sac_sdk.errors import SacError, TooLarge, Unavailable

DELAY_SECONDS = 0.25
_SILENCE_SECONDS = 30


class Halt(SacError):
    """Nothing more should be asked of this site now."""


class _Busy(Unavailable):
    """Another try may do."""


class Fetcher:
    """Each reply's body is written to `path`, over the one before."""

    def __init__(self, path: Path, delay: float | None) -> None:
        self._http = httpx2.Client(headers={"User-Agent": user_agent()}, timeout=_SILENCE_SECONDS)
        self.path = path
        self._delay = DELAY_SECONDS if delay is None else delay
        self._not_before = 0.0
        self._bytes = 0
        self._rules: dict[str, Robots] = {}

    def close(self) -> None:
        self._http.close()

    def allows(self, url: str) -> bool:
        address = str(resolve(url, "/robots.txt"))
        if address not in self._rules:
            self._rules[address] = Robots(self._robots(address))
            asked = self._rules[address].delay
            if asked > limits.WAIT_SECONDS:
                raise Halt(f"Its robots.txt asks for {asked:g} seconds between pages: too slow.")
            self._delay = max(self._delay, asked)
            self._pause(self._delay)
        return self._rules[address].allows(url)

    def get(self, url: str, headers: dict[str, str]) -> httpx2.Response:
        retrying = Retrying(
            retry=retry_if_exception_type(_Busy),
            stop=stop_after_attempt(limits.ATTEMPTS),
            after=self._back_off,  # and not `wait`: the last pause holds for the next address too
            reraise=True,
        )
        return retrying(self._try, url, headers)

    def _try(self, url: str, headers: dict[str, str]) -> httpx2.Response:
        time.sleep(max(0, self._not_before - time.monotonic()))
        try:
            reply = self._download(url, headers)
        except httpx2.HTTPError as error:
            raise _Busy(f"No answer: {str(error) or type(error).__name__}.") from None
        if reply.status_code not in BUSY:
            self._pause(self._delay)
            return reply
        if (asked := retry_after(reply.headers)) > limits.WAIT_SECONDS:
            raise Halt(f"The site asks to be left for {asked:,.0f} seconds. Try later.")
        self._pause(asked)
        raise _Busy(f"The site answered {reply.status_code} {reply.reason_phrase}.")

    def _back_off(self, state: RetryCallState) -> None:
        self._pause(self._delay * 2**state.attempt_number)

    def _pause(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _download(self, url: str, headers: dict[str, str]) -> httpx2.Response:
        ends = time.monotonic() + limits.PAGE_SECONDS
        with self._http.stream("GET", url, headers=headers) as reply, self.path.open("wb") as body:
            for chunk in reply.iter_bytes():
                self._bytes += body.write(chunk)
                if self._bytes > limits.SITE_BYTES:
                    raise Halt(f"Stopped after {limits.SITE_BYTES:,} bytes. Ingest it in parts.")
                if body.tell() > limits.PAGE_BYTES:
                    raise TooLarge(
                        f"It is larger than {limits.PAGE_BYTES:,} bytes. "
                        "Download it, and ingest the file."
                    )
                if time.monotonic() > ends:
                    raise Unavailable(f"It took more than {limits.PAGE_SECONDS} seconds to come.")
        return reply

    def _robots(self, address: str) -> bytes:
        """As RFC 9309 has it: a missing file allows everything, and an unreachable one nothing."""
        for _ in range(limits.REDIRECTS):
            try:
                reply = self.get(address, {})
            except (Unavailable, TooLarge) as error:
                raise Halt(f"Nothing was fetched, as {address} could not be. {error}") from None
            if reply.is_success:
                return self.path.read_bytes()
            if reply.is_server_error:
                raise Halt(f"Nothing was fetched, as {address} gave {reply.status_code}.")
            moved = reply.has_redirect_location and resolve(address, reply.headers["location"])
            if not moved:
                break
            if site(moved) != site(address):
                raise Halt(f"Its robots.txt has moved to another site. Try {resolve(moved, '/')}.")
            address = moved
        return b""
