"""Deletes old runs where no bucket does that. Baselines are stored apart, and are never taken."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from sac_agent.engine import Engine
from sac_agent.programs import baselines
from sac_agent.run import Run
from sac_sdk.errors import Invalid, SacError

DAY = 86_400


class Expiry:
    """An end hook: as one run ends, those that ended more than `days` ago go."""

    def __init__(self, days: int) -> None:
        self._seconds = days * DAY
        self._busy = threading.Lock()

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> "Expiry | None":
        text = environ.get("SAC_RUN_DAYS", "").strip()
        if text and not (text.isdecimal() and len(text) < 7 and int(text)):
            raise Invalid(f"SAC_RUN_DAYS is {text!r}. Set it to a number of days, or unset it.")
        return cls(int(text)) if text else None

    def __call__(self, engine: Engine, ended: Run) -> None:
        # Reading a run whose process died ends it, which leads back here.
        if self._busy.acquire(blocking=False):
            try:
                with suppress(SacError):  # no fault of the run that ended; the next tries again
                    self._expire(engine, ended)
            finally:
                self._busy.release()

    def _expire(self, engine: Engine, ended: Run) -> None:
        cutoff = time.time() - self._seconds
        old = [run.id for run in engine.runs(before=cutoff) if run.ended and run.ended < cutoff]
        kept = {ended.id, ended.request.previous, *baselines.runs(engine.store)} if old else set()
        for run_id in old:
            if run_id not in kept:
                engine.delete(run_id)
