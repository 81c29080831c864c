"""`sac doctor --full`: a little of everything that a user does, in a collection of its own."""

import platform
import re
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from sac.client import Client
from sac.transports.port import Api
from sac_api.limits import BODY_BYTES
from sac_api.schemas import Check, Run
from sac_sdk.errors import SacError

RUN_SECONDS, RUN_TOKENS = 300, 60_000
LOCKERS = {"kim": 731, "ravi": 408, "noor": 952}
FAN_OUT = """
def quote(doc):
    emit([{"id": doc["id"], "source": doc["id"], "quote": doc["text"]}], key="id")
parallel(quote, fetch(["kim", "ravi", "noor"]))
"""
EXTRACT = 'print(extract(fetch(["ravi"]), "Find the locker.", {"locker": int})[0]["data"])'
FIND = 'emit(find("It says which locker Kim has.", docs=fetch(["kim", "ravi", "noor"])))'
LIBRARIES = ("serverless-search-as-code", "anthropic", "boto3", "openai")
# An account's number, and the names by which a stack's parts can be reached.
_PRIVATE = re.compile(r"\b\d{12}\b|[\w.-]+(?=\.(execute-api|[\w-]+\.es|openai\.azure)\.)")


class _Trial:
    def __init__(self, client: Client, folder: Path) -> None:
        self.client, self.folder = client, folder
        self.name = f"doctor-{uuid.uuid4().hex[:8]}"

    def records(self) -> str:
        records = [
            {"id": name, "text": f"{name.title()} has locker {number}.", "floor": place}
            for place, (name, number) in enumerate(LOCKERS.items())
        ]
        self._ingest(*records)
        return "Three records were indexed."

    def upload(self) -> str:
        # Too large for a request, so that it goes by way of the bucket and the queue.
        (file := self.folder / "keys.md").write_text(f"Spare{' ' * BODY_BYTES}keys.")
        self._ingest(file)
        _expect(self.client.search("spare", collection=self.name), "The file is not found.")
        return f"A file of {file.stat().st_size / 1e6:.0f} MB was indexed."

    def search(self) -> str:
        hits = self.client.search("Kim", collection=self.name)
        _expect([hit["id"] for hit in hits] == ["kim"], "It found the wrong documents.")
        return "It found the right document."

    def scope(self) -> str:
        scoped = Api(self.client.api.transport, {"where": {"floor": 1}})
        body = {"query": "locker", "collection": self.name}
        hits = scoped.call("POST", "/v1/search", body)["results"]
        _expect([hit["id"] for hit in hits] == ["ravi"], "It found the wrong documents.")
        return "A search within a scope found only what is in it."

    def fan_out(self) -> str:
        run = self._run(code=FAN_OUT)
        _expect(run.row_count == len(LOCKERS), f"Run {run.id} has {run.row_count} rows of 3.")
        return f"Run {run.id} joined the rows of three branches."

    def extract(self) -> str:
        run = self._run(code=EXTRACT)
        found = run.steps[0].output.strip()
        _expect(str(LOCKERS["ravi"]) in found, f"Run {run.id} extracted {found}.")
        return f"Run {run.id} extracted the right value in {run.usage.total_tokens:,} tokens."

    def find(self) -> str:
        run = self._run(code=FIND)
        sources = [row["source"] for row in run.rows]
        _expect(sources == ["kim"], f"Run {run.id} found {sources}, and not only kim.")
        return f"Run {run.id} found the right document in {run.usage.total_tokens:,} tokens."

    def question(self) -> str:
        run = self._run(question="Which locker has Noor? Use a program to find out.")
        _expect(str(LOCKERS["noor"]) in (run.answer or ""), f"Run {run.id} said: {run.answer}")
        return f"Run {run.id} gave the right answer in {run.usage.total_tokens:,} tokens."

    def remove(self) -> str:
        self.client.api.call("DELETE", f"/v1/collections/{self.name}")
        return "The collection is gone. Its runs are kept."

    def _ingest(self, *sources: Path | dict[str, object]) -> None:
        failed = self.client.ingest(*sources, collection=self.name).failed
        _expect(not failed, " ".join(remark.reason for remark in failed))

    def _run(self, **request: str) -> Run:
        budget = {"max_seconds": RUN_SECONDS, "max_tokens": RUN_TOKENS}
        run = self.client.submit({**request, "collection": self.name, "budget": budget})
        _expect(run.status == "completed", f"Run {run.id} is {run.status}. {run.error}")
        return run


def _expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise SacError(otherwise)


def _timed(name: str, step: Callable[[], str]) -> Check:
    began = time.monotonic()
    try:
        check = Check(name, "ok", step())
    except SacError as error:
        check = Check(name, "failed", str(error))
    check.detail += f" ({time.monotonic() - began:.1f} s)"
    return check


def try_everything(client: Client, *, has_model: bool) -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as folder:
        trial = _Trial(client, Path(folder))
        steps = [trial.upload, trial.search, trial.scope, trial.fan_out]
        steps += [trial.extract, trial.find, trial.question] if has_model else []
        try:
            yield (first := _timed("records", trial.records))
            if first.status == "ok":
                for step in steps:
                    yield _timed(step.__name__.replace("_", "-"), step)
                yield _timed("remove", trial.remove)
        finally:
            with suppress(SacError):  # after Ctrl-C, or a write that failed half way
                trial.remove()


def report(checks: list[Check], address: str | None) -> str:
    """Markdown. `address` is that of a hosted engine, of which only the region is told."""
    region = re.search(r"execute-api\.([\w-]+)", address or "")
    engine = "embedded" if not address else f"on AWS in {region[1]}" if region else "hosted"
    lines = [
        f"- Engine: {engine}",
        f"- Client: {', '.join(f'{name} {version(name)}' for name in LIBRARIES)}",
        f"- Python {platform.python_version()} on {platform.system()} {platform.machine()}",
        "",
        "| Check | Status | Detail |",
        "|---|---|---|",
    ]
    for check in checks:
        detail = _PRIVATE.sub("[hidden]", " ".join(check.detail.split())).replace("|", r"\|")
        lines.append(f"| {check.name} | {check.status} | {detail} |")
    return "\n".join(lines)
