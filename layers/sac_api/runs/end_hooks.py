"""Hooks that run, in this order, when a run ends. Every host passes them to its engine."""

from collections.abc import Callable

from sac_agent.engine import Engine
from sac_agent.programs import tracking
from sac_agent.run import Run
from sac_api import audit, quota

# The audit record is last, since an earlier hook may change the run's status.
END_HOOKS: list[Callable[[Engine, Run], None]] = [quota.settle, tracking.close, audit.record]
