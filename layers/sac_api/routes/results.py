"""What a run's last pausing call returned, for a client that runs the rest of a program itself."""

import msgspec
from msgspec import Struct

from sac_agent.runs import traffic
from sac_agent.runs.claim import Claim
from sac_api import limits
from sac_api.http import paging
from sac_api.http.routing import ApiCall, route
from sac_api.runs import admission
from sac_api.schemas import CallResult, ResultPart
from sac_sdk.errors import NotFound


class ResultQuery(Struct, forbid_unknown_fields=True):
    cursor: paging.Offset | None = None


@route("GET", "/v1/runs/{run_id}/result", "read")
def get_result(call: ApiCall, run_id: str, query: ResultQuery) -> ResultPart:
    """Read the result of a run that was started with `keep_result`, once it has ended.

    The parts' `data`, joined, is JSON: `value`, and in `web` what the run had from the web.
    """
    run, store = admission.visible_run(call, run_id), call.services.store
    if run.result is None or run.ended is None:
        raise NotFound("This run has kept no result. Start it with `keep_result`, and let it end.")
    value = Claim.to_read(store, run).load(run.result, object)
    whole = msgspec.json.encode(CallResult(value, traffic.own_batches(store, run)))
    start = int(query.cursor or 0)
    end = start + 3 * limits.PAGE_BYTES  # as base64, it is still within a hosted reply
    return ResultPart(whole[start:end], str(end) if end < len(whole) else None)
