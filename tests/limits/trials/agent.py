import threading
import time
from contextlib import nullcontext

from sac import SacError
from sac_agent.run import Request
from sac_agent.runs.budget import Ceilings
from sac_agent.runs.claim import Claim
from sac_sdk.filters import View
from tests.fixtures.model import Fail, Say, run
from tests.limits.trial import cuts, refuses
from tests.limits.world import ROW


def granted(world, **budget):
    started = world.client.submit({"code": "1", "budget": budget})
    return world.client.services.engine.get(started.id).request.budget


@refuses("sac_agent.DEFAULT_TOKENS", quick=50_000, slack=0.2)
def default_tokens(world, n):
    # The scripted server counts four bytes to a token, of the request and of the reply.
    world.model.script(run("1", text="x" * (4 * n // 2)), "Done.")
    assert world.ask().usage.total_tokens <= world.limit


@refuses("sac_agent.DEFAULT_STEPS", quick=3)
def default_steps(world, n):
    world.model.script(*[run("1")] * n, "Done.")
    world.ask()


@refuses("sac_agent.DEFAULT_SECONDS", quick=0.2, lowered=20, slack=0.2, says="budget of .* seconds")
def default_seconds(world, n):
    world.run(f"import time\ntime.sleep({n + 60 * (n > world.limit)})")


@cuts("sac_agent.CEILING_TOKENS", far=2**62)
def most_tokens(world, n):
    return granted(world, max_tokens=n).max_tokens


@cuts("sac_agent.CEILING_STEPS", far=2**62)
def most_steps(world, n):
    return granted(world, max_steps=n).max_steps


@cuts("sac_agent.CEILING_SECONDS", far=2**62)
def most_seconds(world, n):
    return granted(world, max_seconds=n).max_seconds


@refuses("sac_agent.STEP_SECONDS", quick=0.2, slack=0.1, says="stopped after")
def step_seconds(world, n):
    world.run(f"import time\ntime.sleep({n + 60 * (n > world.limit)})")


@refuses("sac_agent.RUN_INDEX_CALLS", quick=10, says="budget of index calls")
def index_calls(world, n):
    world.run(f"for _ in range({n}): count()")


@refuses("sac_agent.RUN_ROWS", quick=10)
def rows(world, n):
    sizes = [100_000] * (n // 100_000) + [n % 100_000]
    world.model.script(*(run(f"emit([{ROW}] * {size})") for size in sizes), "Done.")
    done = world.ask()
    if done.row_count < n:
        raise SacError(" ".join(f"{step.error} {step.output}" for step in done.steps))


@refuses("sac_agent.QUESTION_CHARACTERS", far=4_000_000)
def question(world, n):
    world.ask(("wren " * n)[:n])


def reply_cap(world):
    request = world.model.requests[0]
    return request.get("max_completion_tokens") or request["max_tokens"]


@cuts("sac_agent.REPLY_TOKENS", slack=0.2)
def reply(world, n):
    world.ask(max_tokens=2 * n)
    return reply_cap(world)


@cuts("sac_agent.EXTRACT_REPLY_TOKENS", slack=0.2)
def extract_reply(world, n):
    world.model.script('{"bird": "wren"}')
    world.run("extract(['a'], 'Which?', {'bird': str})", max_tokens=2 * n)
    return reply_cap(world)


@cuts("sac_agent.EXTRACT_PART_BYTES", slack=0.25)
def part_extracted(world, n):
    world.model.script(otherwise='{"bird": "wren"}')
    world.run(f"extract({{'text': 'a wren ' * {n // 7}}}, 'Which?', {{'bird': str}})")
    return max(len(request["messages"][1]["content"]) for request in world.model.requests)


@cuts("sac_agent.EXTRACT_BATCH")
def calls_at_once(world, n):
    together, open_, most = threading.Barrier(world.limit), [], [0]

    def answer(request):
        open_.append(request)
        most.append(len(open_))
        if len(most) <= world.limit + 1:
            together.wait(60)
            time.sleep(0.1)
        open_.pop()
        return '{"bird": "wren"}'

    world.model.script(otherwise=answer)
    world.run(f"extract(['a'] * {n}, 'Which?', {{'bird': str}})")
    return max(most)


@refuses("sac_agent.MODEL_ATTEMPTS", says="429")
def attempts(world, n):
    world.model.script(*[Fail(429, headers={"Retry-After": "0"})] * (n - 1), "Done.")
    world.ask()


@refuses("sac_agent.BAD_REPLIES", says="times in a row")
def bad_replies(world, n):
    world.model.script(*[Say()] * n, "Done.")
    world.ask()


@cuts("sac_agent.SHORTFALLS_SHOWN")
def shortfalls(world, n):
    lacking = world.client.run(code=f"parallel(lambda n: 1 / 0, range({n}))").shortfalls
    return sum(one.kind == "item_failed" for one in lacking)


@cuts("sac_agent.FAILURES_NAMED", quick=5, lowered=15)
def failures_named(world, n):
    world.put({"id": f"d{i}", "text": "otter"} for i in range(n))
    lacking = world.client.run(code="map_docs(lambda d: 1 / 0, 'otter')").shortfalls
    return sum("ZeroDivisionError" in one.message for one in lacking)


@cuts("sac_agent.SLICES", quick=3)
def slices(world, n):
    engine, tasks = world.client.services.engine, set()
    advance = engine.advance
    engine.advance = lambda task, deadline: tasks.add(repr(task)) or advance(task, deadline)
    world.run(f"assert parallel(abs, list(range({n}))) == list(range({n}))")
    return len(tasks) - 1


@refuses("sac_agent.FAN_OUT_BYTES", quick=100_000, slack=0.1, says="fill the limit")
def brought_back(world, n):
    parts = max(2, n // 3_000_000)
    world.run(f"len(parallel(lambda n: 'x' * n, [{n // parts}] * {parts}))")


@refuses("sac_agent.DELEGATE_TOKENS")
def share(world, n):
    # A least figure, so the budget falls as `n` rises.
    world.run("delegate(['What?'])", max_tokens=2 * world.limit - n)


@cuts("sac_agent.STEP_OUTPUT", slack=0.02)
def step_output(world, n):
    world.model.script(otherwise='{"bird": "wren"}')
    say = f"print('#' * {n // 2})"
    return world.output(f"{say}\nx = extract(['a'], 'Which?', {{'bird': str}})\n{say}").count("#")


@cuts("sac_agent.BRANCH_OUTPUT", slack=0.02)
def branch_output(world, n):
    return world.output(f"x = parallel(lambda n: print('#' * n), [{n // 2}] * 2)").count("#")


@refuses("sac_agent.REVIVALS", says="interrupted")
def revivals(world, n):
    class Dying:
        """A host whose functions die as they start."""

        revives = True

        def attending(self, store, run_id):
            return nullcontext()

        def is_attended(self, store, run_id):
            return False

        def start_task(self, engine, task):
            pass

    services = world.client.services
    engine = type(services.engine)(
        store=services.store,
        sandbox=services.sandbox,
        model=None,
        host=Dying(),
        ceilings=Ceilings(),
    )
    started = engine.start(Request(view=View("default"), code="1"))
    while started.status == "running" and Claim.read(engine.store, started.id).lease.revivals < n:
        started = engine.get(started.id)
    if started.error:
        raise SacError(started.error)
