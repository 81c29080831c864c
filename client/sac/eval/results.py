"""A report: one result for each task and strategy, and their totals."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Self, get_args

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from sac_agent.run import Budget, Status, StrategyName, Usage
from sac_sdk.errors import Invalid, check_format

FORMAT = 1
STRATEGIES: tuple[StrategyName, ...] = get_args(StrategyName)


class RowScore(Struct):
    given: int
    wrong: int
    found: int  # different right rows, up to the number wanted
    wanted: int


class Result(Struct, kw_only=True):
    task: str
    kind: str = ""
    question: str
    strategy: StrategyName
    run: str
    collection: str
    status: Status
    right: bool
    faults: list[str]
    rows: RowScore | None
    usage: Usage
    seconds: float
    budget: Budget = field(default_factory=Budget)
    judged_by: str = ""  # changes with the task, so that a mended answer is judged again

    @property
    def measured(self) -> bool:
        """Whether the strategy had its chance: a failure may be the model server's."""
        return self.status in ("completed", "incomplete")


class Total(Struct, kw_only=True):
    """Precision and recall are over the rows of all the tasks together, and None without any."""

    tasks: int
    right: int
    failed: int
    precision: float | None
    recall: float | None
    rows: RowScore | None
    usage: Usage
    seconds: float

    @classmethod
    def of(cls, results: list[Result]) -> Self:
        usage, scores = Usage(), [result.rows for result in results if result.rows]
        for result in results:
            usage.add(result.usage)
        sums = (sum(getattr(s, name) for s in scores) for name in RowScore.__struct_fields__)
        rows = RowScore(*sums)
        return cls(
            tasks=len(results),
            right=sum(result.right for result in results),
            failed=sum(not result.measured for result in results),
            precision=1 - rows.wrong / rows.given if rows.given else None,
            recall=rows.found / rows.wanted if rows.wanted else None,
            rows=rows if scores else None,
            usage=usage,
            seconds=round(sum(result.seconds for result in results), 3),
        )


class Report(Struct, kw_only=True):
    format: int
    model: str | None = None  # unknown when hosted
    index: str = ""
    results: list[Result]
    skipped: list[str] = []

    @classmethod
    def read(cls, path: str | Path) -> Self:
        try:
            fields = msgspec.json.decode(Path(path).read_bytes(), type=dict[str, Any])
            check_format(str(path), msgspec.convert(fields.get("format"), int), FORMAT)
            return msgspec.convert(fields, cls)
        except OSError as error:
            raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise Invalid(f"{path} is not a report of `sac eval`: {error}.") from None

    def write(self, path: Path) -> None:
        """Write atomically, so that an interruption never leaves half a report."""
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(self.with_totals())) + b"\n")
        draft.replace(path)

    def with_totals(self) -> dict[str, Any]:
        return {"totals": self.totals(), **msgspec.structs.asdict(self)}

    def totals(self) -> dict[StrategyName, Total]:
        groups = {name: [r for r in self.results if r.strategy == name] for name in STRATEGIES}
        return {name: Total.of(results) for name, results in groups.items() if results}

    def saving(self) -> float | None:
        """The share of `tools`' tokens that `code` saved, if both ended the same tasks."""
        code, tools = ([r for r in self.results if r.strategy == s] for s in ("code", "tools"))
        alike = {r.task for r in code} == {r.task for r in tools}
        baseline = Total.of(tools).usage.total_tokens
        if not (alike and baseline and all(result.measured for result in code + tools)):
            return None
        return 1 - Total.of(code).usage.total_tokens / baseline

    def find(self, task: str, strategy: StrategyName) -> Result | None:
        return next((r for r in self.results if (r.task, r.strategy) == (task, strategy)), None)

    def put(self, result: Result) -> None:
        if earlier := self.find(result.task, result.strategy):
            self.results[self.results.index(earlier)] = result
        else:
            self.results.append(result)

    def only(self, tasks: Collection[str], strategies: Iterable[StrategyName] = STRATEGIES) -> Self:
        chosen = [r for r in self.results if r.task in tasks and r.strategy in strategies]
        return replace(self, results=chosen)
