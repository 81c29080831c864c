"""The embedded engine on OpenSearch, with its store, tasks and requests open to faults."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import urllib3
from werkzeug import Request, Response

from benchmarks.faults.injector import MODEL_TIMEOUT, Injector, Ways
from infra.local.calls import Lost, Server
from sac.transports.embedded import Embedded
from sac.transports.port import Api
from sac_agent.engine import Engine
from sac_agent.hosts.tasks import Task
from sac_agent.hosts.threads import Threads
from sac_agent.stores.folder import FolderStore
from sac_sdk.errors import Unavailable
from tests.fixtures.model import ModelServer


class Killed(BaseException):
    """Stands in for SIGKILL: from then on, nothing of the process reaches the store."""


class EmbeddedHost:
    name = "embedded"

    def __init__(self, home: Path, index_url: str, prefix: str, model: ModelServer) -> None:
        self.home, self.index_url, self.model = home, index_url, model
        self.environ = model.environment | {"SAC_INDEX_PREFIX": prefix}
        self.store = FolderStore(home)
        self.api = Api(Embedded(home, self.environ | {"SAC_INDEX_URL": index_url}))
        self._http = urllib3.PoolManager(maxsize=16, retries=False)
        self._threads, self._dead = _CountedThreads(delays=[0.05] * 6), False

    @contextmanager
    def faulted(self, injector: Injector) -> Iterator[None]:
        with closing(Server(partial(self._index, injector))) as proxy:
            timeout = MODEL_TIMEOUT if injector.slows_the_model else 600
            settings = {"SAC_INDEX_URL": proxy.url, "SAC_MODEL_TIMEOUT": str(timeout)}
            embedded = Embedded(self.home, self.environ | settings)
            engine, store = embedded.services.engine, FolderStore(self.home)
            engine.store, engine.host = store, self._threads
            for owner, method, point in [
                (store, "put", "write"),
                (store, "get", "read"),
                (engine, "advance", "task"),
                (engine, "merge", "task"),
            ]:
                setattr(owner, method, partial(self._call, injector, point, getattr(owner, method)))
            embedded.services = replace(embedded.services, store=store)
            self.api = Api(embedded)
            yield

    def is_idle(self) -> bool:
        return not self._threads.tasks

    def recover(self) -> None:
        """A new process takes the place of one that was killed."""
        self._dead = False

    def _call(self, injector: Injector, point: str, method: Any, *args: Any, **named: Any) -> Any:
        if self._dead:
            raise Killed
        ways = Ways(_unavailable, _unavailable, self._kill)
        return injector.call(point, partial(method, *args, **named), ways)

    def _kill(self) -> NoReturn:
        self._dead = True
        raise Killed

    def _index(self, injector: Injector, request: Request) -> Response:
        url, body = self.index_url + request.environ["RAW_URI"], request.get_data() or None
        headers = {"Content-Type": request.content_type}

        def proceed() -> Response:
            try:
                reply = self._http.request(request.method, url, body=body, headers=headers)
            except urllib3.exceptions.HTTPError:
                raise Lost from None
            return Response(reply.data, reply.status, content_type="application/json")

        def drop() -> NoReturn:
            raise Lost

        def kill() -> None:
            self._dead = True

        return injector.call("index", proceed, Ways(lambda: Response("{}", 429), drop, kill))


class _CountedThreads(Threads):
    """The harness must know when work has ceased without asking what it tests."""

    def __init__(self, delays: list[float]) -> None:
        super().__init__(delays=delays)
        self.tasks: list[Task] = []

    def start_task(self, engine: Engine, task: Task) -> None:
        self.tasks.append(task)
        super().start_task(engine, task)

    def _drive(self, engine: Engine, task: Task) -> None:
        try:
            super()._drive(engine, task)
        finally:
            if task.slice is None:
                self.tasks.remove(task)


def _unavailable() -> NoReturn:
    raise Unavailable("An injected fault.")
