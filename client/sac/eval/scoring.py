"""Judges a run against a task by rule, whatever the run named its columns. No model is asked."""

import hashlib
import re
from functools import cache
from urllib.parse import unquote

import msgspec

from sac.eval.results import Result, RowScore
from sac.eval.tasks import SOURCE, Expected, Task, listed
from sac_api.schemas import Run
from sac_sdk.rows import Row

_EVIDENCE = ("source", "quote", "unquoted")
_ADDRESS = re.compile(r"\b(?:https?|file|s3):/\S+")
# Not the digits of an identifier, a date or a version.
_NUMBER = re.compile(
    r"(?<![\w.-])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?!\d|[.,-]\d)", re.ASCII
)
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_DENIAL = re.compile(r"\b(?:no|not|none|nothing|neither|cannot|unable)\b|n['’]t\b", re.IGNORECASE)
_EXAMPLES = 3


def judge(task: Task, run: Run) -> Result:
    """How `run` did at `task`, and what it cost."""
    faults = _answer_faults(task, run)
    rows = None
    if task.rows is not None:
        rows, row_faults = _score(task, run.rows)
        faults += row_faults
    if run.status not in ("completed", "incomplete"):
        faults = [run.error or f"The run is {run.status}."]
    elif faults and run.error:
        faults.insert(0, run.error)
    return Result(
        task=task.name,
        kind=task.kind,
        question=task.question,
        strategy=run.strategy,
        run=run.id,
        collection=run.collection,
        status=run.status,
        right=not faults,
        faults=faults,
        rows=rows,
        usage=run.usage,
        seconds=round(((run.ended or run.created) - run.created).total_seconds(), 3),
        judged_by=fingerprint(task),
    )


def fingerprint(task: Task) -> str:
    return hashlib.sha256(msgspec.json.encode(task, order="sorted")).hexdigest()[:16]


def _answer_faults(task: Task, run: Run) -> list[str]:
    answer, faults = run.answer or "", []
    for wanted in map(listed, listed(task.answer_contains)):
        if not any(_states(answer, value) for value in wanted):
            faults.append(f"The answer lacks {' or '.join(wanted)}.")
    if task.number is not None and task.number not in _numbers(answer):
        faults.append(f"The answer lacks the number {task.number:.15g}.")
    sources = [each.url for each in run.citations] + [str(row.get(SOURCE)) for row in run.rows]
    if task.url and not any(_among(source, listed(task.url)) for source in sources):
        faults.append(f"It does not cite {' or '.join(listed(task.url))}.")
    if task.abstain and (run.rows or not _DENIAL.search(answer)):
        faults.append("It does not say that the documents hold no answer.")
    return faults


def _numbers(text: str) -> set[float]:
    text = _ADDRESS.sub(" ", text)
    words = set(re.findall(r"[a-z-]+", text.lower()))
    spelt = {float(n) for n, word in enumerate(_SMALL_NUMBERS.split()) if word in words}
    return spelt | {float(found.replace(",", "")) for found in _NUMBER.findall(text)}


def _score(task: Task, rows: list[Row]) -> tuple[RowScore, list[str]]:
    expected = task.expected()
    found: set[object] = set()
    wrong = []
    for row in rows:
        cells = [
            str(cell)
            for name, value in row.items()
            if name not in _EVIDENCE
            for cell in listed(value)
            if cell is not None
        ]
        source, text = str(row.get(SOURCE)), " | ".join(cells)
        hits = [(key, want) for key, want in expected if _matches(source, text, want)]
        if hits:
            # A row counts once, for what it names most exactly, however much else it mentions.
            found.add(max(hits, key=lambda hit: (_exact(cells, hit[1]), hit[0] not in found))[0])
        else:
            wrong.append(f"{text[:120]} ({source})")
    missing = {key: want for key, want in expected if key not in found}
    wanted = task.n or len(found) + len(missing)
    faults = []
    if len(found) < wanted:
        examples = [", ".join(v[0] for v in want.values()) for want in missing.values()]
        faults.append(f"Missing rows: {wanted - len(found):,}, as {_some(examples)}")
    if wrong:
        faults.append(f"Wrong rows: {len(wrong):,}, as {_some(wrong)}")
    return RowScore(len(rows), len(wrong), min(len(found), wanted), wanted), faults


def _some(examples: list[str]) -> str:
    return "; ".join(examples[:_EXAMPLES])


def _matches(source: str, text: str, want: Expected) -> bool:
    if SOURCE in want and not _among(source, want[SOURCE]):
        return False
    own = (values for name, values in want.items() if name != SOURCE)
    return all(any(_states(text, value) for value in values) for values in own)


def _exact(cells: list[str], want: Expected) -> int:
    return sum(any(value in cells for value in values) for values in want.values())


def _among(source: str, wanted: list[str]) -> bool:
    """A file is named by the end of its path, so that tasks can move between machines."""
    if source in wanted:
        return True
    if not source.startswith(("file:", "s3:")):
        return False
    return unquote(source).endswith(tuple(f"/{name.removeprefix('./')}" for name in wanted))


def _states(text: str, value: str) -> bool:
    return bool(_pattern(value).search(text if _ADDRESS.match(value) else _ADDRESS.sub(" ", text)))


@cache
def _pattern(value: str) -> re.Pattern[str]:
    """Finds a value whole: 8.4 in "v8.4" and "8.4.0", but not in "18.4" or "8.4.1"."""
    value = re.sub(r"(?<=\d)(\.0)+$", "", value.strip())
    body = r"\s+".join(map(re.escape, value.split()))
    if re.fullmatch(r"[1-9]\d{3,}", value, re.ASCII):
        body = f"{int(value):,}".replace(",", ",?")
    start = r"(?<!\d)(?<!\d\.)" if value[0].isdigit() else _outside_a_word(value[0], "<!")
    end = r"(\.0+)*(?!\.?\d)" if value[-1].isdigit() else _outside_a_word(value[-1], "!")
    return re.compile(start + body + end, re.IGNORECASE)


def _outside_a_word(character: str, look: str) -> str:
    # Scripts without letter case, such as Chinese, do not set their words apart.
    return rf"(?{look}[^\W\d_])" if character.lower() != character.upper() else ""
