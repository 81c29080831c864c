"""The peak memory of this process's descendants, and of itself."""

import os
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

INTERVAL = 0.25


class Peaks:
    """In megabytes. `largest` is one process's, as the kernel kept it; `together` is sampled."""

    def __init__(self, *, including_this: bool = True) -> None:
        self.largest = self.together = 0.0
        self._including_this = including_this
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._watcher.join()
        self._sample()

    def _watch(self) -> None:
        while not self._done.wait(INTERVAL):
            self._sample()

    def _sample(self) -> None:
        own = _family()[not self._including_this :]
        self.largest = max([self.largest, *(status["VmHWM"] * 1024 / 1e6 for status in own)])
        self.together = max(self.together, sum(status["VmRSS"] * 1024 / 1e6 for status in own))


def _family() -> list[dict[str, int]]:
    """This process first. OpenSearch is left out, even if it was started here."""
    every = []
    for path in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if "VmHWM" in (text := path.read_text()) and not text.startswith("Name:\tjava"):
                figures = re.findall(r"^(Pid|PPid|VmHWM|VmRSS):\s+(\d+)", text, re.MULTILINE)
                every.append({name: int(figure) for name, figure in figures})
    family = [status for status in every if status["Pid"] == os.getpid()]
    for parent in family:
        family += [status for status in every if status["PPid"] == parent["Pid"]]
    return family
