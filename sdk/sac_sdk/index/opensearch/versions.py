"""Which kinds and versions of OpenSearch can hold a collection."""

import re

from sac_sdk.errors import Invalid

OLDEST = (2, 10)  # the first with `termFreq`, which ranks a search within a scope
NEEDED = f"Search as Code needs OpenSearch {OLDEST[0]}.{OLDEST[1]} or later."
SERVERLESS = (
    "OpenSearch Serverless is not supported: it cannot refresh an index on request, which every "
    "write here relies on. Use a domain of Amazon OpenSearch Service."
)


class TooOld(Invalid):
    def __init__(
        self, message: str = f"This server has no termFreq to rank with. {NEEDED}"
    ) -> None:
        super().__init__(message)


def is_serverless(host: str) -> bool:
    return bool(re.search(r"\.aoss\.(amazonaws\.com|[a-z0-9-]+\.on\.aws)", host))


def is_too_old(engine: str) -> bool:
    """For AWS's name of an engine, such as OpenSearch_2.19."""
    numbers = tuple(map(int, re.findall(r"\d+", engine)))
    return not engine.startswith("OpenSearch") or numbers < OLDEST
