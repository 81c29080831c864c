"""The name under which the first release documented `sac_agent.programs.store`."""

from sac_agent.programs.store import *  # noqa: F403
from sac_agent.programs.store import ProgramStore

Shelf = ProgramStore
