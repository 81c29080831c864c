"""What any robot of ours owes a site: its name, robots.txt and Retry-After."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import PackageNotFoundError, version

import httpx2
from protego import Protego

ROBOT = "SearchAsCode"
BUSY = (429, 500, 502, 503, 504)
# RFC 9309 asks that at least this much of robots.txt be read.
_ROBOTS_BYTES = 512 * 1024


def user_agent() -> str:
    try:
        return f"{ROBOT}/{version('serverless-search-as-code')}"
    except PackageNotFoundError:  # a Lambda function holds our source, and not our package
        return ROBOT


class Robots:
    """A site's robots.txt. `delay` is the seconds that it asks for between requests."""

    def __init__(self, content: bytes) -> None:
        self._rules = Protego.parse(content[:_ROBOTS_BYTES].decode("utf-8-sig", "replace"))
        rate = self._rules.request_rate(ROBOT)
        spacing = rate.seconds / rate.requests if rate and rate.requests else 0
        self.delay: float = max(self._rules.crawl_delay(ROBOT) or 0, spacing)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, ROBOT)


def retry_after(headers: httpx2.Headers) -> float:
    value = headers.get("retry-after", "")
    if value.strip().isdecimal():
        return float(value)
    try:
        moment = parsedate_to_datetime(value)
    except ValueError:
        return 0
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
