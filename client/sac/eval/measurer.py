"""Gets one result, paying only for what the report does not already hold."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

from sac.client import Client
from sac.eval.results import FORMAT, Report, Result
from sac.eval.scoring import fingerprint, judge
from sac.eval.tasks import Task
from sac_agent.run import Budget, StrategyName
from sac_api.schemas import Run
from sac_sdk.errors import Invalid, NotFound


def open_report(path: Path, client: Client) -> Report:
    """The report to add to. Results of two models or two indexes are never mixed."""
    model = client.services.engine.model if client.services else None
    name = model.name if model else None
    new = Report(format=FORMAT, model=name, index=client.address, results=[])
    if not path.exists():
        return new
    old = Report.read(path)
    if old.results and (old.index != new.index or (model and old.model != new.model)):
        raise Invalid(
            f"{path} was measured with {old.model or 'a hosted model'} on "
            f"{old.index or 'the embedded index'}. Name another file with --out, or delete it."
        )
    return old if old.results else new


@dataclass
class Measurer:
    client: Client
    report: Report
    path: Path
    budget: Budget
    fresh: bool = False

    def measure(self, task: Task, strategy: StrategyName, watch: Callable[[Run], None]) -> Result:
        """The result, which is saved in the report from the moment that its run begins."""
        collection = task.collection or self.client.collection
        earlier = None if self.fresh else self.report.find(task.name, strategy)
        if earlier and self._stands(earlier, task.question, collection):
            if earlier.measured and earlier.judged_by == fingerprint(task):
                return earlier
            # A hosted run goes on when we are killed. One that was cut off is asked afresh, since
            # its tokens and time would count the interruption.
            with suppress(NotFound):
                run = self.client.wait(earlier.run, watch)
                if run.status in ("completed", "incomplete"):
                    return self._save(task, run, earlier.budget)

        def note(run: Run) -> None:
            saved = self.report.find(task.name, strategy)
            if not saved or saved.run != run.id:
                self._save(task, replace(run, status="running"), self.budget)
            watch(run)

        run = self.client.ask(
            task.question,
            collection=task.collection,
            strategy=strategy,
            watch=note,
            **asdict(self.budget),
        )
        return self._save(task, run, self.budget)

    def _stands(self, result: Result, question: str, collection: str) -> bool:
        rebudgeted = result.status == "incomplete" and result.budget != self.budget
        return (result.question, result.collection) == (question, collection) and not rebudgeted

    def _save(self, task: Task, run: Run, budget: Budget) -> Result:
        result = replace(judge(task, run), budget=budget)
        self.report.put(result)
        self.report.write(self.path)
        return result
