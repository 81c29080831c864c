"""The ways to answer a question: search as code, and the baselines that it is measured against."""

from sac_agent.run import Request
from sac_agent.strategies import baselines, code
from sac_agent.strategies.port import Strategy

__all__ = ["Strategy", "strategy_for"]


def strategy_for(request: Request) -> Strategy:
    makers = {"code": code.strategy, "tools": baselines.tools, "single": baselines.single}
    return makers[request.strategy](request)
