"""Detects drift: a source that a program can no longer parse, unlike one with nothing new."""

import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sac_agent.programs.baselines import Layout, Source
from sac_agent.programs.limits import UNREAD_DOCUMENTS
from sac_agent.programs.sources.known_layouts import KnownLayouts
from sac_agent.programs.sources.survey import Survey, folder_of, source_of
from sac_sdk.documents import CITE_AS
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.text import clip

EXCERPT = 600
# One page that stops giving rows may have been corrected. This many in one folder are drift.
STOPPED_PAGES = 2
NEIGHBOURS = 50
PREFIXES = 100
ENDS_AT_A_DATE = re.compile(r'\bbefore\s*=|"(before|until)"')


class Tally(Struct):
    read: int
    gave_rows: int


class Example(Struct):
    source: str
    title: str = ""
    text: str = ""  # its start; empty if the document is gone


class Drift(Struct, kw_only=True):
    source: str
    reason: Literal["stopped", "layout"]
    message: str
    documents: int
    before: Tally
    now: Tally
    example: Example


def drifted(survey: Survey, since: float, code: str, *, whole: bool) -> dict[str, list[str]]:
    """The drifted documents of each source.

    Only layouts can tell, unless the run is `whole` and has the baseline's parameters.
    """
    found = {source: _in_new_layouts(survey, source) for source in survey.by_source}
    if whole:
        for source in found:
            found[source] = list(dict.fromkeys([*found[source], *_stopped(survey, source)]))
        # An attached index does not know when its documents came.
        with suppress(Invalid, TooLarge):
            for name in _missed_by_search(survey, since, dated=not ENDS_AT_A_DATE.search(code)):
                found.setdefault(source_of(name, survey.view), []).append(name)
    return {source: names for source, names in found.items() if names}


def describe(survey: Survey, source: str, names: list[str], *, whole: bool) -> Drift:
    old, new = survey.sources.get(source, Source()), survey.source(source)
    stopped = whole and old.gave_rows > 0 and not new.gave_rows
    found = survey.query("fetch", docs=names[:1])
    example = Example(names[0])
    if found:
        example = Example(names[0], found[0]["title"], clip(found[0]["text"], EXCERPT))
    count = len(names) + sum(survey.standing_for[name] for name in names)
    noun = "document" if count == 1 else "documents"
    if stopped:
        what = f"gave rows from {old.gave_rows:,} of the {old.read:,} documents read, " + (
            f"and now from none of {new.read:,}" if new.read else "and now none is found"
        )
    elif survey.lost.issuperset(names):
        what = f"has {count:,} changed {noun} that gave rows before, and now none"
    else:
        what = f"has {count:,} new or changed {noun} in an unfamiliar layout, with no rows"
    return Drift(
        source=source,
        reason="stopped" if stopped else "layout",
        message=f"{source} {what}. Example: {names[0]}{'' if found else ' (gone)'}",
        documents=count,
        before=Tally(old.read, old.gave_rows),
        now=Tally(new.read, new.gave_rows),
        example=example,
    )


def _stopped(survey: Survey, source: str) -> list[str]:
    """Documents that are as they were, and give no rows, have only aged out of a date range."""
    names = survey.by_source[source]
    changed = [name for name in names if name in survey.lost and not survey.is_unchanged(name)]
    present = [name for name in changed if name in survey.digests]
    if giving := {folder_of(name) for name in names if name in survey.giving}:
        silent = Counter(folder for folder in map(folder_of, present) if folder not in giving)
        return [name for name in present if silent[folder_of(name)] >= STOPPED_PAGES]
    return present or ([] if survey.source(source).read else changed)


def _in_new_layouts(survey: Survey, source: str) -> list[str]:
    """New and changed documents that gave no rows, and look like none that the program knows."""
    old = survey.sources.get(source)
    if old is None:
        others = list(survey.sources.values())
        if any(not each.fruitful for each in others) or survey.is_on_the_web(source):
            return []  # the program reads sources that it has no use for
        old = Source(barren=[x for each in others for x in (*each.fruitful, *each.barren)])
    elif not old.fruitful:
        return []
    silent = {
        name: survey.layouts[name]
        for name in survey.by_source[source]
        if name in survey.layouts and name not in survey.giving
    }
    unknown = _unknown(survey, source, old, silent)
    if unknown and not KnownLayouts(old).has_template:
        return [name for name in unknown if name in survey.lost]
    return unknown


def _missed_by_search(survey: Survey, since: float, *, dated: bool) -> list[str]:
    """New documents beside those that gave rows, which a new layout hid from the search."""
    prefixes = [source.prefix for source in survey.sources.values() if source.prefix][:PREFIXES]
    if not prefixes:
        return []
    moment = datetime.fromtimestamp(since, UTC).isoformat(timespec="milliseconds")[:23] + "Z"
    fresh = _unread(survey, prefixes, {"gte": moment}, UNREAD_DOCUMENTS, dated=dated)
    unknown = _fetch_unknown(survey, fresh)
    for source in {source_of(name, survey.view) for name in unknown}:
        older = _unread(survey, [survey.sources[source].prefix], {"lt": moment}, NEIGHBOURS)
        if _fetch_unknown(survey, older):  # the program has always passed over other kinds here
            unknown = [name for name in unknown if source_of(name, survey.view) != source]
    return unknown


def _unread(
    survey: Survey, prefixes: list[str], seen: dict[str, str], limit: int, *, dated: bool = True
) -> list[str]:
    where = {"first_seen": seen, **({} if dated else {"published": None})}
    page = survey.query(
        "documents", url_prefix=prefixes, where=where, sort="-published", limit=limit
    )
    names = (each.get(CITE_AS) or each["url"] for each in page["documents"])
    return survey.unread(names)


def _fetch_unknown(survey: Survey, names: list[str]) -> list[str]:
    unknown = []
    for source in sorted({source_of(name, survey.view) for name in names}):
        old = survey.sources.get(source)
        if old and old.fruitful and KnownLayouts(old).has_template:
            layouts = survey.layouts_of(
                [name for name in names if source_of(name, survey.view) == source]
            )
            unknown += _unknown(survey, source, old, layouts)
    return unknown


def _unknown(survey: Survey, source: str, old: Source, layouts: dict[str, Layout]) -> list[str]:
    """A layout that gives rows in this very run is known too."""
    known = KnownLayouts(replace(old, fruitful=survey.source(source).fruitful))

    @cache
    def is_known(layout: tuple[str, ...], gave_rows: bool | None) -> bool:
        return known.has(list(layout), gave_rows=gave_rows)

    gave = {name: survey.pages[name].gave_rows for name in layouts if name in survey.pages}
    return [name for name, own in layouts.items() if not is_known(tuple(own), gave.get(name))]
