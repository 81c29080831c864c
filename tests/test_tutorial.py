"""Runs the tutorial's commands in a shell. A scripted model replies with the page's program."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.fixtures.model import run, said

PAGE = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")
BLOCKS = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGE)


def shows(output, line):
    """Spacing is free, and "..." stands for anything."""
    pattern = ".*".join(re.escape(part.strip()) for part in " ".join(line.split()).split("..."))
    return re.search(pattern, " ".join(output.split()))


def reads_days(request):
    days = re.search(r"(\d+) days", said(request)[0])
    return json.dumps({"1": {"quote": days[0], "value": int(days[1])}, "2": None})


def test_the_tutorials_commands_print_what_it_shows(model_server, tmp_path):
    model_server.script(run(dict(BLOCKS)["python"]), otherwise=reads_days)
    environment = {
        **os.environ,
        **model_server.environment,
        "SAC_HOME": str(tmp_path / "home"),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    output = ""
    for language, text in BLOCKS:
        if language == "sh":
            command = ["sh", "-ec", text]
            done = subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            output = done.stdout + done.stderr
            assert done.returncode == (1 if "exits with status 1" in text else 0), output
        elif language == "text":
            assert all(shows(output, line) for line in text.splitlines()), output
    assert len(model_server.requests) == 1 + 6  # the program, and a reading of each file
