"""One scope of one collection in OpenSearch."""

import time
from base64 import b64decode
from collections.abc import Callable, Iterator

import msgspec

from sac_sdk.documents import Record
from sac_sdk.errors import TooLarge, Unavailable
from sac_sdk.index.analysis import Phrase
from sac_sdk.index.conditions import AllOf, Condition, Is, OnSite, Says, in_language, leaves
from sac_sdk.index.limits import MAX_LONG_MATCHES
from sac_sdk.index.opensearch import dsl, layout, ranking
from sac_sdk.index.opensearch.cluster import PAUSES, Json
from sac_sdk.index.opensearch.handle import FIRST_PAGE, Handle
from sac_sdk.index.opensearch.heads import Head
from sac_sdk.index.port import Slice, Statistics
from sac_sdk.index.reader import Match, Order, Search, Settings, Summary, slices_between, within
from sac_sdk.index.slots import Compared, Slot, backwards, field_types

_FRESH_SECONDS = 1.0  # how long what was learnt of a collection is trusted
_HITS_A_REQUEST = 5_000
_IDS_A_REQUEST = 1_000
_TAILS_A_REQUEST = 200
_SAMPLED_A_SLICE, _MOST_SAMPLED = 100, 10_000
_BY_ID: Json = {"id": "asc"}
_FAR = 10**15  # milliseconds; `search_after` cannot take back the usual stand-in for no date
_decode = msgspec.json.Decoder(Record).decode


def read_settings(handle: Handle) -> tuple[layout.Recorded, bool]:
    """A collection's settings, and whether it has long documents."""
    settings, long = handle.search(
        {"query": {"ids": {"values": [layout.SETTINGS_ID]}}, "stored_fields": ["settings"]},
        {"query": layout.LONG, "size": 0, "track_total_hits": 1},
    )
    recorded = layout.recorded(handle.name, next(iter(settings["hits"]["hits"]), None))
    return recorded, bool(long["hits"]["total"]["value"])


class Slots(msgspec.Struct):
    """Our own mapping. A long document has a phrase if any part has, and `keys` says which do."""

    keys: dict[Phrase, list[str]]

    def field(self, slot: Slot) -> str:
        return layout.slot_name(slot)

    def special(self, condition: Condition) -> Json | None:
        match condition:
            case OnSite(host):
                start = backwards(host)
                return {"range": {"host": {"gte": start, "lt": start[:-1] + "/"}}}
            case Says() if phrases := condition.phrases():
                return dsl.all_of([self._says(phrase) for phrase in phrases])
        return None

    def _says(self, phrase: Phrase) -> Json:
        here, keys = ranking.holding(phrase), self.keys.get(phrase)
        return dsl.any_of([here, {"terms": {"key": keys}}]) if keys else here


