"""Making, listing and revoking keys."""

from msgspec import Struct

from sac_api import keys
from sac_api.http.routing import ApiCall, route
from sac_api.schemas import Grant, Key, Keys, NewKey


class Permissions(Struct):
    id: str
    collections: list[str] | None
    filtered: bool
    read_only: bool
    programs_only: bool


@route("GET", "/v1/caller", "any")
def describe_caller(call: ApiCall) -> Permissions:
    """Say what this request's key may do."""
    caller = call.caller
    return Permissions(
        id=caller.id,
        collections=caller.collections,
        filtered=bool(caller.forced),
        read_only=caller.read_only or caller.programs_only,
        programs_only=caller.programs_only,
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
