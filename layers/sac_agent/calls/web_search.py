"""`web_search`: each search that the run has not made yet goes to the provider."""

import msgspec

from sac_agent.calls import Arguments, Served
from sac_agent.context import Context
from sac_agent.runs.state import Waiting
from sac_agent.web import Browser
from sac_sdk.errors import Invalid, TooLarge, Unauthorized
from sac_sdk.messages.web import WebQuery
from sac_sdk.shortfall import Shortfall
from sac_sdk.text import lines


def serve(context: Context, waiting: Waiting, arguments: Arguments) -> Served:
    queries = msgspec.convert(arguments["queries"], list[WebQuery])
    try:
        searches = Browser(context, waiting).search(queries)
    except (Invalid, TooLarge, Unauthorized) as error:
        return Served(error=f"web_search(): {error}")
    failed = [search for search in searches if search.error]
    counts = f"{len(failed):,} of {len(searches):,} queries"
    shortfalls = [
        Shortfall(
            "unread",
            f"web_search failed on {counts}, first on {first.query.text!r}: {first.error}",
            [_subject(search.query) for search in failed],
            len(failed),
        )
        for first in failed[:1]
    ]
    notes = dict.fromkeys(f"web_search: {note}" for search in searches for note in search.notes)
    return Served(
        searches[0].hits if arguments["is_one"] else [search.hits for search in searches],
        shortfalls=shortfalls,
        succeeded=[_subject(search.query) for search in searches if not search.error],
        output=lines(*notes),
        retrieved={hit["url"]: hit["title"] for search in searches for hit in search.hits},
    )


def _subject(query: WebQuery) -> str:
    filters = msgspec.to_builtins(query.filters)
    return f"{query.text} {filters}" if filters else query.text
