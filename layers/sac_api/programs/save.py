"""Saving a run's program once a replay has confirmed it, and importing a file.

A replay is a run, which may outlast the request. So the server keeps no state between requests:
the caller names the replay, whose labels say which draft of which run it tried.
"""

import dataclasses
import difflib
from collections.abc import Sequence

from msgspec.structs import replace

from sac_agent.programs import baselines, limits, repair, tracking
from sac_agent.programs.changes import compare
from sac_agent.programs.drafts.writing import drafts, question_of
from sac_agent.programs.parameters import declared
from sac_agent.programs.store import How, Program, ProgramStore, checked
from sac_agent.programs.tracking import Tracking
from sac_agent.run import Request, Run
from sac_agent.runs import traffic
from sac_api.http.routing import ApiCall
from sac_api.programs import access, descriptions
from sac_api.programs.schemas import Saved
from sac_api.runs import admission
from sac_sandbox.source.prepare import History, calls_the_model, prepare
from sac_sdk.errors import Conflict, Invalid, TooLarge

LABEL = "replays"
COSTS = "It calls a model, so each run will still cost tokens, but none for what was read before."
RAISED = (
    "A saved program leaves out what raised an error, and some of these rows came from there. "
    "Follow the run up with `sac ask --continue`, and ask for the whole program in one step."
)
ENDINGS = ("before", "until")
ENDS = "It has {0}={1}, so it will find nothing later unless you pass --param {0}=DATE."


def import_code(call: ApiCall, name: str, code: str, collections: list[str] | None) -> Saved:
    """An empty list of collections is the web alone."""
    if collections is None:
        places = {tuple(program.view.collections) for program in access.named(call, name)}
        collections = list(places.pop()) if len(places) == 1 else [call.caller.home]
    program = _place(call, name, collections)
    code = code.removeprefix("\ufeff").replace("\r\n", "\n")
    prepare(code, History())
    return _add(call, program, code, "imported", None)


def save_run(call: ApiCall, name: str, run_id: str, replay_id: str | None) -> Saved:
    pending = _PendingSave(call, name, _chain(call, run_id))
    replay = admission.visible_run(call, replay_id) if replay_id else pending.replay(0)
    while replay.status != "running":
        tried = pending.draft_of(replay)
        objection = pending.objection(replay)
        if objection is None:
            return pending.finish(replay)
        if tried + 1 == len(pending.drafts) or replay.status == "cancelled":
            raise Conflict(f"Not saved. {objection}")
        replay = pending.replay(tried + 1)
    return Saved(replay=replay.id)


