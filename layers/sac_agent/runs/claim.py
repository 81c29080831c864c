"""A run's record in the store. Every write is conditional, so only the latest claim can write."""

import time
import uuid
from contextlib import suppress
from typing import TypeVar

import msgspec
from msgspec import Struct

from sac_agent.run import FORMAT, Blob, Run
from sac_agent.runs import format1
from sac_agent.runs.state import Ending, LoopState, Phase, blobs_of
from sac_agent.stores.port import ABSENT, Store, decode
from sac_sdk.errors import Conflict, NotFound, Unavailable

T = TypeVar("T")
GRACE = 30  # seconds that a lease outlasts the work that it covers
INLINE_BYTES = 2_048
INLINE_PAUSE_BYTES = 64_000  # each branch reads the record, and so needs no second request
SAVE_DELAYS = (0, 0.1, 0.5, 2)


class Superseded(Exception):
    """Someone else has written the run since it was read."""


def folder_of(run_id: str) -> str:
    return f"runs/{run_id}/"


class Lease(Struct, kw_only=True):
    """Who may take the run forward. Each hand-over starts a new epoch."""

    epoch: int = 0
    expires: float = 0
    revivals: int = 0
    nonce: str = ""  # new for each claim, so that no two claims write the same bytes


class RunRecord(Struct, kw_only=True):
    format: int = FORMAT
    run: Run
    lease: Lease
    state: LoopState


class Claim:
    def __init__(self, store: Store, run: Run, state: LoopState) -> None:
        self.store, self.run, self.state = store, run, state
        self.lease, self.version = Lease(), ABSENT
        self._known: dict[str, bytes] = {}
        self._stale: list[Blob] = []

    @classmethod
    def read(cls, store: Store, run_id: str) -> "Claim | None":
        stored = store.get(f"{folder_of(run_id)}run.json")
        if stored is None:
            return None
        record = decode(stored.data, RunRecord, f"Run {run_id}", FORMAT, {1: format1.upgraded})
        claim = cls(store, record.run, record.state)
        claim.lease, claim.version = record.lease, stored.version
        return claim

    @classmethod
    def to_read(cls, store: Store, run: Run) -> "Claim":
        """For loading a run's blobs. It holds no lease, so saving it would fail."""
        return cls(store, run, LoopState(phase=Ending(run.status)))

    def enter(self, phase: Phase) -> None:
        self.discard(*blobs_of(self.state.phase) - blobs_of(phase))
        self.state.phase = phase

    def extend_lease(self, seconds: float) -> None:
        now = time.time()
        self.lease.expires = max(now, min(now + seconds, self.state.until)) + GRACE

    def save(self) -> None:
        self.lease.nonce = uuid.uuid4().hex
        record = RunRecord(run=self.run, lease=self.lease, state=self.state)
        self.version = self._write(self._key("run.json"), msgspec.json.encode(record))
        with suppress(Unavailable):
            while self._stale:
                self.store.delete(self._key(self._stale.pop().name))

    def keep(self, value: object, inline: int = INLINE_BYTES) -> Blob:
        data = msgspec.msgpack.encode(value)
        if len(data) <= inline:
            return Blob(data=data)
        name = uuid.uuid4().hex
        self._write(self._key(name), data, ABSENT)
        self._known[name] = data
        return Blob(name, size=len(data))

    def load(self, blob: Blob, kind: type[T]) -> T:
        if blob.name and blob.name not in self._known:
            stored = self.store.get(self._key(blob.name))
            if stored is None:
                raise NotFound(f"Part of run {self.run.id} has expired. Ask again.")
            self._known[blob.name] = stored.data
        return msgspec.msgpack.decode(self._known.get(blob.name, blob.data), type=kind)

    def discard(self, *blobs: Blob | None) -> None:
        """Delete these once the record no longer names them."""
        checkpoint = self.state.checkpoint
        for blob in blobs:
            if blob and blob.name and not (checkpoint and checkpoint.holds(blob)):
                self._stale.append(blob)
                self._known.pop(blob.name, None)

    def _write(self, key: str, data: bytes, expect: str | None = None) -> str:
        """Try hard, as the data has often been paid for. A failed write may have landed."""
        expect = self.version if expect is None else expect
        failure: Exception = Superseded()
        for delay in SAVE_DELAYS:
            time.sleep(delay)
            try:
                return self.store.put(key, data, expect=expect)
            except (Conflict, Unavailable) as error:
                failure = error
            with suppress(Unavailable):
                stored = self.store.get(key)
                if stored and stored.data == data:
                    return stored.version
                if (stored.version if stored else ABSENT) != expect:
                    raise Superseded
        raise Unavailable(f"Run {self.run.id} could not be saved: {failure}")

    def _key(self, name: str) -> str:
        return folder_of(self.run.id) + name
