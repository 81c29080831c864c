"""API keys. Only a hash of each secret is stored."""

import hashlib
import hmac
import re
import secrets
from datetime import UTC, datetime

import msgspec

from sac_agent.stores.port import ABSENT, Store, decode
from sac_api.caller import OPERATOR, Caller, checked_scope
from sac_api.schemas import Grant, Key, NewKey
from sac_sdk.errors import Conflict, Invalid, NotFound, Unauthorized
from sac_sdk.filters import check_collection

FORMAT = 1
_ID = re.compile(r"key_[0-9a-f]{16}")


class _Record(msgspec.Struct):
    format: int
    sha256: str  # secrets are 256 random bits, so a slow hash would add nothing
    key: Key


def new_secret() -> str:
    return f"sac_{secrets.token_hex(32)}"


def create(store: Store, grant: Grant, secret: str | None = None) -> NewKey:
    """Make a key. Its secret is in the result, and nowhere else."""
    now = datetime.now(UTC).replace(microsecond=0)
    if grant.expires and grant.expires <= now:
        raise Invalid("`expires` is in the past.")
    for name in grant.collections or []:
        check_collection(name)
    if grant.scope:
        checked_scope(grant.scope)
    secret = secret or new_secret()
    digest = _digest(secret)
    key = Key(id=_id(digest), created=now, **msgspec.structs.asdict(grant))
    store.put(_path(key.id), msgspec.json.encode(_Record(FORMAT, digest, key)), expect=ABSENT)
    return NewKey(key=secret, **msgspec.structs.asdict(key))


def first_key(store: Store, secret: str | None = None) -> str:
    """The secret of an unrestricted key, for whoever deploys. Safe to repeat with one `secret`."""
    secret = secret or new_secret()
    try:
        return create(store, Grant(name="first key"), secret).key
    except Conflict:
        return secret


def listed(store: Store) -> list[Key]:
    records = [_load(store, path) for path in store.keys("keys/")]
    return sorted((each.key for each in records if each), key=lambda key: key.created)


def name_of(store: Store, key_id: str) -> str:
    record = _load(store, _path(key_id))
    return (record and record.key.name) or key_id


def revoke(store: Store, key_id: str) -> Key:
    """The record stays, so that the audit trail can still name the key."""
    record = _load(store, _path(key_id)) if _ID.fullmatch(key_id) else None
    if record is None:
        raise NotFound("No key has that id. `sac keys list` shows the ids.")
    record.key.revoked = True
    store.put(_path(key_id), msgspec.json.encode(record))
    return record.key


def authenticate(store: Store, authorization: str | None, operator: str | None = None) -> Caller:
    """The caller behind an `Authorization` header, or `Unauthorized`."""
    scheme, _, secret = (authorization or "").strip().partition(" ")
    if scheme.lower() != "bearer" or not (secret := secret.strip()):
        raise Unauthorized("Send a key as `Authorization: Bearer KEY`, or set SAC_API_KEY.")
    if caller := stored_caller(store, secret):
        return caller
    if operator and hmac.compare_digest(_digest(secret), _digest(operator)):
        return OPERATOR
    raise Unauthorized("This key is not known here. `sac keys create` makes one.")


def stored_caller(store: Store, secret: str) -> Caller | None:
    """None if no such key was ever made; `Unauthorized` if it is no longer good."""
    digest = _digest(secret)
    record = _load(store, _path(_id(digest)))
    if record is None or not hmac.compare_digest(record.sha256, digest):
        return None
    key = record.key
    if key.revoked:
        raise Unauthorized("This key was revoked. Ask for a new one.")
    if key.expires and key.expires <= datetime.now(UTC):
        raise Unauthorized(f"This key expired on {key.expires:%Y-%m-%d}. Ask for a new one.")
    return Caller(
        id=key.id,
        collections=key.collections,
        read_only=key.read_only,
        programs_only=key.programs_only,
        daily_tokens=key.daily_tokens,
        web=key.web,
        admin=not key.restricted,
    ).narrowed(key.scope)


def _load(store: Store, path: str) -> _Record | None:
    stored = store.get(path)
    return decode(stored.data, _Record, "This key", FORMAT) if stored else None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _id(digest: str) -> str:
    return f"key_{digest[:16]}"


def _path(key_id: str) -> str:
    return f"keys/{key_id}.json"
