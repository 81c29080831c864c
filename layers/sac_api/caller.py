"""Who is asking, and what they may see and do. Every route decides that here."""

from typing import Literal

import msgspec
from msgspec import Struct

from sac_api import limits
from sac_sdk.errors import Forbidden, Invalid, NotFound, TooLarge
from sac_sdk.filters import NO_COLLECTION, Filters, View, check_collection, parse_filters

# What a route needs: "any" key; one that may "read" beyond saved programs; one that may "write";
# or an "admin" key, which has no restriction at all.
Access = Literal["public", "any", "read", "write", "admin"]


class Caller(Struct, frozen=True, kw_only=True):
    id: str  # of the key
    collections: list[str] | None = None  # None is all of them
    forced: list[Filters] = []
    read_only: bool = False
    programs_only: bool = False
    daily_tokens: int | None = None
    admin: bool = False
    web: bool = False  # granted; an admin key needs no grant

    @property
    def home(self) -> str:
        """The collection of a request that names none."""
        return self.collections[0] if self.collections and len(self.collections) == 1 else "default"

    def require(self, access: Access) -> None:
        if self.programs_only and access not in ("public", "any"):
            raise Forbidden("This key may only run saved programs.")
        if self.read_only and access == "write":
            raise Forbidden("This key is read-only.")
        if access == "admin" and (self.forced or not self.admin):
            raise Forbidden("This needs a key with no restriction, quota or expiry, and no scope.")

    def require_web(self) -> None:
        if not (self.web or self.admin):
            raise Forbidden("This key may not reach the web. `sac keys create --web` grants that.")

    def narrowed(self, scope: Filters | None) -> "Caller":
        if scope is None or scope == Filters():
            return self
        if _has(self.forced, scope := checked_scope(scope)):
            return self
        return msgspec.structs.replace(self, forced=[*self.forced, scope])

    def sees(self, collection: str) -> bool:
        return self.collections is None or collection in (NO_COLLECTION, *self.collections)

    def sees_all(self, view: View) -> bool:
        return all(map(self.sees, view.collections))

    def view(self, *collections: str) -> View:
        """The answer depends on the key and the names alone, never on what exists."""
        view = View.of(filter(None, collections), self.forced)
        for name in view.collections:
            if not self.sees(check_collection(name)):
                allowed = ", ".join(self.collections or [])
                raise NotFound(f'No collection "{name}" for this key. Collections: {allowed}.')
        return view

    def writable(self, collection: str) -> str:
        """The collection's name, if this caller may change its documents."""
        self.require("write")
        if self.forced:
            # A write replaces by id, which would touch, and so reveal, documents out of scope.
            raise Forbidden("A key or request with a filter cannot change a collection.")
        return self.view(check_collection(collection)).collection

    def covers(self, view: View) -> bool:
        """Whether all that `view` shows is in scope: it has each of this caller's filters."""
        return self.sees_all(view) and all(_has(view.forced, each) for each in self.forced)

    def may_open(self, view: View, owner: str | None) -> bool:
        """Whether this caller may see what `owner` made from `view`."""
        return (self.admin or owner == self.id) and self.covers(view)


# Whoever can run the embedded engine can read its files too.
OPERATOR = Caller(id="operator", admin=True)


def named(collection: str | None, collections: list[str] | None) -> list[str]:
    """The collections that a request names, in either of its two fields."""
    if collections is None:
        return [collection] if collection else []
    if collection:
        raise Invalid("Give `collection` or `collections`, not both.")
    if not collections:
        raise Invalid("`collections` is empty. Name one or more, or leave it out.")
    return View.of(map(check_collection, collections), []).collections


def fields_naming(collections: list[str]) -> dict[str, object]:
    """A request's fields for these collections. One is named as every release understands."""
    if collections[1:]:
        return {"collections": collections}
    return {"collection": collections[0]} if collections else {}


def checked_scope(scope: Filters) -> Filters:
    """The scope in canonical form, so that equal scopes compare equal."""
    if len(msgspec.json.encode(scope)) > limits.SCOPE_BYTES:
        raise TooLarge(
            f"A scope is at most {limits.SCOPE_BYTES:,} bytes of JSON. "
            "Give the documents a field for their group, and filter on that."
        )
    return parse_filters(msgspec.structs.asdict(scope))


def _has(forced: list[Filters], scope: Filters) -> bool:
    # As JSON, since Python takes True for 1.
    spelt = [msgspec.json.encode(each, order="sorted") for each in (scope, *forced)]
    return spelt[0] in spelt[1:]
