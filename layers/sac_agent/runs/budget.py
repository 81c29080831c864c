"""Budgets: what a request may ask for, and what a run has left."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from sac_agent import limits
from sac_agent.run import Budget, Run
from sac_sdk.errors import Invalid


class Ceilings(Struct, frozen=True):
    """The operator's limits. A request that asks for more gets these."""

    max_tokens: int = limits.CEILING_TOKENS
    max_steps: int = limits.CEILING_STEPS
    max_seconds: float = limits.CEILING_SECONDS
    max_searches: int = limits.CEILING_SEARCHES
    max_fetches: int = limits.CEILING_FETCHES

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> "Ceilings":
        ceilings = cls()
        for name in cls.__struct_fields__:
            if text := environ.get(f"SAC_{name.upper()}"):
                if not text.isdecimal() or not int(text):
                    raise Invalid(f"SAC_{name.upper()} is {text!r}. Set it to a number above 0.")
                ceilings = msgspec.structs.replace(ceilings, **{name: int(text)})
        return ceilings

    def grant(self, asked: Budget) -> Budget:
        return Budget(
            max_tokens=min(asked.max_tokens or limits.DEFAULT_TOKENS, self.max_tokens),
            max_steps=min(asked.max_steps or limits.DEFAULT_STEPS, self.max_steps),
            max_seconds=min(asked.max_seconds or limits.DEFAULT_SECONDS, self.max_seconds),
            max_searches=min(asked.max_searches or limits.DEFAULT_SEARCHES, self.max_searches),
            max_fetches=min(asked.max_fetches or limits.DEFAULT_FETCHES, self.max_fetches),
        )


def spent(run: Run) -> int:
    """Tokens used, and those that a call whose reply was lost may have used."""
    return run.usage.total_tokens + run.usage.unconfirmed_tokens


def tokens_left(run: Run) -> int:
    return (run.request.budget.max_tokens or 0) - spent(run)


def ran_out(amount: float | None, unit: str) -> str:
    return f"The budget of {amount or 0:,.10g} {unit} ran out. Raise max_{unit} to go further."
