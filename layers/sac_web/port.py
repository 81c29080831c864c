"""What the agent asks of the web: in this process, or through the web function."""

from typing import Protocol

from msgspec import Struct

from sac_sdk.messages.web import Search, Visit, WebQuery


class PageRequest(Struct):
    url: str
    conditions: dict[str, str] = {}  # headers that ask for the page only if it has changed


class Web(Protocol):
    """A search or a page that fails says so in its result. Only a wrong setting raises."""

    provider: str

    def search(self, queries: list[WebQuery]) -> list[Search]: ...

    def fetch(self, pages: list[PageRequest]) -> list[Visit]:
        """Begins no page after a few seconds, so that the caller can save. It asks again for those
        that are left out. One that has not changed comes back without its document."""
