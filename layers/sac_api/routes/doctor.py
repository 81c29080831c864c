"""Checks a set-up from the inside, and says how to mend what is wrong."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sac_agent.models.check import check_model
from sac_agent.models.port import Model
from sac_agent.models.settings import SET_UP
from sac_api.http.routing import ApiCall, route
from sac_api.schemas import Check, Checks
from sac_sdk.errors import SacError
from sac_sdk.filters import View

MODEL_SECONDS = 120


@route("POST", "/v1/doctor", "any")
def run_checks(call: ApiCall) -> Checks:
    """Check the key, the index, the model and the sandbox. The model gets three small requests."""
    checks: dict[str, Callable[[], Check]] = {"key": partial(_key, call)}
    checks["index"] = partial(_index, call)
    if probe := getattr(call.services.sandbox, "probe", None):
        checks["sandbox"] = partial(_sandbox, probe)
    engine = call.services.engine
    checks["model"] = partial(_model, call, "model", engine.model)
    if engine.reader is not engine.model:
        checks["reader"] = partial(_model, call, "reader", engine.reader)
    if engine.web:
        checks["web"] = partial(_web, engine.web.provider)
    with ThreadPoolExecutor(len(checks)) as pool:  # so that each has all of a gateway's time
        return Checks(list(pool.map(partial(_tried, call), checks, checks.values())))


def _tried(call: ApiCall, name: str, check: Callable[[], Check]) -> Check:
    if name in ("model", "reader", "sandbox") and not call.caller.admin:
        return Check(name, "warning", "Not checked: that takes a key with no restriction.")
    try:
        return check()
    except SacError as error:
        return Check(name, "failed", str(error))


def _key(call: ApiCall) -> Check:
    kind = "is unrestricted" if call.caller.admin else "is valid, with restrictions"
    return Check("key", "ok", f"{call.caller.id} {kind}.")


def _index(call: ApiCall) -> Check:
    names = call.services.sandbox.query(View(""), "names", {})
    if seen := [name for name in names if call.caller.sees(name)]:
        return Check("index", "ok", f"It answers. Collections: {len(seen)}.")
    return Check("index", "warning", "It answers, but is empty. Run `sac ingest PATH`.")


def _model(call: ApiCall, role: str, model: Model | None) -> Check:
    if model is None:
        return Check(role, "warning", SET_UP)
    seconds = min(MODEL_SECONDS, call.seconds_left())
    return Check(role, *check_model(model, seconds, tools=role == "model"))


def _web(provider: str) -> Check:
    return Check("web", "ok", f"Runs that ask for it search with {provider}. It was not called.")


def _sandbox(probe: Callable[[], dict[str, object]]) -> Check:
    found = probe()
    mends = {
        "tcp": f"It can connect to {found['target']}. Take the NAT or internet route from its "
        "subnets, and let its security group reach only OpenSearch and S3.",
        "dns": "It can look up outside names, which is a way out. Attach a Route 53 DNS Firewall "
        "that allows only OpenSearch and S3; the stack does so only in a VPC of its own.",
    }
    if leaks := [mend for way, mend in mends.items() if found[way]]:
        return Check("sandbox", "failed", " ".join(leaks))
    return Check("sandbox", "ok", f"It is shut in: it cannot look up or reach {found['target']}.")
