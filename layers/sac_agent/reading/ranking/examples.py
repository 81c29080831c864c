"""Passages that the reader invents for a column. They give the ranker the documents' own words."""

import re
from collections import Counter

from sac_agent.reading import prompts
from sac_agent.reading.cells import Cells
from sac_agent.reading.reader import Job
from sac_sdk.messages.reading import Text


def of(cells: Cells) -> list[str]:
    return cells.cache.get("", "examples", list[str]) or []


def asking(columns: list[Cells], texts: list[Text]) -> list[Job]:
    """The reader sees only the commonest short words, which tell it the language."""
    starts = (text.text[:2_000] for text in texts[:: max(1, len(texts) // 100)])
    counts = Counter(word for start in starts for word in re.findall(r"[^\W\d]{2,6}\b", start))
    words = [word for word, _ in counts.most_common(25)]
    return [
        _job(cells, words) for cells in columns if cells.cache.get("", "examples", list) is None
    ]


def _job(cells: Cells, words: list[str]) -> Job:
    def screen(reply: str) -> list[Job]:
        """Only those that the reader itself would pick are kept, as each may be used to test it."""
        examples = prompts.examples_in(reply)

        def keep(reply: str) -> list[Job]:
            picked = prompts.numbers_in(reply)
            cells.cache.put("", "examples", [one for n, one in enumerate(examples) if n in picked])
            return []

        if not examples:
            return keep("0")
        return [Job(prompts.for_screening(cells.column, examples), keep, _do_without)]

    return Job(prompts.for_examples(cells.column, words), screen, _do_without)


def _do_without(_: str) -> None:
    """The ranker starts from the question's own words."""
