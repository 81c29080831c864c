"""The web from this process. The web function wraps the same class."""

import asyncio
import threading
import time
from collections.abc import Coroutine, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from sac_sdk.messages.web import Search, Visit, WebQuery
from sac_web.port import PageRequest
from sac_web.settings import WebSettings

if TYPE_CHECKING:
    from sac_web.fetching import Fetcher
    from sac_web.guard import Guard
    from sac_web.searching import Searcher

T = TypeVar("T")
SLICE_SECONDS = 10  # for which one call of `fetch` begins new pages


class _Running(NamedTuple):
    loop: asyncio.AbstractEventLoop
    searcher: "Searcher"
    fetcher: "Fetcher"


class LocalWeb:
    """All requests run on one event loop, so that threads share the limits on each host."""

    def __init__(self, settings: WebSettings, guard: "Guard | None" = None) -> None:
        self.provider, self._settings, self._guard = settings.provider, settings, guard
        self._lock = threading.Lock()
        self._running: _Running | None = None

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self | None:
        return cls(WebSettings.from_environment(environ)) if environ.get("SAC_WEB") else None

    def search(self, queries: list[WebQuery]) -> list[Search]:
        searcher = self._start().searcher
        return self._all([searcher.search(query) for query in queries])

    def fetch(self, pages: list[PageRequest]) -> list[Visit]:
        fetcher, start_by = self._start().fetcher, time.monotonic() + SLICE_SECONDS
        return list(filter(None, self._all([fetcher.visit(page, start_by) for page in pages])))

    def _all(self, work: list[Coroutine[Any, Any, T]]) -> list[T]:
        async def together() -> list[T]:
            return await asyncio.gather(*work)

        return asyncio.run_coroutine_threadsafe(together(), self._start().loop).result()

    def _start(self) -> _Running:
        """On first use, since most commands never reach the web."""
        from sac_web.fetching import Fetcher
        from sac_web.guard import Guard
        from sac_web.searching import Searcher

        with self._lock:
            if self._running is None:
                loop, settings = asyncio.new_event_loop(), self._settings
                threading.Thread(target=loop.run_forever, daemon=True).start()
                fetcher = Fetcher(settings, self._guard or Guard(settings))
                self._running = _Running(loop, Searcher(settings), fetcher)
            return self._running
