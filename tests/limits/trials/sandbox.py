from sac import SacError
from tests.limits.trial import cuts, refuses


@refuses("sac_sandbox.MAX_CODE", far=4_000_000)
def code(world, n):
    world.run("1 #".ljust(n, "x"))


@refuses("sac_sandbox.MAX_NESTING", slack=0.05, far=50_000)
def nesting(world, n):
    world.run("1" + "+1" * n)


@refuses("sac_sandbox.MAX_RECURSION", slack=0.02, far=10**9, says="RecursionError")
def recursion(world, n):
    world.run(f"def down(n):\n    return n and down(n - 1)\ndown({n})")


@refuses("sac_sandbox.MAX_MEMORY", slack=0.1, far=10**12, says="(?i)memory")
def memory(world, n):
    world.run(f"len('x' * {n})")


@refuses("sac_sandbox.MAX_HOST_CALLS", quick=100, slack=0.05, says="calls")
def host_calls(world, n):
    from sac_sandbox.process import interpreter

    world.fixture("monkeypatch").setitem(interpreter.LIMITS, "max_suspensions", world.limit)
    world.run(f"for _ in range({n}): fetch([])")


@cuts("sac_sandbox.MAX_OUTPUT", far=50_000_000)
def output(world, n):
    printed = world.output(f"print('#' * {n}, end='')")
    assert ("characters cut" in printed) == (n > world.limit)
    return printed.count("#")


@cuts("sac_sandbox.MAX_NOTES", slack=0.05)
def notes(world, n):
    missed = f"for i in range({n // 100}): fetch([str(i).ljust(62, '#')])"
    printed = world.output(f"print('x' * 9000)\n{missed}\nprint('x' * 9000)")
    return sum(len(line) + 1 for line in printed.splitlines() if "#" in line)


@cuts("sac_sandbox.MAX_ERROR", slack=0.02, far=10_000_000)
def error(world, n):
    said = world.client.run(code=f"raise ValueError('#' * {n})").steps[0].error
    assert ("more characters" in said) == (n > world.limit)
    return max(line.count("#") for line in said.splitlines())


@refuses("sac_sandbox.MAX_VARIABLES", quick=2_000_000, slack=0.2, says="MB")
def variables(world, n):
    first = world.run(f"kept = 'x' * {n}")
    if "MB" in first.steps[0].output:
        raise SacError(first.steps[0].output)
    world.run(f"assert len(kept) == {n}", previous=first.id)


@refuses("sac_sandbox.MAX_RETURNED", quick=1_000)
def returned(world, n):
    world.run(f"parallel(lambda n: 'x' * n, [{n - 2}])")


@refuses("sac_sandbox.MAX_SECONDS", quick=0.2, lowered=20, slack=0.2, says="stopped after")
def wall_time(world, n):
    world.run(f"import time\ntime.sleep({n + 60 * (n > world.limit)})")


@refuses("sac_sandbox.MAX_YIELDED", quick=100, slack=0.01, far=10**12)
def yielded(world, n):
    world.run(f"def each():\n    for i in range({n}):\n        yield i\nlen(list(each()))")