class _PendingSave:
    def __init__(self, call: ApiCall, name: str, runs: list[Run]) -> None:
        self._call, self._engine, self._run = call, call.services.engine, runs[-1]
        self._program = _place(call, name, self._run.request.view.collections)
        repaired = runs[0].request.labels.get(repair.LABEL)
        self._drifted = admission.visible_run(call, repaired) if repaired else None
        if self._drifted:
            question = question_of(self._drifted.request.code or "")
            self.drafts = drafts(runs, question, {}, lift=False)
        else:
            asked = [r.request.question or question_of(r.request.code or "") for r in runs]
            params = {name: value for r in runs for name, value in r.request.params.items()}
            self.drafts = drafts(runs, "\n\n".join(filter(None, asked)), params)
        if not self.drafts:
            raise Conflict(
                "Not saved. No program of that run emitted rows or computed the answer. "
                "Ask for a list or a table, with the strategy `code`."
            )
        self._as_run = self.drafts[-1] if len(self.drafts) > 1 else None
        if calls_the_model(self.drafts[0]):
            self.drafts = self.drafts[:2]  # each replay costs tokens

    def replay(self, draft: int) -> Run:
        program, view = self._program, self._run.request.view
        request = Request(view=view, code=self.drafts[draft], program=program.name)
        request.web = (self._drifted or self._run).request.web
        permitted = traffic.permitted_urls(self._engine.store, self._run)
        request.given_urls = [url for url in permitted if url in self.drafts[draft]]
        key = baselines.key_of(program, view, {})
        watch = Tracking(origin=view, baseline=key, trial=True, fresh=True)
        if self._drifted and (old := Tracking.of(self._drifted)):
            request.view, request.params = self._drifted.request.view, self._drifted.request.params
            watch = replace(old, version=None, trial=True)
        request.labels = {**watch.labels(), LABEL: [self._run.id, program.place, draft]}
        request.budget = (self._drifted or self._run).request.budget
        # One Idempotency-Key could not stand for several replays.
        bare = dataclasses.replace(self._call.request, headers={})
        return admission.admit(dataclasses.replace(self._call, request=bare), request)

    def draft_of(self, replay: Run) -> int:
        match replay.request.labels.get(LABEL):
            case [self._run.id, self._program.place, int(draft)] if draft < len(self.drafts):
                return draft
        raise Invalid(f"Run {replay.id} is not a replay of run {self._run.id} for this program.")

    def objection(self, replay: Run) -> str | None:
        if self._drifted:
            return repair.objection(self._engine, self._drifted, replay)
        if replay.status != "completed":
            return f"The replay, run {replay.id}, is {replay.status}: {replay.error}"
        differing = self._differing(replay)
        varies = calls_the_model(replay.request.code or "")
        if differing > (self._run.row_count // 2 if varies else 0):
            raised = any(step.error for step in self._run.steps)
            return (
                f"The replay, run {replay.id}, gave {replay.row_count:,} rows for the run's "
                f"{self._run.row_count:,}, and {differing:,} differ. "
                f"{RAISED if raised else 'Did the documents change?'}"
            )
        if not (replay.row_count or varies) and replay.answer != self._run.answer:
            return f"The replay, run {replay.id}, gave another answer. Did the documents change?"
        return None

    def finish(self, replay: Run) -> Saved:
        how: How = "repaired" if self._drifted else "saved"
        code, urls = replay.request.code or "", replay.request.given_urls or []
        saved = _add(self._call, self._program, code, how, self._run.id, urls)
        if replay.status == "completed" and (watch := Tracking.of(replay)):
            # What a repair adds must reach a diff: this run's or, if it shows none, the next.
            unreported = bool(self._drifted) and not watch.diff
            tracking.adopt(self._engine.store, replay, watch.baseline, keep_rows=unreported)
        if not self._drifted and (differing := self._differing(replay)):
            saved.notes.append(f"The model's replies vary: {differing:,} rows differed on replay.")
        if replay.request.code == self._as_run:
            saved.notes.append("No shorter program would do, so it has every step as it ran.")
        if rejected := sum(s.count for s in replay.shortfalls if s.kind == "rejected_rows"):
            saved.notes.append(
                f"Rows are rejected ({rejected:,}). A run with others is incomplete."
            )
        if replay.usage.total_tokens:
            saved.notes.append(f"The replay took {replay.usage.total_tokens:,} tokens.")
        return replace(saved, replay=replay.id)

    def _differing(self, replay: Run) -> int:
        """Why the replay does not confirm the run, if it does not.

        If the program calls the model, only added and removed rows count, not changed ones.
        """
        old, new = self._engine.rows(self._run), self._engine.ledger(replay)
        varies = calls_the_model(replay.request.code or "")
        counts = compare(old, new.rows, replay.row_key or ["source"], evidence=new.evidence).counts
        return max(counts.added, counts.removed) + (0 if varies else counts.changed)


def _chain(call: ApiCall, run_id: str) -> list[Run]:
    """The run, after those that it follows up."""
    runs = [admission.visible_run(call, run_id)]
    if runs[0].status != "completed" and not tracking.lacks_only_rejected_rows(runs[0]):
        raise Conflict(
            f"Not saved. Run {run_id} is {runs[0].status}, and only whole runs are saved."
        )
    while previous := runs[0].request.previous:
        if len(runs) == limits.SAVED_RUNS:
            raise TooLarge(f"That run follows over {limits.SAVED_RUNS} others. Ask it afresh.")
        runs.insert(0, admission.visible_run(call, previous))
    for run in runs:
        access.require_run_source(call.caller, run)
    return runs


def _place(call: ApiCall, name: str, collections: list[str]) -> Program:
    """The program to add a version to. Refused if one in a wider scope has the name."""
    view = call.caller.view(*collections)
    taken = [each for each in access.named(call, name) if each.view.collections == view.collections]
    if taken:
        access.require_source(call.caller, taken[0])
    return Program(name=checked(name), view=view)


def _add(
    call: ApiCall, place: Program, code: str, how: How, run: str | None, urls: Sequence[str] = ()
) -> Saved:
    store = ProgramStore(call.services.store)
    program, is_new = store.add(place.name, place.view, code, how, run, urls)
    saved = Saved(program=descriptions.detail(call.caller, program))
    if calls_the_model(code):
        saved.notes.append(COSTS)
    defaults = declared(code).defaults
    saved.notes += [ENDS.format(name, defaults[name]) for name in ENDINGS if defaults.get(name)]
    if not is_new:
        saved.notes.append("That version was there already.")
    elif len(program.versions) > 1:
        saved.patch = _patch(program)
    return saved


def _patch(program: Program) -> str:
    last = program.versions[-2:]
    old, new = (each.code.split("\n") for each in last)
    was, now = (f"{program.name} (version {each.version})" for each in last)
    return "\n".join(difflib.unified_diff(old, new, was, now, lineterm=""))
