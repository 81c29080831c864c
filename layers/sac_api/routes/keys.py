"""Making, listing and revoking keys."""

from msgspec import Struct, convert

from sac_agent.run import Budget
from sac_api import keys
from sac_api.http.routing import ApiCall, route
from sac_api.schemas import Grant, Key, Keys, NewKey


class Permissions(Struct):
    id: str
    collections: list[str] | None
    filtered: bool
    read_only: bool
    programs_only: bool
    web: bool  # it may reach the web, and a provider is set up
    ceilings: Budget  # the most that a run is granted


@route("GET", "/v1/caller", "any")
def describe_caller(call: ApiCall) -> Permissions:
    """Say what this request's key may do."""
    caller, engine = call.caller, call.services.engine
    return Permissions(
        id=caller.id,
        collections=caller.collections,
        filtered=bool(caller.forced),
        read_only=caller.read_only or caller.programs_only,
        programs_only=caller.programs_only,
        web=bool(engine.web) and (caller.web or caller.admin),
        ceilings=convert(engine.ceilings, Budget, from_attributes=True),
    )


@route("POST", "/v1/keys", "admin")
def create_key(call: ApiCall, body: Grant) -> NewKey:
    """Make a key. Its secret is in this reply alone."""
    return keys.create(call.services.store, body)


@route("GET", "/v1/keys", "admin")
def list_keys(call: ApiCall) -> Keys:
    """List the keys, without their secrets."""
    return Keys(keys.listed(call.services.store))


@route("DELETE", "/v1/keys/{key_id}", "admin")
def revoke_key(call: ApiCall, key_id: str) -> Key:
    """Revoke a key, at once."""
    return keys.revoke(call.services.store, key_id)
