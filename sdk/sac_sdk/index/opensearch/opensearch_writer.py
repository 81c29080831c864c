"""Documents into and out of one collection's index.

A head is written only if it is still as it was read, so writers never undo each other.
"""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import msgspec
from msgspec import Struct

from sac_sdk.errors import Conflict, Invalid, NotFound
from sac_sdk.index.entries import Draft, Indexing, Part, entry_of, now
from sac_sdk.index.opensearch import dsl, layout, ranking
from sac_sdk.index.opensearch.cluster import PAUSES, Json, ndjson, path_of, retried
from sac_sdk.index.opensearch.handle import Handle
from sac_sdk.index.opensearch.versions import TooOld
from sac_sdk.index.view import no_collection

BULK_BYTES = 6_000_000  # the smallest domains on AWS take 10 MB
ABANDONED = "now-1h"  # tails this old with no head belong to no writer that is still at work
_TRIES = 20
_IDS_A_REQUEST = 1_000


class StoredHead(Struct):
    state: layout.State
    guard: Json


class Change(Struct):
    draft: Draft
    parts: list[Part]
    before: StoredHead | None
    key: str | None
    head: bytes
    tails: list[bytes]


def _state(head: StoredHead | None) -> layout.State | None:
    return head.state if head else None


def _guard(entry: Json) -> Json:
    return {"if_seq_no": entry["_seq_no"], "if_primary_term": entry["_primary_term"]}


def _writing(id: str, source: Json, guard: Json | None) -> bytes:
    action = {"_id": id, "require_alias": True, **(guard or {})}
    return ndjson([{"index" if guard else "create": action}, source])


