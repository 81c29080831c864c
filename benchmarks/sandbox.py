"""What the sandbox adds to the interpreter: a parser, an empty step, large variables, start-up."""

import contextlib
import io
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pydantic_monty import Monty

from benchmarks.measure import compare, documents, report
from sac_sandbox.local import LocalSandbox
from sac_sandbox.port import Finished, Outcome, Setting, Start
from sac_sdk.filters import View
from sac_sdk.index.sqlite import SqliteIndex

SETTING = Setting(view=View("default"), seconds=120, index_calls=0)

# Model-written, from one look at a page.
PARSER = r"""
import re
from collections import Counter

def label(name, text):
    m = re.search(rf"^{name}\n(.+)$", text, re.M)
    return m.group(1).strip() if m else None

rows = []
for d in docs:
    text = d["text"]
    parts = re.split(r"(?m)^#{3,4} (?=CVE-\d{4}-\d+)", text)
    block = re.search(r"Fixed in\n((?:\* .+\n?)+)", parts[0])
    if not block:
        continue
    fixes = []
    for line in block.group(1).splitlines():
        m = re.match(r"\* (?P<product>[A-Za-z][\w ]*?) (?P<version>\d[\w.]*)$", line)
        if m:
            fixes.append((m.group("product"), m.group("version"), line))
    announced = label("Announced", parts[0])
    for part in parts[1:]:
        head = re.match(r"(CVE-\d{4}-\d+):?\s*(.*)", part)
        impact = label("Impact", part) or label("Impact", parts[0])
        bugs = re.findall(r"\bBug (\d+)", part)
        for product, version, line in fixes:
            rows.append({
                "cve": head.group(1), "title": re.sub(r"\s+", " ", head.group(2)),
                "impact": impact, "product": product, "version": version, "date": announced,
                "bugs": len(bugs), "source": d["url"], "quote": [head.group(0), line],
            })
print(len(rows), Counter(r["impact"] for r in rows).most_common(3))
"""


def step(sandbox: LocalSandbox, job: Start) -> tuple[Outcome, bytes]:
    outcome = sandbox.run(SETTING, job)
    assert isinstance(outcome.end, Finished), outcome.end
    assert outcome.end.dump and not outcome.end.error, outcome
    return outcome, outcome.end.dump


def processor_medians(*works: Callable[[], object], rounds: int = 7) -> list[float]:
    """Seconds for each, in this process and in the interpreters that it starts."""

    def used() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    def seconds(work: Callable[[], object]) -> float:
        start = used()
        work()
        time.sleep(0.1)  # a child's time counts once it has been reaped
        return used() - start

    taken = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*taken, strict=True)]


def parser(sandbox: LocalSandbox, pages: list[dict[str, str]]) -> None:
    """The whole step, with its process, its load and its dump, against the bare program."""
    _, dump = step(sandbox, Start("docs = params.pop('docs')", params={"docs": pages}))
    printed: set[str] = set()

    def ours() -> None:
        printed.add(step(sandbox, Start(PARSER, dump))[0].output)

    def cpython() -> None:
        re.purge()  # each side compiles its patterns
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(PARSER, {"docs": pages})
        printed.add(output.getvalue())

    name = "Regex parser, whole step"
    compare(name, ours, cpython, baseline_name="CPython", at_most=1.5, rounds=15)
    whole, native = (seconds * 1e3 for seconds in processor_medians(ours, cpython))
    report(f"{name}, CPU time", whole, native, baseline_name="CPython")
    assert len(printed) == 1, printed


def empty_step(sandbox: LocalSandbox) -> None:
    def bare() -> None:
        with Monty() as pool, pool.checkout() as monty:
            monty.feed_run("pass")

    def ours() -> None:
        step(sandbox, Start("pass"))

    compare("Empty step", ours, bare, baseline_name="Monty's start", at_most=2, rounds=101)


def large_variables(sandbox: LocalSandbox, pages: list[dict[str, str]]) -> None:
    _, dump = step(sandbox, Start("docs = params.pop('docs')", params={"docs": pages}))
    with Monty() as pool, pool.checkout() as monty:
        monty.feed_run("pass", inputs={"docs": pages})
        state = monty.dump()

    def bare() -> None:
        with Monty() as pool, pool.checkout() as monty:
            monty.load_session(state)
            monty.feed_run("n = len(docs)")
            monty.dump()

    compare(
        f"Step with {len(state) / 1e6:.0f} MB of variables ({len(dump) / 1e6:.1f} MB compressed)",
        lambda: step(sandbox, Start("n = len(docs)", dump)),
        bare,
        baseline_name="Monty's load and dump",
        at_most=2,
    )


def imports() -> None:
    def importing(modules: str) -> None:
        subprocess.run([sys.executable, "-c", f"import {modules}"], check=True)

    compare(
        "Importing the sandbox",
        lambda: importing("sac_sandbox.local, sac_sdk.index.opensearch"),
        lambda: importing("pydantic_monty, msgspec, opensearchpy"),
        baseline_name="its libraries",
    )


def main() -> None:
    pages = [
        {"url": page.url or "", "title": page.title, "text": page.text}
        for page in documents("advisories")
    ]
    with tempfile.TemporaryDirectory() as folder:
        sandbox = LocalSandbox(SqliteIndex(Path(folder) / "index.db"))
        empty_step(sandbox)
        large_variables(sandbox, pages)
        parser(sandbox, [page for page in pages if "mozilla.org" in page["url"]])
    imports()


if __name__ == "__main__":
    main()
