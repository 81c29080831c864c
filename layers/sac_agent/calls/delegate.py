"""`delegate`: each question is a branch, with a conversation of its own."""

from typing import Any

from sac_agent.calls import Arguments, Branches, Served
from sac_agent.context import Context
from sac_agent.limits import DELEGATE_TOKENS
from sac_agent.runs import ledger, outcomes
from sac_agent.runs.budget import tokens_left
from sac_agent.runs.claim import Claim
from sac_agent.runs.state import FannedOut, Waiting
from sac_sandbox.port import Outcome, Returned
from sac_sdk.shortfall import Shortfall
from sac_sdk.text import shorten


def serve(context: Context, waiting: Waiting, arguments: Arguments) -> Served | Branches:
    asked, most = len(arguments["questions"]), max(0, tokens_left(context.run)) // DELEGATE_TOKENS
    if asked <= most:
        return Branches(asked, asked)
    return Served(
        error=f"delegate(): each question needs {DELEGATE_TOKENS:,} tokens at least, so the budget "
        f"covers {most:,}, not {asked:,}. Ask fewer, or use parallel()."
    )


def start_branch(branch: Claim, arguments: Arguments, fan: FannedOut, n: int) -> None:
    branch.run.request.question = arguments["questions"][n]


def collect(
    branch: Claim, arguments: Arguments, fan: FannedOut, n: int
) -> list[tuple[Outcome, Any]]:
    """The rows go to the program, which emits those that it wants."""
    run, gathered = branch.run, ledger.total(branch)
    asked = arguments["questions"][n]
    status = "failed" if run.status == "running" else run.status
    outcome = Outcome(end=Returned(), retrieved=gathered.retrieved, read=gathered.read)
    if status != "completed":
        name = f"delegate: question {n} ({shorten(asked, 120)})"
        why = run.error or "Its branch did not finish."
        outcomes.fall_short(
            outcome, Shortfall("item_failed", f"{name} is {status}: {why}", [asked])
        )
    else:
        outcome.succeeded = [asked]
    return [(outcome, {"status": status, "answer": run.answer, "rows": gathered.rows})]