class OpenSearchReader:
    attached: str | None = None

    def __init__(
        self,
        handle: Handle,
        scope: list[Condition],
        opened: tuple[Settings, bool],
        writes: Callable[[], int],
    ) -> None:
        self._handle, self._scope, self._writes = handle, scope, writes
        self._learn(opened)

    def _learn(self, opened: tuple[Settings, bool]) -> None:
        self.settings, self._has_long = opened
        self._scope = in_language(self._scope, self.settings.language)
        self._learnt = time.monotonic(), self._writes()
        self._summary: Summary | None = None

    def _keep_up(self) -> None:
        when, writes = self._learnt
        if writes != self._writes() or time.monotonic() - when > _FRESH_SECONDS:
            self._learn(read_settings(self._handle))

    def _filters(self, *groups: list[Condition]) -> list[list[Json]]:
        """For each group of conditions, the queries that a part must pass, the scope's too."""
        self._keep_up()
        everything = AllOf([*self._scope, *(c for group in groups for c in group)])
        said = {p for leaf in leaves(everything) if isinstance(leaf, Says) for p in leaf.phrases()}
        slots = Slots(self._keys(list(said)) if self._has_long else {})
        return [[dsl.translate(c, slots) for c in self._scope + group] for group in groups]

    def _keys(self, phrases: list[Phrase]) -> dict[Phrase, list[str]]:
        scope = [dsl.translate(c, Slots({})) for c in self._scope if not isinstance(c, Says)]
        queries = [dsl.all_of([layout.LONG, *scope, ranking.holding(p)]) for p in phrases]
        bodies = [dsl.tallying(query, "key", None, MAX_LONG_MATCHES) for query in queries]
        found = [list(map(str, dsl.tallied(reply))) for reply in self._handle.search(*bodies)]
        if any(len(keys) > MAX_LONG_MATCHES for keys in found):
            raise TooLarge(f"Over {MAX_LONG_MATCHES:,} long documents hold one of these words.")
        return dict(zip(phrases, found, strict=True))

    def _heads(self, conditions: list[Condition]) -> Json:
        return dsl.all_of([layout.HEADS, *self._filters(conditions)[0]])

    def summary(self) -> Summary:
        self._keep_up()
        if self._summary:
            return self._summary
        summed = ("stamp", "embedded", "parts", "total_length")
        aggs: Json = {field: {"sum": {"field": field}} for field in summed}
        aggs["values"] = {"terms": {"field": "kinds", "size": 10_000}}
        (reply,) = self._handle.search({**dsl.counting(self._heads([])), "aggs": aggs})
        stamp, embedded, parts, length = (int(reply["aggregations"][f]["value"]) for f in summed)
        documents = reply["hits"]["total"]["value"]
        summary = self._summary = Summary(
            documents=documents,
            types=field_types({str(kind): n for kind, n in dsl.tallied(reply).items()}),
            revision=f"{documents}-{stamp:x}",
            embedded=embedded,
            parts=parts,
            length=length,
        )
        return summary

    def count(self, conditions: list[Condition]) -> int:
        (reply,) = self._handle.search(dsl.counting(self._heads(conditions)))
        return int(reply["hits"]["total"]["value"])

    def tally(
        self, slot: Slot, unit: str | None, conditions: list[Condition], most: int
    ) -> dict[Compared, int]:
        body = dsl.tallying(self._heads(conditions), layout.slot_name(slot), unit, most)
        return dsl.tallied(self._handle.search(body)[0])

    def scan(
        self, conditions: list[Condition], order: Order | None, limit: int | None, text: bool
    ) -> Iterator[Record]:
        fields = ["record", "text", "key"] if text else ["record"]
        handle, query = self._handle, self._heads(conditions)
        sort = _sort(order) if order else None
        pages: Iterator[list[Head]]
        if (limit and limit <= FIRST_PAGE) or not (sort or text):
            order_by = [sort, _BY_ID] if sort else [_BY_ID]
            pages = map(_heads_in, handle.pages(query, order_by, fields, limit))
        else:
            pages = handle.pages_of(handle.ids(query, sort, limit), query, fields)
        for heads in pages:
            yield from filter(None, (self._whole(head, conditions) for head in heads))

    def slices(self, conditions: list[Condition], count: int) -> list[Slice]:
        """Cut at the quantiles of a random sample of the ids, which takes one request."""
        shuffled = {"query": self._heads(conditions), "random_score": {}, "boost_mode": "replace"}
        body = {
            "query": {"function_score": shuffled},
            "size": min(count * _SAMPLED_A_SLICE, _MOST_SAMPLED),
            "stored_fields": "_none_",
            "docvalue_fields": ["id"],
            "track_total_hits": False,
        }
        ids = sorted(hit["fields"]["id"][0] for hit in self._handle.search(body)[0]["hits"]["hits"])
        return slices_between(sorted({ids[n * len(ids) // count] for n in range(1, count) if ids}))

    def read(self, conditions: list[Condition], slice_: Slice) -> Iterator[Record]:
        """One request at a time, unlike `scan`: slices are read side by side already."""
        query = self._heads([*conditions, *within(slice_)])
        for hits in self._handle.pages(query, [_BY_ID], ["record", "text", "key"]):
            yield from filter(None, (self._whole(head, conditions) for head in _heads_in(hits)))

    def find(self, field: str, values: list[str]) -> dict[str, Record]:
        found = {}
        for start in range(0, len(values), _IDS_A_REQUEST):
            some = values[start : start + _IDS_A_REQUEST]
            for head in self._look_up(field, some, []):
                if record := self._whole(head, []):
                    found[record[field]] = record
        return found

    def _look_up(self, field: str, values: list[str], conditions: list[Condition]) -> list[Head]:
        query = self._heads([*conditions, Is(Slot(field, "keyword"), [*values])])
        body = {"query": query, "size": len(values), "stored_fields": ["record", "text", "key"]}
        if field != "id":
            body |= {"collapse": {"field": field}, "sort": [_BY_ID]}
        return _heads_in(self._handle.search(body)[0]["hits"]["hits"])

    def _whole(self, head: Head, conditions: list[Condition]) -> Record | None:
        """With all its text. Tails that have gone mean that it was replaced or deleted since."""
        for pause in (0, *PAUSES):
            record = _decode(head.record.value)
            if head.text is None:
                return record
            tails = self._tails(head.key.value) if head.key else []
            if tails is not None:
                record["text"] = "".join([head.text.value, *tails])
                return record
            time.sleep(pause)
            again = self._look_up("id", [record["id"]], conditions)
            if not again:
                return None
            head = again[0]
        raise Unavailable("A long document kept changing while it was read. Try again.")

    def _tails(self, key: str) -> list[str] | None:
        ids, texts = layout.tail_ids(key), {}
        for start in range(0, len(ids), _TAILS_A_REQUEST):
            query = {"ids": {"values": ids[start : start + _TAILS_A_REQUEST]}}
            body = {"query": query, "size": _TAILS_A_REQUEST, "stored_fields": ["text"]}
            for hit in self._handle.search(body)[0]["hits"]["hits"]:
                texts[hit["_id"]] = hit["fields"]["text"][0]
        return [texts[id] for id in ids] if len(texts) == len(ids) else None

    def search(self, searches: list[Search]) -> list[list[Match]]:
        filters = self._filters(*(search.conditions for search in searches))
        phrases = [[] if search.vector else search.phrases() for search in searches]
        unshared = (some for s, some in zip(searches, phrases, strict=True) if not s.statistics)
        wanted = {phrase for some in unshared for phrase in some}
        scoped = self.statistics(wanted) if self._scope and wanted else None
        queries = []
        for search, some, passing in zip(searches, phrases, filters, strict=True):
            if search.vector:
                queries.append(ranking.by_vector(search.vector, passing))
            elif search.text:
                own = ranking.own_page(search.own_title())
                counts = search.statistics or scoped
                rank = ranking.within_scope(some, counts) if counts else ranking.by_terms(some)
                queries.append({"bool": {"must": rank, "should": own, "filter": passing}})
            else:
                queries.append(dsl.all_of([layout.HEADS, *passing]))
        found: list[list[Match]] = []
        step = _HITS_A_REQUEST // max(1, *(search.k for search in searches))
        for start in range(0, len(searches), step):
            found += self._matches(searches[start : start + step], queries[start : start + step])
        return found

    def statistics(self, phrases: set[Phrase]) -> Statistics:
        summary, (scope,) = self.summary(), self._filters([])
        bodies = [dsl.counting(dsl.all_of([*scope, ranking.holding(p)])) for p in phrases]
        counts = [reply["hits"]["total"]["value"] for reply in self._handle.search(*bodies)]
        return Statistics(summary.parts, summary.length, dict(zip(phrases, counts, strict=True)))

    def _matches(self, searches: list[Search], queries: list[Json]) -> list[list[Match]]:
        """A tail that no head holds is left out, and the searches are made again without it."""
        stale: set[str] = set()
        while True:
            bodies = [self._body(s, q, stale) for s, q in zip(searches, queries, strict=True)]
            found = self._best_parts(bodies)
            tails = {hit["fields"]["key"][0] for hits in found for hit in hits if _is_tail(hit)}
            records = self._records(tails)
            if tails <= records.keys():
                return [
                    [_match(hit, search, records) for hit in hits]
                    for search, hits in zip(searches, found, strict=True)
                ]
            stale |= tails - records.keys()

    def _best_parts(self, bodies: list[Json]) -> list[list[Json]]:
        """One hit for each document. Collapsing scores every match, so it is a last resort."""
        found = [reply["hits"]["hits"] for reply in self._handle.search(*bodies)]
        doubled = [n for n, hits in enumerate(found) if _has_two_parts_of_one(hits)]
        again = (bodies[n] | {"collapse": {"field": "id"}} for n in doubled)
        for n, reply in zip(doubled, self._handle.search(*again), strict=True):
            found[n] = reply["hits"]["hits"]
        return found

    def _records(self, keys: set[str]) -> dict[str, str]:
        if not keys:
            return {}
        query = dsl.all_of([layout.HEADS, {"terms": {"key": list(keys)}}])
        body = {"query": query, "size": len(keys), "stored_fields": ["record", "key"]}
        heads = [hit["fields"] for hit in self._handle.search(body)[0]["hits"]["hits"]]
        return {head["key"][0]: head["record"][0] for head in heads}

    def _body(self, search: Search, query: Json, stale: set[str]) -> Json:
        if stale:
            query = {"bool": {"must": query, "must_not": {"terms": {"key": list(stale)}}}}
        score: Json = {"_score": "desc"}
        body: Json = {
            "query": query,
            "size": search.k,
            "sort": [_sort(search.order), _BY_ID, score] if search.order else [score, _BY_ID],
            "stored_fields": ["record", "text", "key"],
            "track_total_hits": False,
        }
        if self._has_long:
            body["sort"].append({"part": "asc"})
        if search.vector:
            body["docvalue_fields"] = ["vectors"]
        return body


def _heads_in(hits: list[Json]) -> list[Head]:
    return msgspec.convert([hit["fields"] for hit in hits], list[Head])


def _has_two_parts_of_one(hits: list[Json]) -> bool:
    keys = [hit["fields"]["key"][0] for hit in hits if "key" in hit["fields"]]
    return len(set(keys)) < len(keys)


def _is_tail(hit: Json) -> bool:
    return "record" not in hit["fields"]


def _match(hit: Json, search: Search, records: dict[str, str]) -> Match:
    fields = hit["fields"]
    record = _decode(records[fields["key"][0]] if _is_tail(hit) else fields["record"][0])
    score = hit["sort"][2 if search.order else 0]
    if not search.vector:
        return Match(record, fields["text"][0], score)
    packed = b64decode(fields["vectors"][0] + "==")
    return Match(record, fields["text"][0], score - ranking.COSINE_SHIFT, packed)


def _sort(order: Order) -> Json:
    slot = order.slot
    missing = "_last" if slot.type != "date" else -_FAR if order.descending else _FAR
    how = {"order": "desc" if order.descending else "asc", "missing": missing}
    return {layout.slot_name(slot): {**how, "unmapped_type": layout.SLOT_TYPES[slot.type]}}
