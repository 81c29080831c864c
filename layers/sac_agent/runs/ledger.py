"""What a run has gathered: its rows, and the documents that it has seen."""

from msgspec import Struct

from sac_agent.limits import RUN_ROWS
from sac_agent.run import Blob
from sac_agent.runs.claim import Claim
from sac_agent.runs.state import PausedPhase
from sac_sandbox.port import Outcome
from sac_sdk.documents import checksum
from sac_sdk.errors import TooLarge
from sac_sdk.messages.mapping import PagesKept
from sac_sdk.rows import Backed, Emission, Evidence, Row, add_up, since_last_replace, with_evidence


class Ledger(Struct, omit_defaults=True):
    """One step's entry, or the sum of them all."""

    emissions: list[Emission] = []
    retrieved: dict[str, str] = {}  # titles, by source
    read: list[str] = []  # the sources whose whole text a program was given
    rejected: int = 0  # rows that `emit` refused
    pages: list[PagesKept] = []  # where the record is of what a saved program's `map_docs` read

    @classmethod
    def of(cls, outcome: Outcome) -> "Ledger":
        emissions = since_last_replace(outcome.emissions)
        return cls(emissions, outcome.retrieved, outcome.read, outcome.rejected, outcome.pages)

    @property
    def rows(self) -> list[Row]:
        return add_up(self.emissions)

    @property
    def evidence(self) -> list[Evidence | None]:
        return [evidence for _, evidence in self.backed]

    @property
    def backed(self) -> list[Backed]:
        return with_evidence(self.emissions)


class _Reading(Struct):
    """The one field that is wanted of a ledger's entry or an outcome, which may be large."""

    read: list[str] = []


def total(claim: Claim) -> Ledger:
    blobs: list[Blob | None] = [*claim.run.ledger, claim.run.draft]
    entries = [claim.load(blob, Ledger) for blob in blobs if blob]
    return Ledger(
        since_last_replace([emission for entry in entries for emission in entry.emissions]),
        {source: title for entry in entries for source, title in entry.retrieved.items()},
        list(dict.fromkeys(source for entry in entries for source in entry.read)),
        sum(entry.rejected for entry in entries),
        [kept for entry in entries for kept in entry.pages],
    )


def read_so_far(*claims: Claim) -> frozenset[int]:
    """The checksums of the sources read whole, by the steps that have ended and a paused one."""
    sources: list[str] = []
    for claim in set(claims):
        phase = claim.state.phase
        for blob in claim.run.ledger + ([phase.outcome] if isinstance(phase, PausedPhase) else []):
            sources += claim.load(blob, _Reading).read
    return frozenset(map(checksum, sources))


def record(claim: Claim, entry: Ledger) -> None:
    if entry == Ledger():
        return
    if entry.emissions:
        count(claim, [*total(claim).emissions, *entry.emissions])
    claim.run.ledger.append(claim.keep(entry))


def count(claim: Claim, emissions: list[Emission]) -> None:
    rows = len(add_up(emissions))
    if rows > RUN_ROWS:
        raise TooLarge(f"A run holds at most {RUN_ROWS:,} rows, not {rows:,}. Narrow the search.")
    keys = [emission.key for emission in since_last_replace(emissions) if emission.key]
    claim.run.row_count, claim.run.row_key = rows, keys[-1] if keys else []
