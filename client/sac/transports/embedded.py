"""The whole engine in this process, behind the same routes as a hosted stack."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from sac_agent.engine import Engine
from sac_agent.hosts.threads import Threads
from sac_agent.models import ModelSettings, model_from
from sac_agent.reading.forgetting import with_forgetting
from sac_agent.runs.budget import Ceilings
from sac_agent.stores.folder import FolderStore
from sac_api import app, keys
from sac_api.caller import OPERATOR
from sac_api.http.messages import HttpReply, HttpRequest
from sac_api.runs.end_hooks import END_HOOKS
from sac_api.runs.expiry import Expiry
from sac_api.services import Services
from sac_ingest.writer import IndexWriter
from sac_sandbox.workers import CORES, WorkerSandbox
from sac_sdk.errors import Invalid
from sac_sdk.index.settings import IndexSettings, index_from
from sac_sdk.prompt.card import cache_cards_in
from sac_sdk.semantic import Models
from sac_web.local import LocalWeb


class Embedded:
    def __init__(self, home: Path, environ: Mapping[str, str], key: str | None = None) -> None:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Invalid(f"Cannot keep data in {home}: {error.strerror}. Set SAC_HOME.") from None
        settings = IndexSettings.from_environment({**environ, "SAC_HOME": str(home)})
        index = index_from(settings)
        # What tells this index from others, without the password that its URL may hold.
        place = (settings.url or "").rpartition("@")[2].rpartition("://")[2].rstrip("/")
        self.address = place and f"{place}/{settings.prefix}"
        cache_cards_in(index, home / "cards" / quote(self.address, safe=""))
        models = Models.from_environment(environ)
        store, sandbox = FolderStore(home), WorkerSandbox(index, models, settings)
        engine = Engine(
            store=store,
            sandbox=sandbox,
            model=model_from(ModelSettings.from_environment(environ)),
            reader=model_from(own) if (own := ModelSettings.for_reader(environ)) else None,
            host=Threads(branches=max(8, CORES)),
            ceilings=Ceilings.from_environment(environ),
            web=LocalWeb.from_environment(environ),
            end_hooks=[*END_HOOKS, *filter(None, [Expiry.from_environment(environ)])],
        )
        writer = with_forgetting(IndexWriter(index, models), store)
        self.services = Services(store=store, sandbox=sandbox, writer=writer, engine=engine)
        self._key = key

    def send(self, request: HttpRequest) -> HttpReply:
        # A key that was made here acts as it would over HTTP. Any other is meant for `sac serve`.
        caller = self._key and keys.stored_caller(self.services.store, self._key)
        decoded = replace(request, path=unquote(request.path))
        return app.handle(self.services, decoded, caller or OPERATOR)

    def close(self) -> None:
        """Nothing stays open: runs live in threads of their own, and end with the process."""
