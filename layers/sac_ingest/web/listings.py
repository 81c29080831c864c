"""What leads to other pages: sitemaps, feeds, and a page's own links."""

import html as escaping
import io
import re
import time
from typing import Any

import feedparser
from lxml import etree
from msgspec import Struct

from sac_ingest.file import File, parsing
from sac_ingest.formats import html
from sac_ingest.web.addresses import resolve
from sac_sdk.errors import Invalid

# The first element, past any declaration, style sheet, comment or doctype.
_ROOT = re.compile(rb"<(?![?!])(?:\w+:)?(\w+)")
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_KINDS = {
    **dict.fromkeys([b"urlset", b"sitemapindex"], "sitemap"),
    **dict.fromkeys([b"rss", b"feed", b"RDF"], "feed"),
}


class Link(Struct, array_like=True, omit_defaults=True):
    url: str
    title: str | None = None
    published: str | None = None


class Entry(Struct):
    id: str
    link: Link  # its URL is empty if it has none
    html: str


def kind_of(start: bytes) -> str | None:
    """By content, since servers give sitemaps and feeds all manner of types."""
    start = _COMMENT.sub(b"", start.removeprefix(b"\xef\xbb\xbf")).lstrip()
    root = _ROOT.search(start) if start.startswith(b"<") else None
    return _KINDS.get(root[1]) if root else None


def sitemap(file: File) -> list[Link]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    with parsing("a sitemap"):
        root = etree.fromstring(_without_entities(file), parser)
    places = (place.text for place in root.iterfind("*/{*}loc") if place.text)
    return [Link(url) for place in places if (url := resolve(file.url, place))]


def feed(file: File) -> list[Entry]:
    with parsing("a feed"):
        # Given as a stream, since feedparser would take bare bytes for a file's name.
        parsed = feedparser.parse(
            io.BytesIO(_without_entities(file)), response_headers={"content-location": file.url}
        )
    return [_entry(entry, file.url) for entry in parsed.entries]


def page_links(file: File) -> list[Link]:
    """Navigation included, less what the page asks robots to leave alone."""
    with parsing("HTML"):
        soup = html.parse(file)
    robots = soup.find("meta", attrs={"name": re.compile("(?i)^robots$")})
    if robots and re.search(r"(?i)nofollow|^none$", str(robots.get("content"))):
        return []
    base = soup.find("base", href=True)
    base_url = (resolve(file.url, str(base["href"])) if base else None) or file.url
    references = dict.fromkeys(
        str(link["href"]).partition("#")[0]
        for link in soup.find_all(["a", "area"], href=True)
        if "nofollow" not in link.get_attribute_list("rel")
    )
    return [Link(url) for each in references if (url := resolve(base_url, each))]


def _without_entities(file: File) -> bytes:
    data = file.path.read_bytes().lstrip()
    root = _ROOT.search(data)
    if b"<!ENTITY" in data[: root.start() if root else None]:
        raise Invalid("It declares XML entities, which can be made to expand without end.")
    return data


def _entry(entry: Any, base: str) -> Entry:
    moment = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    body = (entry.get("content") or [entry.get("summary_detail", {})])[0]
    text, title = body.get("value", ""), entry.get("title", "")
    url = entry.get("link") and resolve(base, entry["link"])
    return Entry(
        id=entry.get("id") or entry.get("link") or title or text,
        link=Link(url or "", escaping.unescape(title), moment and time.strftime("%F", moment)),
        html=f"<h1>{escaping.escape(escaping.unescape(title))}</h1>"
        + (escaping.escape(text) if body.get("type") == "text/plain" else text),
    )