class OpenSearchWriter:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def ensure(self) -> tuple[layout.Recorded, Json | None]:
        """The collection's settings, and what guards a change to them. Makes it if need be."""
        with suppress(NotFound):
            return self.settings()
        with suppress(Conflict):
            self._create()
        return self.settings()

    def _create(self) -> None:
        handle = self._handle
        definition = {**layout.DEFINITION, "aliases": {handle.alias: {}}}
        preferred = definition | {"settings": definition["settings"] | layout.PREFERRED_SETTINGS}
        try:
            handle.cluster.request("PUT", path_of(handle.index), preferred)
        except Invalid:
            handle.cluster.request("PUT", path_of(handle.index), definition)
        try:
            handle.search({"query": ranking.TRIAL, "size": 1})
        except TooOld:
            handle.drop()
            raise

    def settings(self) -> tuple[layout.Recorded, Json | None]:
        (entry,) = self._get([layout.SETTINGS_ID], "settings")
        return layout.recorded(self._handle.name, entry), entry and _guard(entry)

    def record(self, settings: layout.Recorded, guard: Json | None) -> bool:
        source = {"settings": msgspec.json.encode(settings).decode()}
        return self._bulk([_writing(layout.SETTINGS_ID, source, guard)]) != [409]

    def _get(self, ids: list[str], field: str) -> list[Json | None]:
        """As they are now, refreshed or not."""
        body = {"docs": [{"_id": id, "stored_fields": [field]} for id in ids]}

        def get() -> tuple[list[Json], Json | None]:
            entries = self._handle.post("_mget", body)["docs"]
            error = next((entry["error"] for entry in entries if "error" in entry), None)
            if error and error["type"] == "index_not_found_exception":
                raise no_collection(self._handle.name)
            return entries, error

        entries, error = retried(get, is_busy=lambda got: got[1])
        if error:
            raise self._handle.cluster.failure(503, error)
        return [entry if entry["found"] else None for entry in entries]

    def _heads(self, ids: list[str]) -> list[StoredHead | None]:
        return [
            StoredHead(layout.state_of(entry), _guard(entry)) if entry else None
            for entry in (self._get([layout.hashed(id) for id in ids], "state") if ids else [])
        ]

    def _bulk(self, actions: list[bytes]) -> list[int]:
        """The status of each action: done, not there (404) or beaten to it (409)."""
        statuses: list[int] = []
        start = size = 0
        for end, action in enumerate(actions, 1):
            size += len(action)
            if end == len(actions) or size + len(actions[end]) > BULK_BYTES:
                statuses += self._send(actions[start:end], PAUSES * 2)
                start, size = end, 0
        return statuses

    def _send(self, actions: list[bytes], pauses: tuple[float, ...]) -> list[int]:
        items = self._handle.post("_bulk", b"".join(actions))["items"]
        results = [result for item in items for result in item.values()]
        statuses = [result["status"] for result in results]
        failed = [n for n, r in enumerate(results) if "error" in r and r["status"] != 409]
        for n in failed:
            if statuses[n] == 404:
                raise no_collection(self._handle.name)
            if statuses[n] not in (429, 503) or not pauses:
                raise self._handle.cluster.failure(statuses[n], results[n]["error"])
        if failed:
            time.sleep(pauses[0])
            again = self._send([actions[n] for n in failed], pauses[1:])
            for n, status in zip(failed, again, strict=True):
                statuses[n] = status
        return statuses

    def write(self, indexing: Indexing, batches: Iterable[list[Draft]], *, backfill: bool) -> None:
        """Prepares each batch while OpenSearch indexes the one before."""
        sending: Future[list[Change]] | None = None
        sent: set[str] = set()

        def settle() -> None:
            nonlocal sending
            for change in sending.result() if sending else []:
                if not backfill:
                    indexing.count(change.draft, _state(change.before))
            sending = None

        with ThreadPoolExecutor(1) as pool:
            for batch in batches:
                ids = [draft.record["id"] for draft in batch]
                if not sent.isdisjoint(ids):
                    settle()
                due = []
                for draft, head in zip(batch, self._heads(ids), strict=True):
                    if not indexing.is_current(draft, _state(head)):
                        due.append((draft, head))
                    elif not backfill:
                        indexing.count(draft, _state(head))
                made, time = indexing.parts([draft for draft, _ in due]), now()
                changes = [
                    _change(draft, parts, head, time)
                    for (draft, head), parts in zip(due, made, strict=True)
                ]
                settle()
                sending, sent = pool.submit(self._commit, changes, backfill), set(ids)
            settle()

    def _commit(self, changes: list[Change], backfill: bool) -> list[Change]:
        done = []
        for _ in range(_TRIES):
            if backfill:
                changes = [
                    c for c in changes if c.before and c.before.state.digest == c.draft.digest
                ]
            self._bulk([tail for change in changes for tail in change.tails])
            statuses = self._bulk([change.head for change in changes])
            won = [c for c, status in zip(changes, statuses, strict=True) if status != 409]
            beaten = [c for c, status in zip(changes, statuses, strict=True) if status == 409]
            heads = self._heads([change.draft.record["id"] for change in beaten])
            changes, unused = [], []
            for change, head in zip(beaten, heads, strict=True):
                if head and _is_ours(change, head.state):  # the reply to our own write was lost
                    won.append(change)
                else:
                    unused.append(change.key)
                    changes.append(_change(change.draft, change.parts, head, now()))
            self._remove_tails(unused + [c.before.state.key for c in won if c.before])
            done += won
            if not changes:
                return done
        raise Conflict("Other writers keep changing the same documents. Try again.")

    def _remove_tails(self, keys: Iterable[str | None]) -> None:
        ids = [id for key in keys for id in layout.tail_ids(key)]
        self._bulk([ndjson([{"delete": {"_id": id}}]) for id in ids])

    def delete(self, ids: list[str]) -> int:
        deleted = 0
        for start in range(0, len(ids), _IDS_A_REQUEST):
            left = ids[start : start + _IDS_A_REQUEST]
            while held := [(i, h) for i, h in zip(left, self._heads(left), strict=True) if h]:
                actions = [{"delete": {"_id": layout.hashed(i), **h.guard}} for i, h in held]
                statuses = self._bulk([ndjson([action]) for action in actions])
                gone = [h for (_, h), status in zip(held, statuses, strict=True) if status != 409]
                self._remove_tails(head.state.key for head in gone)
                deleted += len(gone)
                left = [i for (i, _), status in zip(held, statuses, strict=True) if status == 409]
        return deleted

    def ids_from(self, origin: str) -> Iterator[str]:
        query = {"term": {"origin": layout.hashed(origin)}}
        for hits in self._handle.pages(query, [{"id": "asc"}], []):
            yield from (hit["sort"][0] for hit in hits)

    def sweep(self, before: str = ABANDONED) -> None:
        """Removes the tails that a killed writer left. Until then, no reader counts them."""
        keys: Json = {"size": 1_000, "sources": [{"key": {"terms": {"field": "key"}}}]}
        aggs = {"keys": {"composite": keys, "aggs": {"first": {"min": {"field": "part"}}}}}
        query = dsl.all_of([{"range": {"written": {"lte": before}}}])
        while True:
            (reply,) = self._handle.search({"size": 0, "query": query, "aggs": aggs})
            found = reply["aggregations"]["keys"]
            self._remove_tails(b["key"]["key"] for b in found["buckets"] if b["first"]["value"])
            if len(found["buckets"]) < keys["size"]:
                return
            keys["after"] = found["after_key"]


def _change(draft: Draft, parts: list[Part], before: StoredHead | None, time: str) -> Change:
    key = layout.new_key(len(parts))
    head, *tails = layout.sources(entry_of(draft, parts, _state(before), time), key, time)
    return Change(
        draft,
        parts,
        before,
        key,
        _writing(layout.hashed(draft.record["id"]), head, before.guard if before else None),
        [_writing(id, tail, None) for id, tail in zip(layout.tail_ids(key), tails, strict=True)],
    )


def _is_ours(change: Change, state: layout.State) -> bool:
    ours = (change.draft.digest, change.draft.origin, bool(change.parts[0].vectors), change.key)
    return (state.digest, state.origin, state.embedded, state.key) == ours
