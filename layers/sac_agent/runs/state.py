"""What the loop keeps between saves. Callers never see it. `loop.py` moves between the phases."""

from msgspec import Struct, field

from sac_agent.run import Blob, Status, Usage
from sac_agent.runs.transcript import Transcript
from sac_sdk.messages.mapping import Assignment
from sac_sdk.shortfall import Shortfall


class Opening(Struct, tag="opening"):
    """The question has not yet been put to the model."""


class AskingModel(Struct, tag="asking_model"):
    """It is the model's turn."""


class UsingTool(Struct, tag="using_tool"):
    """The first of the model's unanswered tool calls is next."""


class RunningStep(Struct, tag="running_step"):
    """The code of the run's last step is to run, from its start."""


class Waiting(Struct, tag="waiting"):
    """The program has paused in a call, which a module of `sac_agent.calls` is serving."""

    outcome: Blob  # all that the step has done so far, ending in its dump
    progress: list[Blob] = []  # what that module has saved of its work


class FannedOut(Struct, tag="fanned_out", kw_only=True):
    """The paused program's call is divided among branches, each of which is a run of its own."""

    outcome: Blob
    number: int  # among the run's fan-outs
    branches: int
    tokens: int  # each branch's share
    index_calls: int
    usage: Usage  # the parent's own, from before
    documents: int = 0  # that `map_docs` is to go through


class Merged(Struct, tag="merged"):
    """Every branch has ended, and the program is to go on with their results."""

    outcome: Blob
    results: Blob


class RunningItems(Struct, tag="running_items"):
    """In a branch of `parallel` or `map_docs`: the next of its items or documents are to run."""


class Answering(Struct, tag="answering"):
    """The model has given an answer, which is yet to be checked."""

    text: str


PausedPhase = Waiting | FannedOut | Merged
ActivePhase = (
    Opening | AskingModel | UsingTool | RunningStep | PausedPhase | RunningItems | Answering
)


class Ending(Struct, tag="ending"):
    """The work is over, and only the end hooks are left."""

    status: Status
    error: str | None = None
    interrupted: ActivePhase | None = None  # where a resumed run goes on, if it stopped short


Phase = ActivePhase | Ending


class Items(Struct):
    """One branch's part of a `parallel` or, with an `assignment`, of a `map_docs`."""

    left: list[int]
    outcomes: list[Blob] = []  # of those that have run
    assignment: Assignment | None = None
    done: int = 0  # documents
    failed: int = 0


class Checkpoint(Struct, kw_only=True):
    """The run as it was at the start of the first step whose reading could go on."""

    steps: int
    ledger: list[Blob]
    undone: Blob | None
    shortfalls: list[Shortfall]
    variables: Blob | None
    transcript: Blob

    def holds(self, blob: Blob) -> bool:
        return blob in (*self.ledger, self.undone, self.variables)


class LoopState(Struct, kw_only=True):
    phase: Phase
    until: float = 0  # when the run's time is up
    index_calls: int = 0  # allowed
    transcript: Transcript = field(default_factory=Transcript)
    variables: Blob | None = None  # the interpreter's dump after the last step that committed
    fan_outs: int = 0
    items: Items | None = None
    checkpoint: Checkpoint | None = None
    was_cut: bool = False  # a reading stopped short, and `resume` would take it further

    def stopped(self, status: Status, error: str | None = None) -> Ending:
        """The phase of a run that stops where it is. One that is ending already keeps its end."""
        return self.phase if isinstance(self.phase, Ending) else Ending(status, error, self.phase)


def unfinished(phase: Phase) -> ActivePhase | None:
    return phase.interrupted if isinstance(phase, Ending) else phase


def blobs_of(phase: Phase) -> set[Blob]:
    match unfinished(phase):
        case Waiting(outcome, progress):
            return {outcome, *progress}
        case FannedOut(outcome=outcome):
            return {outcome}
        case Merged(outcome, results):
            return {outcome, results}
    return set()
