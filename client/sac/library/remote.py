"""A client's collections, as the SDK's own host code needs them."""

import sys
import uuid
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from sac.transports.port import Api, segment
from sac_api import limits, schemas
from sac_api.caller import fields_naming
from sac_sdk import limits as sdk_limits
from sac_sdk.documents import Record, Scalar, unqualified
from sac_sdk.errors import Conflict, Invalid, Throttled, TooLarge
from sac_sdk.host.arguments import brief, source_of
from sac_sdk.host.delivery.emit import Delivery
from sac_sdk.host.retrieval import Retrieval, check_hits
from sac_sdk.host.session import Session
from sac_sdk.index.opening import NoCollection
from sac_sdk.index.port import Collection, CollectionInfo, Query
from sac_sdk.semantic import Models

T = TypeVar("T")
SORTED_AT_ONCE = 500


class RemoteCollection:
    """With no `names`, the server chooses the collection."""

    def __init__(self, api: Api, names: list[str]) -> None:
        self._api, self.named = api, names

    @cached_property
    def names(self) -> list[str]:
        if self.named:
            return self.named
        allowed = self._api.call("GET", "/v1/caller").get("collections") or []
        return allowed if len(allowed) == 1 else ["default"]

    @cached_property
    def _info(self) -> CollectionInfo:
        paths = (f"/v1/collections/{segment(name)}" for name in self.names)
        each = [self._api.call("GET", path, kind=CollectionInfo) for path in paths]
        languages = {one.language for one in each}
        return CollectionInfo(
            name=", ".join(self.names),
            documents=sum(one.documents for one in each),
            fields={name: kind for one in each for name, kind in one.fields.items()},
            **({"language": languages.pop()} if len(languages) == 1 else {}),  # type: ignore[arg-type]
        )

    def info(self) -> CollectionInfo:
        return self._info

    def count(self, query: Query) -> int:
        return self.post("count", _matching(query), schemas.Count).count

    def facets(self, field: str, query: Query) -> dict[Scalar | None, int]:
        found = self.post("facets", _matching(query) | {"field": field}, schemas.Facets)
        return {facet.value: facet.count for facet in found.facets}

    def scan(self, query: Query, *, text: bool = True) -> Iterator[Record]:
        if query.limit == 0:
            return iter(())
        limit = query.limit and min(query.limit, sys.maxsize)
        return islice(self._sorted(query) if query.sort else self._by_id(query), limit)

    def fetch(self, references: list[str]) -> list[Record | None]:
        found: list[Record | None] = []
        while some := references[len(found) : len(found) + limits.PAGE_DOCUMENTS]:
            found += self._whole(self.post("fetch", {"docs": some}, schemas.TextPage))
        return found

    def post(self, route: str, body: Record, kind: type[T]) -> T:
        """The header marks the request as safe to send again."""
        body, headers = body | fields_naming(self.named), {"Idempotency-Key": uuid.uuid4().hex}
        retrying = Retrying(
            retry=retry_if_exception_type(Throttled),
            stop=stop_after_attempt(5),
            wait=wait_exponential(0.5),
            reraise=True,
        )
        send = partial(self._api.call, "POST", f"/v1/{route}", body, headers=headers, kind=kind)
        try:
            return cast(T, retrying(send))
        except (Invalid, TooLarge) as error:  # the session here names the function too
            raise type(error)(str(error).removeprefix(f"{route}(): ")) from None

    def _by_id(self, query: Query) -> Iterator[Record]:
        size = min(query.limit or sys.maxsize, limits.PAGE_DOCUMENTS)
        body = _matching(query) | {"page_size": size}
        while True:
            page = self.post("scan", body, schemas.TextPage)
            yield from filter(None, self._whole(page))
            if not page.cursor:
                return
            body["cursor"] = page.cursor

    def _sorted(self, query: Query) -> Iterator[Record]:
        asked = _matching(query) | {"sort": query.sort, "limit": query.limit}
        ids = self.post("scan/ids", asked, schemas.Ids).ids
        for start in range(0, len(ids), SORTED_AT_ONCE):
            some = ids[start : start + SORTED_AT_ONCE]
            filters = replace(query.filters, where=query.filters.where | {"id": some})
            found = {one["id"]: one for one in self._by_id(Query(text=query.text, filters=filters))}
            yield from (found[id] for id in some if id in found)

    def _whole(self, page: schemas.TextPage) -> list[Record | None]:
        """With the rest of a text that was cut."""
        if page.length is None or not (document := page.documents[0]):
            return page.documents
        name, id = unqualified(document["id"], self.named if self.named[1:] else [])
        path = f"/v1/collections/{segment(name or self.names[0])}/document"
        while (offset := len(document["text"])) < page.length:
            query = {"source": id, "offset": offset}
            part = self._api.call("GET", path, query=query, kind=schemas.DocumentText)
            if (part.length, part.document["changed"]) != (page.length, document["changed"]):
                raise Conflict(f"{brief(id)} changed while it was being read. Read it again.")
            document["text"] += part.text
        return page.documents


class RemoteRetrieval(Retrieval):
    """Leaves ranking to the server, which has the embedding model."""

    def _search(self, searches: list[dict[str, Any]]) -> list[list[Record]]:
        if not self.has_collection:
            return super()._search(searches)
        check_hits(searches)
        batches: list[list[Record]] = []
        room = 0
        for search in searches:
            if not batches or search["k"] > room:
                batches, room = [*batches, []], sdk_limits.HITS  # so that a reply is never large
            room -= search["k"]
            own = {name: value for name, value in search.items() if name != "filters"}
            batches[-1].append(own | msgspec.to_builtins(search["filters"]))
        results: list[list[Record]] = []
        for batch in batches:
            post = cast(RemoteCollection, self.collection).post
            found = post("search_many", {"queries": batch}, schemas.HitLists)
            results += found.results
            self.notes += found.notes
        self.retrieved.update((source_of(hit), hit["title"]) for hits in results for hit in hits)
        return results


def session_over(remote: RemoteCollection | None, models: Models | None = None) -> Session:
    """With no collection, it is for the web alone."""
    collection = NoCollection() if remote is None else cast(Collection, remote)
    session = Session(collection, index_calls=0)
    session.retrieval = RemoteRetrieval(collection, sys.maxsize, models or Models())
    session.retrieval.several = remote.named if remote and remote.named[1:] else []
    session.delivery = Delivery(session.retrieval)
    return session


def _matching(query: Query) -> Record:
    filters: Record = msgspec.to_builtins(query.filters)
    among = filters.pop("collection", None)
    return {"query": query.text, "among": among, **filters}
