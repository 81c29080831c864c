"""Every limit in the code. `python -m tests.limits.table` writes the limits page from them."""

import ast
import re
import runpy
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/reference/limits.md"
AREAS = {
    "sac_agent": "Runs",
    "sac_sandbox": "Programs",
    "sac_sdk": "SDK calls",
    "sac_sdk.index": "Index",
    "sac_ingest": "Ingest",
    "sac_web": "The web",
    "sac_agent.programs": "Saved programs",
    "sac_api": "HTTP API",
    "sac_api.dialects": "Other clients",
}
HOSTED = {
    "RequestsPerSecond": ("Requests, past which the gateway answers 429", "a second"),
    "GatewaySeconds": ("One request; a run that needs longer answers 202", "seconds"),
    "MapConcurrency": ("Slices of one run at work at once", "slices"),
    "RunDays": ("How long runs and their rows are kept", "days"),
}
HEAD = """\
# Limits

Past a limit comes a refusal that says what to do instead, or a result that says it was cut. Some
rows are not refusals but the sizes in which work is done, such as a page or a sample. The operator
can change the [ceilings of a run](../guides/security.md#money). The rest are constants in each
package's `limits.py`, from which `uv run python -m tests.limits.table` writes this page.

The tests try each limit at its value and past it, under a cap on memory and time. They lower the
costly ones. `make bench TOPICS=limits` tries all but a few of those at full size, and
[benchmarks](benchmarks.md) has the figures. The last rows are
[parameters of the stack](../guides/deploy.md). AWS enforces them, so they have not been tried.

| Area | What it bounds | Limit | Name |
|---|---|--:|---|
"""


@dataclass(frozen=True)
class Limit:
    package: str
    name: str
    value: int
    what: str
    unit: str


def sources():
    return sorted(p for top in ("sdk", "layers", "client") for p in (ROOT / top).rglob("*.py"))


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts[1:]).removesuffix(".__init__")


def limits():
    """By full name, as in `sac_sdk.HITS`."""
    found = {}
    for path in (each for each in sources() if each.name == "limits.py"):
        text, values = path.read_text("utf-8"), runpy.run_path(str(path))
        package, lines = module_of(path).removesuffix(".limits"), text.splitlines()
        for node in (each for each in ast.parse(text).body if isinstance(each, ast.Assign)):
            name, written = node.targets[0].id, "\n".join(lines[node.lineno - 1 : node.end_lineno])
            said = re.search(r"# (.+) \((.+)\)$", written, re.MULTILINE)
            assert said, f"{path}: write `{name} = value  # What it bounds (unit)`."
            found[f"{package}.{name}"] = Limit(package, name, values[name], *said.groups())
    return found


def page():
    order = list(AREAS)
    rows = (
        f"| {AREAS[each.package]} | {each.what} | {amount(each)} | `{each.name}` |\n"
        for each in sorted(limits().values(), key=lambda each: order.index(each.package))
    )
    return HEAD + "".join([*rows, *hosted_rows()])


def hosted_rows():
    template = yaml.load((ROOT / "template.yaml").read_text("utf-8"), yaml.BaseLoader)
    for name, (what, unit) in HOSTED.items():
        default = template["Parameters"][name]["Default"]
        yield f"| Hosted stack | {what} | {default} {unit} | `{name}` |\n"


def amount(limit):
    for size, unit in ((2**30, "GiB"), (2**20, "MiB"), (10**9, "GB"), (10**6, "MB")):
        if limit.unit == "bytes" and limit.value % size == 0:
            return f"{limit.value // size:,} {unit}"
    return f"{limit.value:,} {limit.unit}"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
