"""Measures the strategies on questions with known answers. docs/guides/eval.md is its manual."""

from sac.eval.chart import draw
from sac.eval.results import Report, Result
from sac.eval.scoring import judge
from sac.eval.tasks import Task, read_tasks

__all__ = ["Report", "Result", "Task", "draw", "judge", "read_tasks"]
