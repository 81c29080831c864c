"""Draws a report as one SVG: tokens by strategy, with how much of each answer was right."""

import math
import textwrap
from html import escape
from pathlib import Path

from sac import terminal
from sac.eval.results import Report, Total
from sac_agent.run import StrategyName

WIDTH, MARGIN, LANE = 840, 32, 68
BAR_LEFT, BAR_WIDTH, BAR_HEIGHT = 216, 350, 30
VERDICT_LEFT = 672
LINE_CHARACTERS, LINE = 105, 20
LABELS: dict[StrategyName, tuple[str, str]] = {
    "code": ("Search as code", "writes a program"),
    "tools": ("Search as tools", "searches, fetches, reads"),
    "single": ("One search", "reads the top hits once"),
}
# The chart brings its own background, so it reads on a page of either colour whichever it takes.
STYLE = """
text { font: 13px -apple-system, "Segoe UI", "Noto Sans", Helvetica, Arial, sans-serif;
  fill: #59636e }
.card { fill: #fff; stroke: #d1d9e0 } .rule { stroke: #d1d9e0 }
.title { font-size: 24px } .name { font-size: 15px }
.title, .name { font-weight: 600; fill: #1f2328 }
.bar { fill: #afb8c1 } .code { fill: #0969da } .right { fill: #1a7f37 } .wrong { fill: #bc4c00 }
@media (prefers-color-scheme: dark) {
  text { fill: #9198a1 } .card { fill: #0d1117; stroke: #3d444d } .rule { stroke: #3d444d }
  .title, .name { fill: #f0f6fc }
  .bar { fill: #4f5966 } .code { fill: #4493f8 } .right { fill: #3fb950 } .wrong { fill: #f0883e }
}
"""


def draw(report: Report | str | Path, caption: str | None = None) -> str:
    """The chart of a report, or of a saved one. `caption` replaces the line under the title."""
    report = report if isinstance(report, Report) else Report.read(report)
    totals, title = report.totals(), headline(report) or "Tokens by strategy"
    lines = textwrap.wrap(terminal.brief(caption or _caption(report), 600), LINE_CHARACTERS)
    top = 84 + LINE * len(lines)
    height = top + LANE * len(totals) + 40
    most = max([1, *(total.usage.total_tokens for total in totals.values())])
    said = (f"{name}: {t.usage.total_tokens:,} tokens, {_verdict(t)}" for name, t in totals.items())
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img">',
        f"<title>{title}</title><desc>{'; '.join(said)}</desc><style>{STYLE}</style>",
        f'<rect class="card" x=".5" y=".5" width="{WIDTH - 1}" height="{height - 1}" rx="12"/>',
        _text(MARGIN, 52, title, "title"),
        *(_text(MARGIN, 78 + LINE * n, line) for n, line in enumerate(lines)),
        *(_lane(top + LANE * n, *item, most) for n, item in enumerate(totals.items())),
        f'<path class="rule" d="M{BAR_LEFT - 0.5} {top + 4}v{LANE * len(totals) - 8}"/>',
        _text(BAR_LEFT, height - 22, "Tokens, input and output, over all model calls"),
        "</svg>\n",
    ]
    return "\n".join(parts)


def headline(report: Report) -> str | None:
    saving = report.saving()
    if saving is None or abs(saving) < 0.01:
        return None
    share = math.floor(round(abs(saving) * 100, 6))
    return f"{share:,}% {'fewer' if saving > 0 else 'more'} tokens than search as tools"


def _caption(report: Report) -> str:
    tasks = {result.task for result in report.results}
    what = f"{len(tasks):,} tasks, summed."
    if len(tasks) == 1:
        what = f"“{terminal.brief(report.results[0].question, 150)}”"
    return f"{what} Model: {report.model}." if report.model else what


def _lane(top: int, strategy: StrategyName, total: Total, most: int) -> str:
    name, does = LABELS[strategy]
    tokens, calls = total.usage.total_tokens, total.usage.model_calls
    width, upper, lower = max(2, round(BAR_WIDTH * tokens / most)), top + 30, top + 48
    parts = [
        _text(MARGIN, upper, name, "name"),
        _text(MARGIN, lower, does),
        f'<rect class="bar {strategy}" x="{BAR_LEFT}" y="{top + (LANE - BAR_HEIGHT) // 2}" '
        f'width="{width}" height="{BAR_HEIGHT}" rx="3"/>',
        _text(BAR_LEFT + width + 10, upper, f"{tokens:,}", "name"),
        _text(BAR_LEFT + width + 10, lower, f"{calls:,} call{'s' * (calls != 1)}"),
        _text(
            VERDICT_LEFT,
            upper,
            _verdict(total),
            "name right" if total.right == total.tasks else "name wrong",
        ),
        _text(VERDICT_LEFT, lower, _detail(total)),
    ]
    return "\n".join(parts)


def _verdict(total: Total) -> str:
    if total.tasks > 1:
        return f"{total.right:,} of {total.tasks:,} right"
    if total.right or total.failed:
        return "Fully right" if total.right else "Did not end"
    return "Partly right" if total.rows and total.rows.found else "Wrong"


def _detail(total: Total) -> str:
    if total.failed and total.tasks > 1:
        return f"{total.failed:,} did not end"
    if not (rows := total.rows):
        return ""
    if rows.wrong:
        return f"{rows.found:,} of {rows.wanted:,}, {rows.wrong:,} wrong"
    return f"{rows.found:,} of {rows.wanted:,} rows"


def _text(x: int, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" class="{style}">{escape(text)}</text>'
