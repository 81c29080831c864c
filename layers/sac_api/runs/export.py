"""Rows as a text file. `workbook.py` writes the remaining format."""

import csv
import io
import re
from typing import Literal

import msgspec

from sac_api.http.messages import XLSX
from sac_sdk.rows import EVIDENCE, Row

TextFormat = Literal["csv", "json", "jsonl"]
Format = Literal[TextFormat, "xlsx"]
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "xlsx": XLSX,
}
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def columns(rows: list[Row]) -> list[str]:
    """Every column in the order first seen, with the evidence last."""
    seen = dict.fromkeys(column for row in rows for column in row)
    return [name for name in seen if name not in EVIDENCE] + [n for n in EVIDENCE if n in seen]


def export(rows: list[Row], kind: TextFormat, names: list[str] | None = None) -> bytes:
    if kind == "json":
        return msgspec.json.format(msgspec.json.encode(rows)) + b"\n"
    if kind == "jsonl":
        return msgspec.json.Encoder().encode_lines(rows)
    names = names or columns(rows) or list(EVIDENCE)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    return text.getvalue().encode()


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if not isinstance(value, str):
        return msgspec.json.encode(value).decode()
    # A spreadsheet would run such text as a formula; after an apostrophe it shows it.
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
