"""Lists a caller's collections, and picks one for a request that names none."""

from sac_api.http.routing import ApiCall
from sac_sdk.errors import NotFound
from sac_sdk.filters import View


def visible(call: ApiCall) -> list[str]:
    return sorted(filter(call.caller.sees, call.services.sandbox.query(View(""), "names", {})))


def implied(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    if "default" in names:
        return "default"
    if not names:
        raise NotFound("There are no documents for this key yet. Add some with `sac ingest PATH`.")
    raise NotFound(f"Choose a `collection`. Collections: {', '.join(names)}.")
