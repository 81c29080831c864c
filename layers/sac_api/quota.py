"""A key's daily tokens. A run holds its whole budget while it works, then pays what it spent."""

import random
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import TypeVar

import msgspec
from msgspec import Struct, field

from sac_agent.engine import Engine
from sac_agent.run import Request, Run
from sac_agent.runs import budget
from sac_agent.stores.port import ABSENT, Store, decode
from sac_sdk.errors import Conflict, NotFound, Throttled

T = TypeVar("T")
FORMAT = 1
LABEL = "quota"
TRIES = 40
STALE_SECONDS = 120  # a hold this old with no run at work belongs to a request that died


class Account(Struct, frozen=True):
    """One key's day. A run keeps this among its labels, so that any host can settle it."""

    key: str
    day: str
    limit: int

    @staticmethod
    def of(request: Request) -> "Account | None":
        label = request.labels.get(LABEL)
        return msgspec.convert(label, Account) if label else None


class Hold(Struct, frozen=True, array_like=True):
    """Requests that race for one run each have a hold, and the largest counts."""

    run: str
    tokens: int
    since: float = field(default_factory=time.time)
    ticket: str = field(default_factory=lambda: secrets.token_hex(4))


class _Ledger(Struct):
    format: int = FORMAT
    holds: list[Hold] = []
    spent: dict[str, int] = {}  # by run and its time, since a deleted run's id can come again

    def held(self, but: str) -> int:
        by_size = sorted(self.holds, key=lambda hold: hold.tokens)
        return sum({hold.run: hold.tokens for hold in by_size if hold.run != but}.values())


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def reserve(engine: Engine, account: Account, run_id: str, wanted: int, least: int) -> Hold:
    """Hold between `least` and `wanted` tokens for a run."""

    def hold(ledger: _Ledger) -> Hold:
        spent, held = sum(ledger.spent.values()), ledger.held(but=run_id)
        tokens = max(0, min(wanted, account.limit - spent - held))
        if tokens < least:
            raise _exhausted(account, spent, held)
        ledger.holds.append(Hold(run_id, tokens))
        return ledger.holds[-1]

    with suppress(Throttled):
        return _change(engine.store, account, hold)
    _free_stale(engine, account)
    return _change(engine.store, account, hold)


def release(store: Store, account: Account, hold: Hold) -> None:
    """Give back the tokens held for a request that started no run."""

    def drop(ledger: _Ledger) -> None:
        ledger.holds = [each for each in ledger.holds if each != hold]

    _change(store, account, drop)


def settle(engine: Engine, run: Run) -> None:
    def pay(ledger: _Ledger) -> None:
        ledger.holds = [hold for hold in ledger.holds if hold.run != run.id]
        if tokens := budget.spent(run):
            ledger.spent[f"{run.id}@{run.created}"] = tokens

    if account := Account.of(run.request):
        _change(engine.store, account, pay)


def _free_stale(engine: Engine, account: Account) -> None:
    for hold in _read(engine.store, account)[0].holds:
        if hold.since <= time.time() - STALE_SECONDS:
            with suppress(NotFound):
                # Reading a run ends it, and so settles it, if its worker has gone.
                if engine.get(hold.run).ended is None:
                    continue
            release(engine.store, account, hold)


def _exhausted(account: Account, spent: int, held: int) -> Throttled:
    waiting = f", and runs at work hold {held:,}. Wait for them, or give each less `max_tokens`"
    return Throttled(
        f"Too little is left of this key's daily quota: it has spent {spent:,} of "
        f"{account.limit:,} tokens{waiting if held else ''}. The quota starts again at 00:00 UTC."
    )


def _path(account: Account) -> str:
    return f"quota/{account.key}/{account.day}.json"


def _read(store: Store, account: Account) -> tuple[_Ledger, str]:
    if stored := store.get(_path(account)):
        return decode(stored.data, _Ledger, "This key's quota", FORMAT), stored.version
    return _Ledger(), ABSENT


def _change(store: Store, account: Account, change: Callable[[_Ledger], T]) -> T:
    for attempt in range(TRIES):
        ledger, version = _read(store, account)
        result = change(ledger)
        try:
            store.put(_path(account), msgspec.json.encode(ledger), expect=version)
        except Conflict:
            time.sleep(random.uniform(0, 0.01 * attempt))
        else:
            return result
    raise Throttled("Too many runs of this key are starting at once. Try again in a few seconds.")
