"""Saved programs, from Python: `client.programs`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from sac.transports.port import Api, segment
from sac_agent.programs.changes import Diff
from sac_agent.programs.store import checked
from sac_api.caller import fields_naming
from sac_api.programs.schemas import Program, ProgramPage, ProgramSummary, Saved
from sac_api.schemas import Run
from sac_sdk.errors import Conflict, Forbidden, Invalid, NotFound, SacError
from sac_sdk.filters import NO_COLLECTION

Watch = Callable[[Run], None]
REPAIR_TRIES = 3
AGAIN = "\nMend that and run the whole program again, or say why there is nothing to mend."


class Repaired(NamedTuple):
    saved: Saved
    run: Run  # of the mended program
    tokens: int  # that the model took to mend it


class Source(NamedTuple):
    code: str
    path: str  # for tracebacks and debuggers
    collections: list[str]  # that it runs over


class Programs:
    def __init__(
        self, api: Api, collections: Sequence[str], follow: Callable[[Run, Watch | None], Run]
    ) -> None:
        self._api, self._follow, self._collections = api, follow, [*collections]
        self._fields = fields_naming(self._collections)
        self._place = {name: ",".join(collections) for name in self._fields}  # in a query

    def list(self) -> list[ProgramSummary]:
        pages = self._api.pages("/v1/programs", ProgramPage, self._place)
        found = (program for page in pages for program in page.programs)
        return sorted(found, key=lambda program: (program.name, program.collections))

    def get(self, name: str, version: int | None = None) -> Program:
        query = {**self._place, "version": version}
        return self._api.call("GET", _path(name), query=query, kind=Program)

    def source(self, program: str | Path, version: int | None = None) -> Source:
        """Of a file or a saved program, which is found as `run` finds it."""
        if (code := program_fields(program).get("code")) is not None:
            return Source(code, str(Path(program).expanduser().absolute()), self._collections)
        try:
            saved = self.get(str(program), version)
        except NotFound:  # it may have been saved over other collections
            saved = Programs(self._api, [], self._follow).get(str(program), version)
        if saved.code is None:
            raise Forbidden(f'This key may not read the source of "{program}". Use `run`.')
        return Source(saved.code, f"<{program}>", self._collections or saved.collections)

    def save(self, name: str, run_id: str) -> Saved:
        """Keep a run's program, once a replay has given the same rows. `Conflict` if none does."""
        body: dict[str, str | None] = {"run": run_id}
        while (saved := self._api.call("PUT", _path(name), body, kind=Saved)).program is None:
            body["replay"] = self._run(saved.replay).id
        return saved

    def put(self, name: str, code: str, *, web: bool = False) -> Saved:
        """Import a program's source, as a new version if the name is taken.

        With `web` and no collection named, it is a program for the web alone.
        """
        alone = web and not self._fields
        place = {"collection": NO_COLLECTION} if alone else self._fields
        return self._api.call("PUT", _path(name), {"code": code, **place}, kind=Saved)

    def delete(self, name: str) -> None:
        self._api.call("DELETE", _path(name), query=self._place)

    def changes(self, run_id: str) -> Diff:
        """The counts of what a saved program's run changed, and the first page of those rows."""
        return self._api.call("GET", f"/v1/runs/{segment(run_id)}/diff", kind=Diff)

    def repair(
        self,
        drifted: Run,
        *,
        max_tokens: int | None = None,
        max_seconds: float | None = None,
        watch: Watch | None = None,
    ) -> Repaired:
        """Have the model mend the saved program whose run found drift, and save the result."""
        name, tokens = drifted.program or "", 0
        path, body = f"{_path(name)}/repair", {"run": drifted.id}
        for _ in range(REPAIR_TRIES):
            left = max_tokens and max(1, max_tokens - tokens)
            budget = {"max_tokens": left, "max_seconds": max_seconds}
            sent = {**body, "budget": budget, "background": True}
            mending = self._follow(self._api.call("POST", path, sent, kind=Run), watch)
            tokens += mending.usage.total_tokens
            if mending.status != "completed":
                raise SacError(
                    f"Not repaired. Run {mending.id} is {mending.status}: {mending.error}"
                )
            if not mending.row_count and not any("emit" in step.code for step in mending.steps):
                raise Conflict(f"Not repaired, in {tokens:,} tokens. The model: {mending.answer}")
            try:
                saved = self.save(name, mending.id)
            except Conflict as error:
                objection = str(error).removeprefix("Not saved. ")
                path, body = "/v1/runs", {"question": objection + AGAIN, "previous": mending.id}
            else:
                return Repaired(saved, self._run(saved.replay), tokens)
        raise Conflict(f"Not repaired in {REPAIR_TRIES} tries and {tokens:,} tokens. {objection}")

    def _run(self, run_id: str | None) -> Run:
        return self._follow(self._api.call("GET", f"/v1/runs/{run_id}", kind=Run), None)


def program_fields(program: str | Path) -> dict[str, str]:
    """What a request needs to run a file, or a saved program. A file of that name comes first."""
    path = Path(program).expanduser()
    if "\n" in str(program):
        raise Invalid("That is neither a file nor a name. Pass a program's source as `code`.")
    if not (isinstance(program, Path) or path.suffix == ".py" or "/" in program or path.is_file()):
        return {"program": program}
    try:
        return {"code": path.read_text("utf-8-sig")}
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise Invalid(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def complete_diff(api: Api, run: Run) -> None:
    """Fetch the further pages of the run's diff, if it has one."""
    diff = run.findings.get("diff")
    while diff and diff["cursor"]:
        page = api.call("GET", f"/v1/runs/{run.id}/diff", query={"cursor": diff["cursor"]})
        for kind in diff.keys() & {"added", "added_evidence", "changed", "removed"}:
            diff[kind] += page[kind]
        diff["cursor"] = page["cursor"]


def diff_of(run: Run) -> Diff | None:
    return msgspec.convert(run.findings["diff"], Diff) if "diff" in run.findings else None


def _path(name: str) -> str:
    return f"/v1/programs/{segment(checked(name))}"
