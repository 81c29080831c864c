"""Writes the reference in docs/sdk.md: `python -m sac_sdk.manual docs/sdk.md`."""

import sys
from pathlib import Path
from typing import get_args

from sac_sdk.registry import FUNCTIONS, Stage

MARK = "<!-- Written from the definitions by `python -m sac_sdk.manual docs/sdk.md`. -->\n"


def updated(page: str) -> str:
    """The page with all that follows the mark written afresh."""
    parts = [page.partition(MARK)[0] + MARK]
    for stage in get_args(Stage):
        parts.append(f"## {stage}\n")
        for function in (one for one in FUNCTIONS.values() if one.stage == stage):
            parts += [
                f"### {function.name}\n",
                f"```text\n{function.usage()}\n    {function.gist}\n```\n",
                f"{function.details}\n",
                f"```python\n{function.example}\n```\n",
            ]
    return "\n".join(parts)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(updated(path.read_text("utf-8")), "utf-8")
