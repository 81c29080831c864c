"""What the routes work with. Each host builds this once."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sac_agent.stores.port import Store
from sac_sandbox.port import Sandbox

if TYPE_CHECKING:
    from sac_agent.engine import Engine
    from sac_api.console.signin import SignInLink
    from sac_api.runs.concurrency import RunLimiter
    from sac_ingest.hosted.bucket import Bucket
    from sac_ingest.hosted.pictures import DrawPage
    from sac_ingest.writer import Writer


@dataclass(frozen=True, kw_only=True, eq=False)
class Services:
    store: Store
    sandbox: Sandbox  # every read of the index goes through its `query`
    writer: "Writer"
    engine: "Engine"
    bucket: "Bucket | None" = None  # for uploads; only a hosted stack has one
    draw_page: "DrawPage | None" = None  # if another process draws the pages of PDFs
    sign_in_link: "SignInLink | None" = None
    limiter: "RunLimiter | None" = None  # bounds the runs at once, where they share one process
    operator_key: str | None = field(default=None, repr=False)  # accepted, but never stored
