"""Branches and runs share a process, and an older CPython's parser is not safe in threads."""

import ast
import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from sac_sandbox.source.prepare import History, prepare

REWRITTEN = "def f():\n    yield f'{1}'\nx = 1\ndel x\n" * 2


def test_programs_can_be_prepared_in_many_threads_at_once():
    def switch_threads(*_):
        if sys._getframe(1).f_code is ast.parse.__code__:
            time.sleep(0.002)

    def nested(depth):
        return nested(depth - 1) if depth else prepare(REWRITTEN, History())[0]

    threshold = gc.get_threshold()
    gc.callbacks.append(switch_threads)
    gc.set_threshold(5, 10**6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert len(set(pool.map(nested, range(8)))) == 1
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.remove(switch_threads)
