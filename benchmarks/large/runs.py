"""Runs the parser, and checks what it found."""

import uuid
from functools import partial
from pathlib import Path

from benchmarks.large.corpus import FAULTY, PARSER
from benchmarks.large.memory import Peaks
from benchmarks.measure import seconds
from sac import Client


def parse(client: Client, count: int, code: str = PARSER, program: str | None = None) -> None:
    run = client.run(program) if program else client.run(code=code)
    if (run.status, run.row_count) != ("completed", count // FAULTY):
        raise SystemExit(f"The run is {run.status}, with {run.row_count:,} rows. {run.error}")


def embedded_peak(
    home: Path, collection: str, count: int, code: str, saved: bool
) -> tuple[float, float]:
    """Megabytes of the largest process, and seconds. Call it in a process of its own."""
    with Client(home=home, environ={}, collection=collection) as client, Peaks() as peaks:
        if name := f"p{uuid.uuid4().hex}" if saved else None:
            client.programs.put(name, code)
        taken = [seconds(partial(parse, client, count, code, name)) for _ in range(1 + saved)]
    return peaks.largest, taken[-1]
