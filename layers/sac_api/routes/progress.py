"""What a run's `review` has read before it has any row."""

from typing import Any

from msgspec import Struct

from sac_agent.runs.claim import Claim
from sac_api.http.routing import ApiCall, route
from sac_api.programs import access
from sac_api.runs import admission


class CellsSoFar(Struct):
    """Values by column, and then by document's id. Null is "not stated"."""

    cells: dict[str, dict[str, Any]]


@route("GET", "/v1/runs/{run_id}/progress", "any")
def get_progress(call: ApiCall, run_id: str) -> CellsSoFar:
    """The cells that a run's latest `review` has filled, in its first 1,000 documents.

    They are not rows: the program may not emit them, and they have no evidence.
    """
    run = admission.visible_run(call, run_id)
    access.require_run_source(call.caller, run)
    claim = Claim.to_read(call.services.store, run)
    return CellsSoFar(claim.load(run.cells_so_far, dict) if run.cells_so_far else {})
