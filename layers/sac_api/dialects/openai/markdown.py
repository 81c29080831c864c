"""Rows and programs as Markdown, in which what a document says stays text."""

import re

import msgspec

from sac_agent.run import Step
from sac_api.dialects import limits
from sac_sdk.rows import Row
from sac_sdk.text import lines

MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]")
PLAIN_URL = re.compile(r"https?://[^\s<>|\\`]+")
EVIDENCE = ("source", "quote", "unquoted")


def table(rows: list[Row], total: int, run_id: str) -> str:
    rows = rows[: limits.CHAT_ROWS]
    names = [*dict.fromkeys(name for row in rows for name in row if name not in EVIDENCE)]
    names = [*(names or ["quote"]), "source"]
    head = [_line(names), "|" + " --- |" * len(names)]
    room = limits.CHAT_TABLE_CHARACTERS - sum(map(len, head))
    body = []
    for row in rows:
        line = _line([row.get(name) for name in names])
        if (room := room - len(line) - 1) < 0:
            break
        body.append(line)
    shown = "\n".join([*head, *body]) if body else ""
    if len(body) == total:
        return shown
    rest = f"`sac runs show {run_id} --out rows.csv` saves them all."
    return f"{shown}\n\nThis shows {len(body):,} of {total:,} rows. {rest}".lstrip()


def workings(steps: list[Step]) -> list[str]:
    """Each program, and the output of each that has ended."""
    blocks = []
    for step in steps:
        blocks.append(_fenced(step.code, "python"))
        if step.state != "running":
            blocks.append(_fenced(lines(step.output, step.error) or "(no output)", "text"))
    return blocks


def _fenced(text: str, language: str) -> str:
    fence = "`" + max(["``", *re.findall("`+", text)], key=len)
    return f"{fence}{language}\n{text}\n{fence}\n"


def _line(values: list[str] | list[object]) -> str:
    return "| " + " | ".join(map(_cell, values)) + " |"


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if value is None:
        return ""
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    if PLAIN_URL.fullmatch(text):
        return f"<{text}>"
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
