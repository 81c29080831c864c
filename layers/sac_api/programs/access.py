"""Which saved programs a caller may run, and of which it may read the source.

A program can quote any document of the scope in which it was saved. So a caller within that
scope may run it, and only one who sees all of that scope may read or change it.
"""

from msgspec.structs import replace

from sac_agent.programs.store import Program, ProgramStore
from sac_agent.programs.tracking import Tracking
from sac_agent.run import Run
from sac_api.caller import Caller
from sac_api.http.routing import ApiCall
from sac_sdk.errors import Forbidden, Invalid, NotFound
from sac_sdk.rows import Evidence
from sac_sdk.shortfall import Shortfall

HIDDEN = "The program's owner can see more."
WIDER = "That program was saved in a wider scope than this key's, which may only run it."


def may_run(caller: Caller, program: Program) -> bool:
    within = all(each in caller.forced for each in program.view.forced)
    return within and caller.sees_all(program.view)


def named(call: ApiCall, name: str) -> list[Program]:
    """Those that the caller may run, the narrowest first."""
    programs = [
        each for each in ProgramStore(call.services.store).named(name) if may_run(call.caller, each)
    ]
    return sorted(programs, key=lambda program: -len(program.view.forced))


def find(call: ApiCall, name: str, collections: list[str], *, elsewhere: bool = False) -> Program:
    """The one in just these collections, or else the only one that has them among its own.

    With none named, or with `elsewhere`, the only one will do.
    """
    programs = named(call, name)
    here = [e for e in programs if e.view.collections == (collections or [call.caller.home])]
    here = here or [each for each in programs if set(collections) <= set(each.view.collections)]
    here = here or (programs if elsewhere else [])
    if len(places := sorted({" + ".join(each.view.collections) for each in here})) > 1:
        which = "the collections of one" if any(e.view.others for e in here) else "one collection"
        raise Invalid(f'"{name}" is saved in {", ".join(places)}. Name {which}.')
    if not here:
        raise NotFound(f'There is no saved program "{name}". `sac programs` lists them.')
    return here[0]


def require_source(caller: Caller, program: Program) -> None:
    if not caller.covers(program.view):
        raise Forbidden(WIDER)


def hides_source(caller: Caller, run: Run) -> bool:
    tracking = Tracking.of(run)
    return tracking is not None and not caller.covers(tracking.origin)


def require_run_source(caller: Caller, run: Run) -> None:
    """Call this before anything that passes on a run's code or variables."""
    if hides_source(caller, run):
        raise Forbidden(WIDER)


def visible_evidence(caller: Caller, evidence: Evidence | None) -> Evidence | None:
    """A key that may not read documents gets the words that a program quotes, and no others."""
    if not (evidence and caller.programs_only):
        return evidence
    return replace(evidence, places=[replace(one, before="", after="") for one in evidence.places])


def redacted(caller: Caller, run: Run) -> Run:
    """The run without what shows its program: its code, and its output and errors too."""
    if caller.programs_only:
        run = replace(run, citations=[replace(one, passage=None) for one in run.citations])
    if not hides_source(caller, run):
        return run
    error = run.error
    revealing = any(one.kind not in ("drift", "stopped") for one in run.shortfalls)
    if error and (revealing or any(step.error for step in run.steps)):
        drift = [f"Drift: {each['message']}" for each in run.findings.get("drift", [])]
        error = "\n".join(
            [*drift, "The program raised an error or lost rows. Its owner can see why."]
        )
    steps = [replace(step, code="", output="", error=step.error and error) for step in run.steps]
    shortfalls = [Shortfall(one.kind, HIDDEN, count=one.count) for one in run.shortfalls]
    coverage = [replace(one, question="a condition").described() for one in run.coverage]
    return replace(run, steps=steps, error=error, shortfalls=shortfalls, coverage=coverage)
