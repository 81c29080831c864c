"""A run in a notebook: as a table, and as a data frame."""

import warnings
from html import escape
from importlib import import_module
from typing import Any

import msgspec

from sac_api.runs.export import columns
from sac_api.schemas import Run
from sac_sdk.errors import Invalid
from sac_sdk.messages.reading import caveat
from sac_sdk.text import clip, lines

SHOWN_ROWS = 50
SHOWN_CHARACTERS = 500
TEXT = 'style="white-space:pre-wrap;text-align:left;vertical-align:top"'


def html(run: Run) -> str:
    """The status comes first. No text of the run's becomes markup, a link or a formula."""
    count, rows = _count(run), run.rows[:SHOWN_ROWS]
    if len(rows) < run.row_count:
        count += f", of which {len(rows)} are shown"
    parts = [f"<p><b>{escape(run.status)}</b>: {count}</p>"]
    parts += [f"<p {TEXT}>{escape(text)}</p>" for text in _said(run)]
    if rows:
        names = columns(rows)
        head = "".join(f"<th {TEXT}>{_cell(name)}</th>" for name in names)
        cells = ("".join(f"<td {TEXT}>{_cell(row.get(n))}</td>" for n in names) for row in rows)
        body = "".join(f"<tr>{line}</tr>" for line in cells)
        parts.append(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")
    # Without these classes, MathJax would typeset whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def plain(run: Run) -> str:
    return lines(f"{run.status}: {_count(run)}", *_said(run))


def _count(run: Run) -> str:
    return f"{run.row_count:,} row{'s' * (run.row_count != 1)}"


def _said(run: Run) -> list[str]:
    return list(filter(None, [run.error, *(one.summary for one in run.coverage), run.answer]))


def _cell(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    return "" if value is None else escape(clip(_as_text(value), SHOWN_CHARACTERS))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def frame(run: Run, library: str) -> Any:
    try:
        module = import_module(library)
    except ImportError:
        raise Invalid(f"This needs {library}. Install it: pip install {library}") from None
    if lack := _lack(run):
        warnings.warn(lack, stacklevel=3)
    table = {name: [row.get(name) for row in run.rows] for name in columns(run.rows)}
    if library == "pandas":
        long = {name: values for name, values in table.items() if _has_long_integers(values)}
        exact = {name: module.Series(values, dtype=object) for name, values in long.items()}
        return module.DataFrame(table | exact)
    return module.DataFrame({name: _of_one_type(values) for name, values in table.items()})


def _lack(run: Run) -> str:
    """A frame has no place for it."""
    status = f"The run is {run.status}, so rows may be missing. {run.error or ''}".strip()
    page = f"These are the first {len(run.rows):,} of {run.row_count:,} rows. `get` reads them all."
    return lines(
        status * (run.status != "completed"),
        page * (len(run.rows) < run.row_count),
        caveat(run.coverage),
    )


def _has_long_integers(values: list[Any]) -> bool:
    """Such as ids. They would lose their last digits in a column of floats."""
    return any(isinstance(value, int) and abs(value) > 2**53 for value in values)


def _of_one_type(values: list[Any]) -> list[Any]:
    """As Polars needs a column to be. What cannot be made so without loss becomes text."""
    kinds = {type(value) for value in values if value is not None}
    if list in kinds:
        lists = [[value] if not isinstance(value, list | None) else value for value in values]
        items = iter(_of_one_type([item for each in lists for item in each or []]))
        return [each and [next(items) for _ in each] for each in lists]
    if kinds == {int, float} and not _has_long_integers(values):
        return [None if value is None else float(value) for value in values]
    if len(kinds) > 1 or dict in kinds:
        return [None if value is None else _as_text(value) for value in values]
    return values
