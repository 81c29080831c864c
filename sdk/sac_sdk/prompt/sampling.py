"""`sample`: the distinct layouts among a query's matches."""

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.filters import Filters
from sac_sdk.host.arguments import source_of
from sac_sdk.index.port import Collection, Query
from sac_sdk.prompt.layouts import grouped
from sac_sdk.prompt.outline import outline

LISTED = 1_000  # matches among which the sample is spread
BATCH = 10
TOKENS = 300  # for the commonest layout; each other gets two thirds of it


def sample(
    collection: Collection, query: str | None, filters: Filters, total: int, n: int
) -> tuple[str, list[Record]]:
    """What to print, and the documents that it shows."""
    listed = list(collection.scan(Query(text=query, filters=filters, limit=LISTED), text=False))
    listed.sort(key=lambda one: (one["site"] or "", one["published"] or ""), reverse=True)
    size = min(len(listed), limits.SAMPLED_DOCUMENTS)
    documents = read(collection, [listed[n * len(listed) // size] for n in range(size)])
    if not documents:
        return "sample: no document matches.", []
    groups = grouped(documents)
    parts = [
        outline_group(group, len(documents), TOKENS * 2 // 3 if place else TOKENS, query or "")
        for place, group in enumerate(groups[:n])
    ]
    rest = f", {len(groups) - n} rarer ones not shown" if len(groups) > n else ""
    head = f"sample: {len(groups)} layouts in {len(documents)} of {total:,} matches{rest}"
    return "\n".join([head, *parts]), [group[0] for group in groups[:n]]


def outline_group(group: list[Record], out_of: int, budget: int, question: str) -> str:
    text = outline([document["text"] for document in group], budget, question)
    return f"<<< {source_of(group[0])[:300]} ({len(group)} of {out_of} alike)\n{text}"


def read(collection: Collection, hits: list[Record]) -> list[Record]:
    """The hits' documents, but no more once they prove to be very long."""
    documents: list[Record] = []
    for start in range(0, len(hits), BATCH):
        documents += filter(None, collection.fetch([hit["id"] for hit in hits[start:][:BATCH]]))
        if sum(len(document["text"]) for document in documents) > limits.SAMPLED_CHARACTERS:
            break
    return documents
