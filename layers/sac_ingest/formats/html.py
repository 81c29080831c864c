"""Web pages, without their navigation."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector

from sac_ingest import dates
from sac_ingest.file import File, parsing
from sac_ingest.formats import markup
from sac_ingest.items import Item

warnings.filterwarnings("ignore", category=UnusualUsageWarning)

_UNSEEN = {"head", "script", "style", "template", "noscript", "svg", "iframe", "select", "nav"}
_NAVIGATION_ROLES = {"navigation", "search", "menu", "menubar"}
_BOXES = ["div", "section", "aside", "ul", "ol", "li", "dl", "p", "form", "table", "address"]
_NAMED = re.compile(
    r"(?<![a-z])(nav(bar|igation|header|footer)?|menu|sidebar|breadcrumbs?|footer|skip)(?![a-z])"
)
_DATE_NAMES = (
    *("article:published_time", "datepublished", "citation_publication_date", "citation_date"),
    *("dcterms.issued", "dc.date.issued", "dcterms.date", "dc.date", "pubdate", "date"),
)


def read(file: File) -> Iterator[Item]:
    with parsing("HTML"):
        soup = parse(file)
        title = soup.head.find("title") if soup.head else None
        written = list(_stated_dates(soup))
        margins: list[Tag] = []
        _strip(soup, _main(soup), margins)
        written += [time["datetime"] for time in soup.find_all("time", datetime=True, limit=1)]
        heading = soup.find("h1")
        # They go last, so that the first heading, table or label is the content's own.
        soup.extend(margins)
        text = markup.to_markdown(soup)
    days = (dates.day(value, file.options.date_order) for value in written)
    titles = (tag.get_text().strip() for tag in (title, heading) if tag)
    yield file.document(text, next(filter(None, titles), None), next(filter(None, days), None))


def parse(file: File) -> BeautifulSoup:
    declared = EncodingDetector.find_declared_encoding(file.path.read_bytes(), is_html=True)
    return markup.parse(file.text(declared))


def _stated_dates(soup: BeautifulSoup) -> Iterator[object]:
    tags = soup.find_all(["meta", "time", "script"])
    stated = {
        str(tag.get(key, "")).lower(): tag.get("content") or tag.get("datetime")
        for tag in reversed(tags)
        for key in ("name", "property", "itemprop")
    }
    yield from (stated.get(name) for name in _DATE_NAMES)
    for tag in tags:
        if tag.get("type") == "application/ld+json":
            yield from re.findall(r'"datePublished"\s*:\s*"([^"]+)"', tag.string or "")


def _main(soup: BeautifulSoup) -> set[int]:
    """The page's main element and those around it, which are never navigation."""
    main = soup.find("main") or soup.find(role="main")
    return {id(tag) for tag in (main, *main.parents)} if main else set()


def _strip(parent: Tag, main: set[int], margins: list[Tag], inside: bool = False) -> None:
    """Takes out navigation. What stands around the content, and is not links, goes to `margins`."""
    for tag in [child for child in parent.contents if isinstance(child, Tag)]:
        if id(tag) in main or not _is_furniture(tag, inside, bool(main)):
            content = tag.name in ("main", "article", "section") or tag.get("role") == "main"
            _strip(tag, main, margins, inside or content)
            continue
        for table in tag.find_all("table"):
            if tag in table.parents and markup.holds_data(table) and not _is_links(table):
                tag.insert_before(table)
                _strip(table, main, margins, inside=True)
        heading = tag.find("h1") if tag.name == "header" else None
        if heading:
            tag.insert_before(heading)
        if tag.name == "svg":
            label = tag.title.get_text() if tag.title else str(tag.get("aria-label", ""))
            tag.insert_before(Tag(name="img", attrs={"alt": label}))
        if tag.name == "select" and (chosen := tag.find("option", selected=True)):
            tag.insert_before(chosen.get_text())
        if _is_never_content(tag) or not _without_links(tag):
            tag.extract()
        elif not heading:
            margins.append(tag.extract())


def _is_never_content(tag: Tag) -> bool:
    return tag.name in _UNSEEN or tag.get("role") in _NAVIGATION_ROLES


def _without_links(margin: Tag) -> bool:
    """Leaves of it what is not navigation, and says whether any words are left."""
    for tag in [child for child in margin.contents if isinstance(child, Tag)]:
        if _is_never_content(tag) or tag.name == "button":
            tag.extract()
        elif tag.name in _BOXES and tag.find(_BOXES):
            if not _without_links(tag):
                tag.extract()
        elif tag.name in _BOXES and _is_links(tag):
            tag.extract()
    unlinked = (text for text in margin.strings if text.strip() and not text.find_parent("a"))
    # A heading with nothing left under it was the menu's.
    if margin.name == "a" or all(text.find_parent(markup.HEADINGS) for text in unlinked):
        return False
    if margin.find(_BOXES):
        for link in margin.find_all("a", recursive=False):
            link.extract()
        return True
    return not _is_links(margin)


def _is_furniture(tag: Tag, inside: bool, has_main: bool) -> bool:
    if _is_never_content(tag) or tag.get("role") in ("banner", "contentinfo"):
        return True
    if tag.name in ("header", "footer") and not inside:
        return True
    if tag.name == "a":
        return str(tag.get("href")).startswith("#") and tag.get_text().strip() in ("¶", "#", "§")
    if tag.name not in ("div", "ul", "ol", "aside"):
        return False
    names = " ".join([*tag.get_attribute_list("class"), str(tag.get("id", ""))]).lower()
    if tag.name != "aside" and not _NAMED.search(names):
        return False
    # A name is only a hint: "has-sidebar" may wrap the whole article.
    return (has_main and not inside) or (_is_links(tag) and not tag.find("h1"))


def _is_links(tag: Tag) -> bool:
    linked = sum(len(link.get_text(strip=True)) for link in tag.find_all("a", href=True))
    return linked > 0.6 * len(tag.get_text(strip=True))
