"""What the first message shows of the documents, so that no turn goes on a first look."""

import re
import sys
from collections import Counter

from msgspec.structs import replace

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.filters import Filters, View
from sac_sdk.host.arguments import source_of
from sac_sdk.host.ranking import bm25, split
from sac_sdk.host.retrieval import Retrieval
from sac_sdk.index.analysis import ranking
from sac_sdk.index.limits import MAX_QUERY_TERMS
from sac_sdk.index.port import Collection, Index, Query
from sac_sdk.index.several import Several
from sac_sdk.prompt.card import Card, Place, card_of
from sac_sdk.prompt.layouts import grouped, signature
from sac_sdk.prompt.sampling import outline_group, read
from sac_sdk.text import clip, tokens

PER_PLACE = 210  # tokens; with fewer, an outline loses lines that a parser needs
STRETCH = 1.5  # how far the budget grows for a question that names many places
CANDIDATES = 20  # places whose name is checked against the index, at two counts each
HITS = 4
ASKED = 1_500  # characters of the question
PASSAGE = 350  # characters
ALIKE = 20  # documents from which a place's layout is learnt
ADDRESS = re.compile(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)+(?:/[^\s,;)\]\"'<>]*)?")
CODE = re.compile(r"\b[A-Z]{2,10}[-_:]?\d[\w:-]{2,40}\w")  # of a ticket, an order or the like
YEAR = re.compile(r"(?<![\w./-])(?:19|20)\d\d(?![\w/]|[.-]\w)")
GENERIC = {"www", "com", "org", "net", "gov", "edu", "docs", "blog", "api", "app", "dev", "web"}


