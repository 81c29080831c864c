"""One invocation: start or resume a program, answer its calls, and say how it ended."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pydantic_monty import (
    FunctionSnapshot,
    Monty,
    MontyComplete,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySession,
    MontySyntaxError,
    NameLookupSnapshot,
    SyncSnapshot,
)

from sac_sandbox import dumps
from sac_sandbox.limits import MAX_HOST_CALLS, MAX_MEMORY, MAX_VARIABLES
from sac_sandbox.port import (
    Finished,
    IsStopped,
    Outcome,
    Paused,
    Resume,
    Returned,
    RolledBack,
    Setting,
    Start,
)
from sac_sandbox.process import tracebacks
from sac_sandbox.process.host_calls import End, HostCalls
from sac_sandbox.process.interpreter import Interpreter, OutOfTime
from sac_sandbox.process.output import Output
from sac_sandbox.source import library
from sac_sandbox.source.prepare import History, prepare
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.host.session import Pause, Session
from sac_sdk.threads import spawn

FREE_SOME = (
    f"The limit is {MAX_VARIABLES / 1e6:.0f} MB: keep only the fields that you need, "
    "and `del` large variables."
)


class Branch(NamedTuple):
    """One item of a dump that is paused in `parallel`."""

    dump: bytes
    item: int


class Invocation:
    def __init__(
        self, setting: Setting, connect: Callable[[], Session], shared: Monty | None = None
    ) -> None:
        self._setting = setting
        self._output = Output()
        self._calls = HostCalls(connect, self._output, setting)
        self._interpreter = Interpreter(setting.seconds, shared)
        self._history = History()

    def outcome(self, job: Start | Resume | Branch, is_stopped: IsStopped = None) -> Outcome:
        try:
            end = self._interpreter.within_time(lambda: self._work(job), is_stopped)
        except OutOfTime:
            end = RolledBack(
                f"TimeoutError: stopped after {max(self._setting.seconds, 0):.3g} s. "
                "Look for an endless loop, or do less in one step."
            )
        return self._calls.outcome(end)

    def _work(self, job: Start | Resume | Branch) -> End:
        try:
            with self._interpreter.started() as monty:
                if isinstance(job, Start):
                    return self._start(monty, job)
                return self._resume(monty, job)
        except (MontyCrashedError, MontyRuntimeError) as error:  # the latter, while loading
            return RolledBack(f"The interpreter crashed: {error}")
        finally:
            self._calls.close()

    def _start(self, monty: MontySession, job: Start) -> End:
        loading = None
        if job.dump is not None:
            try:
                state, self._history = dumps.unseal(job.dump)
            except Invalid as error:
                self._output.note(f"The variables of earlier steps were lost: {error}.")
            else:
                loading = spawn(partial(monty.load_session, state))
                del state
        try:
            code, self._history = prepare(job.code, self._history)
        except Invalid as error:
            return Finished(None, str(error))
        finally:
            if loading:
                loading.result()
        return self._drive(
            monty,
            lambda: monty.feed_start(
                code,
                inputs={"params": job.params} if job.params or self._history.is_first else None,
                print_callback=self._output.printed,
                os=library.read,
            ),
        )

    def _resume(self, monty: MontySession, job: Resume | Branch) -> End:
        try:
            state, self._history = dumps.unseal(job.dump)
        except Invalid as error:
            return RolledBack(f"The paused program's variables were lost: {error}. Run it again.")
        paused = monty.load_snapshot(state, print_callback=self._output.printed, os=library.read)
        del state
        assert isinstance(paused, FunctionSnapshot)
        if isinstance(job, Branch):
            order = (job.item, self._history.may_catch_a_branch())
            return self._drive(monty, lambda: paused.resume({"return_value": order}))
        if job.error is not None:
            failure = RuntimeError(job.error)
            return self._drive(monty, lambda: paused.resume({"exception": failure}))
        return self._drive(monty, lambda: paused.resume({"return_value": job.value}))

    def _drive(self, monty: MontySession, begin: Callable[[], SyncSnapshot]) -> End:
        try:
            at: SyncSnapshot | End = begin()
            while isinstance(at, FunctionSnapshot | NameLookupSnapshot):
                at = self._answer(at)
        except (MontyRuntimeError, MontySyntaxError) as error:
            return self._failed(monty, error)
        if isinstance(at, End):
            return at
        assert isinstance(at, MontyComplete)  # no call is ever answered with a future
        return Finished(self._variables(monty))

    def _answer(self, at: FunctionSnapshot | NameLookupSnapshot) -> SyncSnapshot | End:
        if isinstance(at, NameLookupSnapshot):
            return at.resume()
        if at.function_name == "_host.call":
            return self._serve(at)
        if at.function_name in ("time.sleep", "asyncio.sleep"):
            self._interpreter.sleep(at.args[0])
            return at.resume({"return_value": None})
        if at.is_os_function and at.function_name != "import":
            refusal = PermissionError("A program has no files, network or environment.")
            return at.resume({"exception": refusal})
        return at.resume_auto()

    def _serve(self, at: FunctionSnapshot) -> SyncSnapshot | End:
        reply = self._calls.answer(at.args)
        if isinstance(reply, Returned):
            return reply
        if not isinstance(reply, Pause):
            return at.resume(reply)
        try:
            return Paused(self._sealed(at.dump), dict(reply), function=at.args[0])
        except TooLarge as error:
            message = (
                f"MemoryError: this step's variables are too large to pause with: {error}. "
                f"They were not kept. {FREE_SOME}"
            )
            return Returned(error=message) if self._calls.in_branch else Finished(None, message)

    def _failed(self, monty: MontySession, error: MontyRuntimeError | MontySyntaxError) -> End:
        cause = error.exception()
        if isinstance(cause, MemoryError):
            headline = (
                f"MemoryError: a program may use {MAX_MEMORY / 1e6:.0f} MB. "
                "Keep only what you need. map_docs() goes through any number of documents."
            )
            return RolledBack(tracebacks.describe(error, self._history, headline))
        if isinstance(cause, RuntimeError) and str(cause).startswith("suspension limit"):
            headline = (
                f"RuntimeError: a step may make {MAX_HOST_CALLS:,} calls out of the interpreter. "
                "Pass lists to fetch, search_many and emit."
            )
            return RolledBack(tracebacks.describe(error, self._history, headline))
        message = tracebacks.describe(error, self._history)
        if self._calls.in_branch:
            return Returned(error=message)
        if isinstance(cause, SystemExit) and str(cause) in ("", "0"):
            return Finished(self._variables(monty))
        if isinstance(error, MontySyntaxError) or "monty syntax parser" in str(cause):
            return Finished(None, message)
        return Finished(self._variables(monty), message)

    def _variables(self, monty: MontySession) -> bytes | None:
        try:
            return self._sealed(monty.dump)
        except TooLarge as error:
            self._output.note(
                f"This step's variables were not kept: {error}. Its output and rows stand, "
                f"and variables are as before it. {FREE_SOME}"
            )
            return None

    def _sealed(self, dump: Callable[[], bytes]) -> bytes:
        try:
            state = dump()
        except MontyError as error:
            raise TooLarge("they do not fit in a dump") from error
        return dumps.seal(state, self._history)
