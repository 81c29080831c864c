"""Checks an answer's citations against the documents that the run retrieved."""

import re
from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from sac_agent.run import Citation
from sac_sdk.filters import NO_COLLECTION, View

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


class Retrieved:
    """A run's sources, by each name that an answer may give them."""

    def __init__(self, titles: dict[str, str], view: View | None = None) -> None:
        self.titles, split = titles, (view or View(NO_COLLECTION)).split
        self.sources: defaultdict[str, list[str]] = defaultdict(list)
        # A file of records may be cited for those of its records that were retrieved.
        self.files: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for source in titles:
            for name in {source, split(source)[1]}:
                self.sources[name].append(source)
                if "#" in name:
                    self.files[name.partition("#")[0]][source.partition("#")[0]] = None


def check(answer: str, retrieved: Retrieved, seen: str, unread: Container[str] = ()) -> Checked:
    """A citation must be a retrieved document. A URL in passing need only be in `seen`."""
    found: dict[str, str] = {}
    unknown: list[str] = []
    cited_unread: list[str] = []

    def visit(match: re.Match[str]) -> str:
        sources, strange = _resolved(match, retrieved, with_files=True)
        found.update({one: retrieved.titles.get(one, one.rpartition("/")[2]) for one in sources})
        if match["url"] and match["url"].rstrip(PUNCTUATION) in seen:
            return match[0]
        unknown.extend(url.rstrip(PUNCTUATION) for url in strange)
        cited_unread.extend(lacking := [one for one in sources if one in unread])
        return match[0] + MARK * bool(strange or lacking)

    marked = REFERENCE.sub(visit, answer)
    cited = [Citation(url, title) for url, title in found.items()]
    return Checked(marked, cited, unknown, list(dict.fromkeys(cited_unread)))


def sources_in(reference: re.Match[str], retrieved: Retrieved) -> list[str]:
    return _resolved(reference, retrieved, with_files=False)[0]


def _resolved(
    match: re.Match[str], retrieved: Retrieved, *, with_files: bool
) -> tuple[list[str], list[str]]:
    """The sources that a reference names, and the URLs in it that are none."""
    sources: list[str] = []

    def known(reference: str) -> bool:
        bare = reference.rstrip(PUNCTUATION)
        page = bare.partition("#")[0]
        spellings = (reference, bare, page, page.removesuffix("/"), f"{page}/")
        files = list(retrieved.files.get(bare, [])) if with_files else []
        named = next(filter(None, map(retrieved.sources.get, spellings)), files)
        sources.extend(named)
        return bool(named)

    if not (cited := match["cited"]):
        url = match["link"] or match["url"]
        return sources, [] if known(url) else [url]
    if known(cited.strip()):
        return sources, []
    parts = [part for part in re.split(r"[,;]\s+", cited) if not known(part.strip())]
    return sources, [url for part in parts for url in re.findall(URL, part) if not known(url)]
