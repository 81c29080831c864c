"""How long the host at work may go on. A run's own time is in its budget."""

import math
import time
from typing import Protocol

from msgspec import Struct, field

# Work starts only early in an invocation, so that a slow model call has room to finish.
STINT = 120
# Kept back from a Lambda's time, to save the run.
MARGIN = 15


class _Context(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


class Deadline(Struct, frozen=True):
    seconds: float = math.inf
    began: float = field(default_factory=time.monotonic)

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(seconds)

    @classmethod
    def of(cls, context: _Context) -> "Deadline":
        return cls(context.get_remaining_time_in_millis() / 1000 - MARGIN)

    def left(self) -> float:
        return self.began + self.seconds - time.monotonic()

    def is_near(self) -> bool:
        """Whether new work is better left to the next invocation."""
        return time.monotonic() - self.began > STINT or self.left() < min(3, self.seconds / 4)