def preview_of(
    index: Index, view: View, retrieval: Retrieval, question: str, budget: int
) -> Record:
    """Of several collections, each has a share: a program must know the layouts of them all."""
    collection = retrieval.collection
    if not isinstance(collection, Several):
        return preview(retrieval, card_of(index, view, collection), question, budget)
    share = max(int(budget * STRETCH) // len(collection.members), PER_PLACE)
    previews = [
        preview(
            Retrieval(collection.only([member.name]), sys.maxsize, retrieval.models),
            card_of(index, View(member.name, view.forced), member.view),
            question,
            share,
        )
        for member in collection.members
    ]
    texts = zip(collection.names, (one["text"] for one in previews), strict=True)
    return {
        "text": "\n\n".join(f'In "{name}":\n{text}' for name, text in texts if text),
        "retrieved": {k: v for one in previews for k, v in one["retrieved"].items()},
        "is_prose": any(one["is_prose"] for one in previews),
        "documents": sum(one["documents"] for one in previews),
    }


def preview(retrieval: Retrieval, card: Card, question: str, budget: int) -> Record:
    """The question's best passages, and the layout of each place that it names."""
    collection, question = retrieval.collection, question[:ASKED]
    while len(ranking(question)) > MAX_QUERY_TERMS // 2:
        question = question[: len(question) * 3 // 4]
    named, room = _named(collection, card, question), int(budget * STRETCH // PER_PLACE)
    places, left_out = named[:room], named[room:]
    budget = max(budget, PER_PLACE * len(places))
    question = ADDRESS.sub(lambda found: "" if "/" in found[0] else found[0], question)
    parts: list[str] = []
    shown: list[Record] = []
    hits: list[Record] = []
    filters = [place.filters for place in places]
    # A question about many places is a wide one, which a few hits will not answer.
    if len(places) < 3:
        code = max(CODE.findall(question), key=len, default=None)
        parts += [_mentions(collection, code)] if code else []
        hits = _top_hits(retrieval, question, code, places)
        if (
            hits
            and not places
            and sum(h["site"] == hits[0]["site"] for h in hits) > len(hits) * 0.7
        ):
            filters = [Filters(where={"site": hits[0]["site"]})]
        documents = read(collection, hits[: HITS if filters else HITS + 2])
        passages = _passages(documents, question, budget // 2 if filters else budget)
        parts += ["Top hits (excerpts):", *passages] if passages else []
        shown += documents[: len(passages)]

    heading = ["Layouts (… marks a cut):"]
    for n, one in enumerate(filters):
        share = (budget - tokens("\n".join(parts))) // (len(filters) - n)
        documents = _relevant(collection, question, one)
        group = _to_show(documents, hits[0]["id"] if hits else None)
        if group and (places or (group[1:] and signature(group[0]["text"]) != ["prose"])):
            parts += [*heading, outline_group(group, len(documents), share - 20, question)]
            shown.append(group[0])
            heading = []
    if left_out:
        names = clip(", ".join(place.name for place in left_out), 200)
        parts.append(f"No room for {len(left_out)} more (see sample()): {names}")
    retrieved = {source_of(document): document["title"] for document in shown}
    return {
        "text": "\n".join(parts),
        "retrieved": retrieved,
        "is_prose": card.is_prose,
        "documents": card.documents,
    }


def _to_show(documents: list[Record], top: str | None) -> list[Record]:
    """The commonest layout, shown by the top hit if that has it: its outline may be the answer."""
    group = grouped(documents)[0] if documents else []
    return sorted(group, key=lambda document: document["id"] != top)


def _named(collection: Collection, card: Card, question: str) -> list[Place]:
    """The places whose address the question gives, then those whose name it uses."""
    named: dict[str, Place] = {}
    for address in dict.fromkeys(ADDRESS.findall(question)):
        if place := _at(collection, card, address):
            named[place.name] = place
    addressed = {name.removeprefix("https://").partition("/")[0] for name in named}
    words = set(re.findall(r"\w+", question.lower() + " " + question.lower().replace(".", "")))
    candidates = [(place, name) for place in card.places for name in _names(place) & words]
    for n, (place, name) in enumerate(candidates):
        if place.name not in addressed and (
            n >= CANDIDATES or _is_name(collection, card, place, name)
        ):
            named[place.name] = place
    return list(named.values())


def _at(collection: Collection, card: Card, address: str) -> Place | None:
    host, _, path = address.rstrip(".?!:*").partition("/")
    for place in card.places:
        if place.name.removeprefix("www.") == host.lower().removeprefix("www."):
            prefixes = [f"{scheme}://{place.name}/{path}" for scheme in ("https", "http")]
            filters = Filters(url_prefix=prefixes)
            below = collection.count(Query(filters=filters)) if path else 0
            return Place(prefixes[0], filters, below) if below else place
    return None


def _names(place: Place) -> set[str]:
    if place.filters.url_prefix:
        last = place.name.rstrip("/#").rpartition("/")[2]
        return {re.split(r"[.%]", last.lower())[0]}
    labels = {label.split("-")[0] for label in place.name.split(".")[:-1]}
    return {label for label in labels if len(label) > 2} - GENERIC


def _is_name(collection: Collection, card: Card, place: Place, name: str) -> bool:
    """A word that most other documents have too is their subject, not this place's name."""
    own = collection.count(Query(text=name, filters=place.filters))
    return collection.count(Query(text=name)) - own <= (card.documents - place.documents) / 2


def _mentions(collection: Collection, code: str) -> str:
    """Hits cannot show that something is absent. A count can."""
    total = collection.count(Query(filters=Filters(phrase=code)))
    return f"Documents that contain {code}: {total}."


def _top_hits(
    retrieval: Retrieval, question: str, code: str | None, places: list[Place]
) -> list[Record]:
    """The named places' best, then the best of all, with no site crowding out the others."""

    def search(filters: Filters) -> list[Record]:
        scopes = [replace(filters, phrase=code), filters] if code else _dated(question, filters)
        lists = (
            retrieval.search(query=question, k=20, mode=None, sort=None, filters=scope)
            for scope in scopes
        )
        return next(filter(None, lists), [])

    *named, overall = map(search, [*(place.filters for place in places), Filters()])
    earlier: Counter[str | None] = Counter()
    turns = []
    for hit in overall:
        turns.append(earlier[hit["site"]])
        earlier[hit["site"]] += 1
    varied = [overall[n] for n in sorted(range(len(overall)), key=lambda n: n + 10 * turns[n])]
    first = [hits[n] for n in range(2) for hits in named if hits[n:]]
    return list({hit["id"]: hit for hit in first + varied}.values())


def _passages(documents: list[Record], question: str, budget: int) -> list[str]:
    parts = [list(split(one["text"][: limits.SAMPLED_CHARACTERS], PASSAGE)) for one in documents]
    scores = iter(bm25(question, [f"{above}\n{text}" for own in parts for above, text in own]))
    blocks: list[str] = []
    for document, own in zip(documents, parts, strict=True):
        ranked = sorted((-next(scores), n) for n in range(len(own)))
        best = sorted(n for _, n in ranked[: 1 if blocks else 2])
        about = [source_of(document)[:300], " ".join(document["title"].split())[:120]]
        head = " | ".join(filter(None, [*about, document["published"]]))
        block = f"<<< {head}\n" + "\n…\n".join(own[n][1] for n in best)
        budget -= tokens(block)
        if budget < 0 and blocks:
            break
        blocks.append(block)
    return blocks


def _relevant(collection: Collection, question: str, filters: Filters) -> list[Record]:
    """Layouts change over the years, so those of the years that the question names come first."""
    scopes = _dated(question, filters)
    lists = collection.search([Query(text=question, filters=one, limit=ALIKE) for one in scopes])
    hits = next(filter(None, lists), None) or list(
        collection.scan(Query(filters=filters, limit=ALIKE), text=False)
    )
    return read(collection, hits)


def _dated(question: str, filters: Filters) -> list[Filters]:
    """Where to look, in order: the years that the question names, then all."""
    years = sorted(map(int, YEAR.findall(question)))
    if not years:
        return [filters]
    return [replace(filters, after=f"{years[0]}-01-01", before=f"{years[-1] + 1}-01-01"), filters]
