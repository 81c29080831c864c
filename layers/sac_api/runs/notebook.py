"""A run in a notebook: as a table, and as a data frame."""

import warnings
from html import escape
from importlib import import_module
from typing import Any

import msgspec

from sac_api.runs.export import columns
from sac_api.schemas import Run
from sac_sdk.errors import Invalid
from sac_sdk.text import clip

SHOWN_ROWS = 50
SHOWN_CHARACTERS = 500
TEXT = 'style="white-space:pre-wrap;text-align:left;vertical-align:top"'


def html(run: Run) -> str:
    """The status comes first. No text of the run's becomes markup, a link or a formula."""
    count = f"{run.row_count:,} row{'s' * (run.row_count != 1)}"
    rows = run.rows[:SHOWN_ROWS]
    if len(rows) < run.row_count:
        count += f", of which {len(rows)} are shown"
    said = [run.error, *(one.summary for one in run.coverage), run.answer]
    parts = [f"<p><b>{escape(run.status)}</b>: {count}</p>"]
    parts += [f"<p {TEXT}>{escape(text)}</p>" for text in said if text]
    if rows:
        names = columns(rows)
        head = "".join(f"<th {TEXT}>{_cell(name)}</th>" for name in names)
        lines = ("".join(f"<td {TEXT}>{_cell(row.get(n))}</td>" for n in names) for row in rows)
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        parts.append(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")
    # Without these classes, MathJax would typeset whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _cell(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    return "" if value is None else escape(clip(_as_text(value), SHOWN_CHARACTERS))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def frame(run: Run, library: str) -> Any:
    try:
        data_frame = import_module(library).DataFrame
    except ImportError:
        raise Invalid(f"This needs {library}. Install it: pip install {library}") from None
    if run.status != "completed":
        why = f"The run is {run.status}, so rows may be missing. {run.error or ''}"
        warnings.warn(why.strip(), stacklevel=3)
    table = {name: [row.get(name) for row in run.rows] for name in columns(run.rows)}
    if library == "pandas":
        return data_frame(table)
    return data_frame({name: _of_one_type(values) for name, values in table.items()})


def _of_one_type(values: list[Any]) -> list[Any]:
    """As Polars needs a column to be. What cannot be made so without loss becomes text."""
    kinds = {type(value) for value in values if value is not None}
    if list in kinds:
        lists = [[value] if not isinstance(value, list | None) else value for value in values]
        items = iter(_of_one_type([item for each in lists for item in each or []]))
        return [each and [next(items) for _ in each] for each in lists]
    if kinds == {int, float}:
        return [None if value is None else float(value) for value in values]
    if len(kinds) > 1 or dict in kinds:
        return [None if value is None else _as_text(value) for value in values]
    return values
