"""Checks an answer's citations against the documents that the run retrieved."""

import re
from collections.abc import Container
from typing import NamedTuple

from sac_agent.run import Citation

# A cited id or URL in brackets, or a URL anywhere. One level of parentheses may be in a URL.
URL = r"(?:https?|file|s3)://(?:[^\s<>()\[\]\"`|]|\([^\s()]*\))+"
REFERENCE = re.compile(
    rf"\[(?P<cited>[^\[\]\n]{{1,2000}})\](?!\()|(?<=\])\((?P<link>{URL})\)|(?P<url>{URL})"
)
PUNCTUATION = ".,;:!?'*_"
MARK = " (unverified)"


class Checked(NamedTuple):
    answer: str  # with a mark after each reference in `unknown` or `unread`
    citations: list[Citation]
    unknown: list[str]
    unread: list[str]


def check(
    answer: str, retrieved: dict[str, str], seen: str, unread: Container[str] = ()
) -> Checked:
    """A citation must be a retrieved document. A URL in passing need only be in `seen`."""
    found: dict[str, str] = {}
    unknown: list[str] = []
    cited_unread: list[str] = []
    # A file of records may be cited for those of its records that were retrieved.
    files = {source.partition("#")[0] for source in retrieved if "#" in source}

    def visit(match: re.Match[str]) -> str:
        sources, strange = _resolved(match, retrieved, files)
        found.update({one: retrieved.get(one, one.rpartition("/")[2]) for one in sources})
        if match["url"] and match["url"].rstrip(PUNCTUATION) in seen:
            return match[0]
        unknown.extend(url.rstrip(PUNCTUATION) for url in strange)
        cited_unread.extend(lacking := [one for one in sources if one in unread])
        return match[0] + MARK * bool(strange or lacking)

    marked = REFERENCE.sub(visit, answer)
    cited = [Citation(url, title) for url, title in found.items()]
    return Checked(marked, cited, unknown, list(dict.fromkeys(cited_unread)))


def sources_in(reference: re.Match[str], retrieved: dict[str, str]) -> list[str]:
    return _resolved(reference, retrieved, ())[0]


def _resolved(
    match: re.Match[str], retrieved: dict[str, str], files: Container[str]
) -> tuple[list[str], list[str]]:
    """The sources that a reference names, and the URLs in it that are none."""
    sources: list[str] = []

    def known(reference: str) -> bool:
        bare = reference.rstrip(PUNCTUATION)
        page = bare.partition("#")[0]
        spellings = (reference, bare, page, page.removesuffix("/"), f"{page}/")
        source = next((one for one in spellings if one in retrieved), bare * (bare in files))
        sources.extend(filter(None, [source]))
        return bool(source)

    if not (cited := match["cited"]):
        url = match["link"] or match["url"]
        return sources, [] if known(url) else [url]
    if known(cited.strip()):
        return sources, []
    parts = [part for part in re.split(r"[,;]\s+", cited) if not known(part.strip())]
    return sources, [url for part in parts for url in re.findall(URL, part) if not known(url)]
