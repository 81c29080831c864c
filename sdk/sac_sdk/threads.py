"""Work that goes on beside the caller's."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


class Spawned(Future[T]):
    thread: threading.Thread


def spawn(function: Callable[[], T]) -> Spawned[T]:
    """Call in a daemon thread. A pool's threads would hold up Ctrl-C until their work is done."""
    future: Spawned[T] = Spawned()

    def call() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    future.thread = threading.Thread(target=call, daemon=True)
    future.thread.start()
    return future
