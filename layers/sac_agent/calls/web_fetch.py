"""`web_fetch`: each page that the run has not had yet is fetched, and kept."""

from collections import defaultdict

from sac_agent.calls import Arguments, Served
from sac_agent.context import Context
from sac_agent.runs.state import Waiting
from sac_agent.web import Browser
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid, TooLarge, Unauthorized
from sac_sdk.limits import READ_CHARACTERS
from sac_sdk.messages.web import Visit, unpacked
from sac_sdk.shortfall import Shortfall
from sac_sdk.text import clip, lines

NAMED, NOTES = 3, 5


def serve(context: Context, waiting: Waiting, arguments: Arguments) -> Served:
    try:
        visits = Browser(context, waiting).fetch(arguments["urls"], arguments["composed"])
        documents = _documents(visits)
    except (Invalid, TooLarge, Unauthorized) as error:
        return Served(error=f"web_fetch(): {error}")
    # A page that does not exist has nothing that the result could lack.
    gone = [visit for visit in visits if visit.result == "gone"]
    failed = [visit for visit in visits if visit.result in ("failed", "refused")]
    message = f"web_fetch: {len(failed):,} of {len(visits):,} pages not read: {_named(failed)}"
    unread = Shortfall("unread", message, [visit.url for visit in failed], len(failed))
    return Served(
        documents,
        shortfalls=[unread] if failed else [],
        succeeded=[visit.url for visit in visits if visit.document or visit.result == "gone"],
        output=lines(
            f"web_fetch: {len(gone):,} gone, and left out: {_named(gone)}" if gone else "",
            *_notes(visits),
        ),
        retrieved={one[name]: one["title"] for one in documents for name in ("id", "url")},
        read=[one["url"] for one in documents],
    )


def _documents(visits: list[Visit]) -> list[Record]:
    documents, characters = [], 0
    for visit in visits:
        if visit.document:
            documents.append(document := unpacked(visit.document) | {"fetched": visit.time})
            if (characters := characters + len(document["text"])) > READ_CHARACTERS:
                raise TooLarge(f"over {READ_CHARACTERS:,} characters. Ask for fewer pages at once.")
    return documents


def _notes(visits: list[Visit]) -> list[str]:
    """Each once, with the first page that has it."""
    pages = defaultdict(list)
    for visit in visits:
        for note in visit.notes:
            pages[note].append(visit.url)
    told = [
        f"web_fetch: {clip(first, 200)}{f' and {len(rest):,} more' * bool(rest)}: {clip(note, 300)}"
        for note, (first, *rest) in pages.items()
    ]
    more = [f"web_fetch: and {len(told) - NOTES:,} more notes."] if told[NOTES:] else []
    return told[:NOTES] + more


def _named(visits: list[Visit]) -> str:
    named = [f"{clip(visit.url, 200)} ({(visit.error or '').rstrip('.')})" for visit in visits]
    return ", ".join(named[:NAMED]) + (", …" if named[NAMED:] else ".")
