"""Listing, describing, making, attaching and deleting collections."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
from msgspec import Struct

from sac_api import kept_files
from sac_api.http.routing import ApiCall, route
from sac_api.schemas import Collection, Collections, Deleted
from sac_sdk.errors import NotFound, SacError
from sac_sdk.filters import View
from sac_sdk.index.languages import ENGLISH
from sac_sdk.index.port import Attachment

# Each description is an invocation of the sandbox, and a new AWS account may run only ten at once.
DESCRIBED_AT_ONCE = 4


class NewCollection(Struct, forbid_unknown_fields=True):
    name: str
    language: str = ENGLISH


class AttachQuery(Struct, forbid_unknown_fields=True):
    dry_run: bool = False


@route("GET", "/v1/collections", "read")
def list_collections(call: ApiCall) -> Collections:
    """List the collections that the caller may see."""
    with ThreadPoolExecutor(DESCRIBED_AT_ONCE) as pool:
        return Collections(list(pool.map(partial(_listed, call), _names(call))))


@route("POST", "/v1/collections", "write")
def create_collection(call: ApiCall, body: NewCollection) -> Collection:
    """Make an empty collection. Posting documents makes one too, in English."""
    name = call.caller.writable(body.name)
    call.services.writer.create(name, body.language)
    return _described(call, name)


@route("GET", "/v1/collections/{name}", "read")
def describe_collection(call: ApiCall, name: str) -> Collection:
    """Describe a collection, with the card that the model is shown."""
    collection = _described(call, name)
    collection.card = call.services.sandbox.query(call.caller.view(name), "card", {})
    return collection


@route("DELETE", "/v1/collections/{name}", "write")
def delete_collection(call: ApiCall, name: str) -> Deleted:
    """Delete a collection and its documents. An attached index is only detached."""
    if call.caller.writable(name) not in _names(call):
        raise NotFound(f'There is no collection "{name}". `sac collections` lists them.')
    call.services.writer.drop(name)
    kept_files.forget_collection(call.services.store, name)
    return Deleted(name)


@route("POST", "/v1/collections/{name}/reread", "write")
def mark_reread(call: ApiCall, name: str) -> Collection:
    """Record that the collection's files were read anew. Saved programs then say so."""
    call.services.writer.mark_reread(call.caller.writable(name))
    return _described(call, name)


@route("POST", "/v1/collections/{name}/attach", "admin")
def attach_index(call: ApiCall, name: str, body: Attachment, query: AttachQuery) -> Attachment:
    """Search an OpenSearch index of your own in place, read-only.

    The reply says how it is read. With `dry_run`, nothing is saved.
    """
    writer, name = call.services.writer, call.caller.writable(name)
    return writer.propose(body) if query.dry_run else writer.attach(name, body)


def _names(call: ApiCall) -> list[str]:
    return sorted(filter(call.caller.sees, call.services.sandbox.query(View(""), "names", {})))


def _described(call: ApiCall, name: str) -> Collection:
    info = call.services.sandbox.query(call.caller.view(name), "info", {})
    return msgspec.convert(info, Collection)


def _listed(call: ApiCall, name: str) -> Collection:
    """One collection that cannot be read must not hide the others."""
    try:
        return _described(call, name)
    except SacError as error:
        return Collection(name=name, documents=None, error=str(error))
