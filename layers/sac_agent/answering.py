"""Accepts an answer, or says what is wrong with it."""

from sac_agent.context import Work
from sac_agent.models.conversation import Replied
from sac_agent.run import Verdict
from sac_agent.runs import citations, ledger


def conclude(work: Work, answer: str | None) -> str | None:
    """End the run with this answer, or return an objection for the model, once."""
    run = work.run
    mended = run.answer is not None
    problems = list(run.shortfalls)
    if answer is not None:
        seen = "\n".join(turn.text for turn in run.turns if not isinstance(turn, Replied))
        retrieved = ledger.total(work.claim).retrieved
        run.answer, run.citations, unknown = citations.check(answer, retrieved, seen)
        if unknown and run.turns:
            problem = f"The answer cites what the run did not retrieve: {', '.join(unknown[:5])}."
            if not mended:
                return f"{problem} Cite only documents that you retrieved."
            problems.append(problem)
    if len(problems) > 3:
        problems[3:] = [f"And {len(problems) - 3:,} more."]
    error = " ".join(problems) or None
    run.verdict = Verdict("incomplete" if error else "completed", error, final=True)
    return None
