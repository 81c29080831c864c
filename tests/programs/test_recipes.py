"""Runs the recipes in docs/guides/scheduling.md as their schedulers would."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.fixtures.api import serving
from tests.fixtures.recalls import card

PAGE = (Path(__file__).parents[2] / "docs/guides/scheduling.md").read_text()
BLOCKS = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))


@pytest.fixture
def recalls_host(request, model_server, tmp_path):
    if request.getfixturevalue("recipe") is cron:
        yield model_server, {}
        return
    with serving(tmp_path / "server", model_server.environment) as served:
        yield model_server, served.environment


def shell(command, home, **environment):
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/sac").symlink_to(Path(sys.executable).with_name("sac"))
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", **environment}
    return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)


def cron(recalls, home):
    (home / "recalls.sh").write_text(BLOCKS["sh"])
    command = BLOCKS["crontab"].splitlines()[-1].split(maxsplit=5)[-1]
    done = shell(["sh", "-c", command], home, SAC_HOME=str(home.parent / "home"))
    return done.returncode, done.stdout + done.stderr


def actions(recalls, home):
    [job] = yaml.safe_load(BLOCKS["yaml"])["jobs"].values()
    settings = {**recalls.environment, "SOURCE": recalls.sitemap}
    assert settings.keys() <= job["env"].keys()
    runner = {"PATH": f"{home}/.local/bin:/usr/bin:/bin", "GITHUB_STEP_SUMMARY": "summary.md"}
    done = shell(["bash", "-e", "-c", job["steps"][1]["run"]], home, **settings, **runner)
    return done.returncode, (home / "summary.md").read_text()


@pytest.mark.parametrize("recipe", [cron, actions])
def test_a_recipe_tells_news_from_a_failure_and_from_drift(recipe, recalls, tmp_path):
    def week():
        home = Path(tempfile.mkdtemp(dir=tmp_path))
        status, report = recipe(recalls, home)
        [table] = home.glob("*.csv")
        return status, report, table.read_text()

    recalls.post(cards_4=card("iron", "high"))
    status, report, table = week()
    assert status == 0 and "1 added" in report and "added,iron" in table

    recalls.site.pages["/sitemap.xml"] = (403, {}, "")
    status, report, table = week()
    assert status == 1 and "403" in report and "0 removed" in report

    recalls.post(cards_5=card("heater", "high", label="Hazard level"))
    status, report, table = week()
    assert status == 3 and f"Drift: {recalls.source}" in report
