"""One scope of an attached index. Every request has a time-out, and leaves nothing open."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice

import msgspec

from sac_sdk.documents import Record
from sac_sdk.errors import NotFound, SacError, TooLarge, Unavailable
from sac_sdk.index.analysis import Phrase
from sac_sdk.index.conditions import AllOf, Condition, Has, Is
from sac_sdk.index.entries import FORMAT
from sac_sdk.index.limits import MAX_ATTACHED_SCAN
from sac_sdk.index.opensearch import dsl
from sac_sdk.index.opensearch.attached.columns import Plan
from sac_sdk.index.opensearch.attached.queries import Mapping, words_of
from sac_sdk.index.opensearch.cluster import Cluster, Json, path_of
from sac_sdk.index.opensearch.layout import hashed
from sac_sdk.index.port import Slice, Statistics
from sac_sdk.index.reader import Match, Order, Search, Settings, Summary, rarity
from sac_sdk.index.slots import BUILT_IN, Compared, Slot

REVISION_SECONDS = 900  # a live index never stops changing; its card is made this often at most
_PAGE = 1_000
_IDS_A_PAGE = 10_000
_SEARCHES = 100
_KEEP = "2m"
_HOST = """
if (!doc.containsKey(params.field) || doc[params.field].size() == 0) return null;
String url = doc[params.field].value;
int start = url.indexOf('://') + 3;
if (start < 4 || url.startsWith('file:')) return null;
int end = start;
for (; end < url.length() && '/?#'.indexOf(url.substring(end, end + 1)) < 0; end++) {}
String host = url.substring(start, end);
host = host.substring(host.lastIndexOf('@') + 1);
int port = host.lastIndexOf(':');
host = port < 0 || host.endsWith(']') ? host : host.substring(0, port);
return host.isEmpty() ? null : host.toLowerCase(Locale.ROOT);
"""


class AttachedReader:
    def __init__(self, cluster: Cluster, plan: Plan, scope: list[Condition]) -> None:
        self.settings = Settings(format=FORMAT)
        self.attached: str | None = plan.attachment.index
        self._cluster, self._plan, self._scope = cluster, plan, scope
        self._mapping = Mapping(plan)

    @contextmanager
    def _still_there(self) -> Iterator[None]:
        try:
            yield
        except NotFound:
            raise NotFound(f"The attached index {self.attached} is no longer there.") from None

    def _search(self, *bodies: Json) -> list[Json]:
        replies: list[Json] = []
        with self._still_there():
            for start in range(0, len(bodies), _SEARCHES):
                some = list(bodies[start : start + _SEARCHES])
                replies += self._cluster.search(self._plan.attachment.index, some)
            if any(not reply["_shards"]["total"] for reply in replies):
                raise NotFound
        return replies

    def _passing(self, conditions: list[Condition]) -> Json:
        return dsl.translate(AllOf(self._scope + conditions), self._mapping)

    def summary(self) -> Summary:
        return self._summary

    @cached_property
    def _summary(self) -> Summary:
        own = {name: c.type for name, c in self._plan.columns.items() if name not in BUILT_IN}
        body = dsl.counting(self._passing([]))
        if self._scope and own:
            has = [dsl.translate(Has(Slot(*field)), self._mapping) for field in own.items()]
            body["aggs"] = {"has": {"filters": {"filters": has}}}
        (reply,) = self._search(body)
        if "aggs" in body:
            counted = zip(own, reply["aggregations"]["has"]["buckets"], strict=True)
            own = {name: own[name] for name, bucket in counted if bucket["doc_count"]}
        plan = hashed(msgspec.json.encode(self._plan).decode())[:8]
        return Summary(
            documents=reply["hits"]["total"]["value"],
            types={name: [type] for name, type in own.items()},
            revision=f"{plan}-{int(time.time() // REVISION_SECONDS)}",
        )

    def count(self, conditions: list[Condition]) -> int:
        (reply,) = self._search(dsl.counting(self._passing(conditions)))
        return int(reply["hits"]["total"]["value"])

    def tally(
        self, slot: Slot, unit: str | None, conditions: list[Condition], most: int
    ) -> dict[Compared, int]:
        if not (column := self._mapping.column(slot.field)):
            return {}
        body = dsl.tallying(self._passing(conditions), str(column.exact), unit, most)
        values = body["aggs"]["values"]
        if slot.field == "site":
            field = values["terms"].pop("field")
            values["terms"]["script"] = {"source": _HOST, "params": {"field": field}}
        if not column.nested:
            return dsl.tallied(self._search(body)[0])
        values["aggs"] = {"documents": {"reverse_nested": {}}}
        body["aggs"] = {"inside": {"nested": {"path": column.nested}, "aggs": body["aggs"]}}
        inside = self._search(body)[0]["aggregations"]["inside"]
        for bucket in inside["values"]["buckets"]:
            bucket["doc_count"] = bucket["documents"]["doc_count"]
        return dsl.tallied({"aggregations": inside})

    def statistics(self, phrases: set[Phrase]) -> Statistics:
        return Statistics(0, 0, {})  # it ranks in its owner's way, and tells nothing of that

    def search(self, searches: list[Search]) -> list[list[Match]]:
        rankings = self._rankings({search.text for search in searches if search.text})
        bodies = []
        for search in searches:
            query = {"filter": self._passing(search.conditions)}
            if search.text:
                query["must"] = rankings[search.text]
            sort = self._mapping.sort(search.order) if search.order else []
            bodies.append(
                {
                    "query": {"bool": query},
                    "size": search.k,
                    "track_total_hits": False,
                    **({"sort": sort, "track_scores": True} if sort else {}),
                    **self._plan.fetching(text=True),
                }
            )
        found = []
        for search, reply in zip(searches, self._search(*bodies), strict=True):
            matches = [self._match(hit) for hit in reply["hits"]["hits"]]
            if not search.order:
                matches.sort(key=lambda match: (-match.score, match.record["id"]))
            found.append(matches)
        return found

    def _match(self, hit: Json) -> Match:
        record = self._plan.record(hit, text=True)
        text = record.pop("text")
        return Match(record, text, hit["_score"] or 0.0)

    def _rankings(self, texts: set[str]) -> dict[str, Json]:
        """In a scope each word scores by its rarity there. The index's BM25 tells of the rest."""
        if not self._scope:
            return {text: self._mapping.ranking(text) for text in texts}
        holding = {word: self._mapping.holding(word) for text in texts for word in words_of(text)}
        bodies = [dsl.counting(dsl.all_of([self._passing([]), q])) for q in holding.values()]
        scored = {}
        for (word, query), reply in zip(holding.items(), self._search(*bodies), strict=True):
            boost = rarity(reply["hits"]["total"]["value"], self._summary.documents)
            scored[word] = {"constant_score": {"filter": query, "boost": boost}}
        return {text: dsl.any_of([scored[word] for word in words_of(text)]) for text in texts}

    def scan(
        self, conditions: list[Condition], order: Order | None, limit: int | None, text: bool
    ) -> Iterator[Record]:
        total = self.count(conditions)
        wanted = min(total, limit or total)
        if wanted > MAX_ATTACHED_SCAN:
            raise TooLarge(
                f"{total:,} documents match, and a scan of an attached index reads at most "
                f"{MAX_ATTACHED_SCAN:,}. Use map_docs, or narrow the filters."
            )
        # Sorting by id would load every id of a production index into its memory.
        sort = self._mapping.sort(order) if order and order.slot.field != "id" else []
        body = {
            "query": self._passing(conditions),
            "size": min(limit or _PAGE, _PAGE),
            "sort": [*sort, "_doc"],
            **self._plan.fetching(text=text),
        }
        if wanted <= _PAGE:
            page = self._search(body)[0]["hits"]["hits"]
            if len(page) < _PAGE or limit == _PAGE:  # else more may match than were counted
                yield from (self._plan.record(hit, text=text) for hit in page)
                return
        with self._scrolling(body) as hits:
            for hit in islice(hits, limit):
                yield self._plan.record(hit, text=text)

    def slices(self, conditions: list[Condition], count: int) -> list[Slice]:
        return [Slice(number=n, of=count) for n in range(count)]

    def read(self, conditions: list[Condition], slice_: Slice) -> Iterator[Record]:
        """The ids are listed first and sorted here, so no scroll is open while a program runs."""
        passing = self._passing(conditions)
        listing: Json = {"query": passing, "size": _IDS_A_PAGE, "sort": ["_doc"], "_source": False}
        if slice_.of > 1:
            listing["slice"] = {"field": "_id", "id": slice_.number, "max": slice_.of}
        with self._scrolling(listing) as hits:
            ids = sorted({id for id in map(self._plan.id_of, hits) if id > (slice_.after or "")})
        for start in range(0, len(ids), _PAGE):
            some = ids[start : start + _PAGE]
            query = dsl.all_of([passing, self._mapping.with_ids(some)])
            body = {"query": query, "size": _IDS_A_PAGE, **self._plan.fetching(text=True)}
            found = {self._plan.id_of(hit): hit for hit in self._search(body)[0]["hits"]["hits"]}
            yield from (self._plan.record(found[id], text=True) for id in some if id in found)

    @contextmanager
    def _scrolling(self, body: Json) -> Iterator[Iterator[Json]]:
        cluster = self._cluster
        start = path_of(self._plan.attachment.index, f"_search?scroll={_KEEP}")
        with self._still_there():
            reply = cluster.request("GET", start, cluster.timed(body), retry=False)

        def hits() -> Iterator[Json]:
            nonlocal reply
            while page := cluster.whole(reply)["hits"]["hits"]:
                yield from page
                # Never retried: a page whose reply was lost would be skipped.
                more = {"scroll": _KEEP, "scroll_id": reply["_scroll_id"]}
                try:
                    reply = cluster.request("POST", "/_search/scroll", more, retry=False)
                except NotFound:
                    raise Unavailable("The scan was cut short by OpenSearch. Try again.") from None

        try:
            yield hits()
        finally:
            with suppress(SacError):
                cluster.request("DELETE", "/_search/scroll", {"scroll_id": reply.get("_scroll_id")})

    def find(self, field: str, values: list[str]) -> dict[str, Record]:
        url = self._plan.columns.get("url")
        if field == "url" and not url:
            return {}
        bodies: list[Json] = []
        for start in range(0, len(values), _PAGE):
            some = values[start : start + _PAGE]
            if field == "id":
                bodies.append({"query": self._mapping.with_ids(some), "size": 10 * len(some)})
            elif url and url.exact == url.path:
                alike = {"collapse": {"field": url.path}, "size": len(some)}
                bodies.append({"query": {"terms": {url.path: some}}, **alike})
            else:
                each = [Is(Slot("url", "keyword"), [value]) for value in some]
                bodies += [{"query": dsl.translate(c, self._mapping), "size": 20} for c in each]
        for body in bodies:
            body["query"] = {"bool": {"must": body["query"], "filter": self._passing([])}}
            body |= self._plan.fetching(text=True)
        found: dict[str, Record] = {}
        hits = [hit for reply in self._search(*bodies) for hit in reply["hits"]["hits"]]
        for hit in sorted(hits, key=lambda hit: (hit["_index"], hit["_id"])):
            record = self._plan.record(hit, text=True)
            found.setdefault(record[field], record)
            if field == "id":
                found.setdefault(hit["_id"], record)
        return found
