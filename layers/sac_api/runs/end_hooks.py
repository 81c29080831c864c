"""What happens as a run ends. Every host gives these to its engine, in this order."""

from collections.abc import Callable

from sac_agent.engine import Engine
from sac_agent.programs import tracking
from sac_agent.run import Run
from sac_api import audit, quota

# The audit record is last, since a closer may change the run's status.
CLOSERS: list[Callable[[Engine, Run], None]] = [quota.settle, tracking.close, audit.record]
