"""Checks an answer's citations against the documents that the run retrieved."""

import re
from typing import NamedTuple

from sac_agent.run import Citation

# A cited id or URL in brackets, or a URL anywhere. One level of parentheses may be in a URL.
URL = r"(?:https?|file|s3)://(?:[^\s<>()\[\]\"`|]|\([^\s()]*\))+"
REFERENCE = re.compile(
    rf"\[(?P<cited>[^\[\]\n]{{1,2000}})\](?!\()|(?<=\])\((?P<link>{URL})\)|(?P<url>{URL})"
)
PUNCTUATION = ".,;:!?'*_"


class Checked(NamedTuple):
    answer: str  # with a mark after each reference in `unknown`
    citations: list[Citation]
    unknown: list[str]


def check(answer: str, retrieved: dict[str, str], seen: str) -> Checked:
    """A citation must be a retrieved document. A URL in passing need only be in `seen`."""
    found: dict[str, str] = {}
    unknown: list[str] = []
    # A file of records may be cited for those of its records that were retrieved.
    files = {source.partition("#")[0] for source in retrieved if "#" in source}

    def known(reference: str) -> bool:
        bare = reference.rstrip(PUNCTUATION)
        page = bare.partition("#")[0]
        for source in (reference, bare, page, page.removesuffix("/"), f"{page}/"):
            if source in retrieved:
                found[source] = retrieved[source]
                return True
        if bare in files:
            found[bare] = bare.rpartition("/")[2]
        return bare in files

    def visit(match: re.Match[str]) -> str:
        if cited := match["cited"]:
            if known(cited.strip()):
                return match[0]
            parts = [part for part in re.split(r"[,;]\s+", cited) if not known(part.strip())]
            strange = [url for part in parts for url in re.findall(URL, part) if not known(url)]
        else:
            url = match["link"] or match["url"]
            in_passing = match["link"] is None and url.rstrip(PUNCTUATION) in seen
            strange = [] if known(url) or in_passing else [url]
        unknown.extend(url.rstrip(PUNCTUATION) for url in strange)
        return f"{match[0]} (unverified)" if strange else match[0]

    marked = REFERENCE.sub(visit, answer)
    return Checked(marked, [Citation(url, title) for url, title in found.items()], unknown)
