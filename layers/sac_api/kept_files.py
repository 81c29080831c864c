"""What is stored beside documents, and so is deleted with them: originals, statuses, verdicts."""

from sac_agent.stores.port import Store
from sac_api.http.routing import ApiCall
from sac_api.runs import verdicts
from sac_ingest.hosted import originals, uploaded_files
from sac_ingest.hosted.statuses import FILES


class StoreObjects:
    """A store, as ingest uses one."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, key: str) -> bytes | None:
        stored = self._store.get(key)
        return stored.data if stored else None

    def put(self, key: str, data: bytes) -> object:
        return self._store.put(key, data)

    def delete(self, key: str) -> None:
        self._store.delete(key)


def delete_documents(call: ApiCall, name: str, ids: list[str]) -> int:
    """An original holds all that its documents do, so it goes with the first of them."""
    store, field = call.services.store, uploaded_files.FIELD
    has_originals = next(store.keys(f"{originals.PREFIX}{name}/"), None)
    files = values_of(call, name, field, {"id": ids}) if ids and has_originals else []
    for file in files:
        originals.delete(StoreObjects(store), name, file)
    verdicts.forget(store, name, ids)
    deleted = call.services.writer.delete(name, ids)
    for file in set(files) - set(values_of(call, name, field, {field: files}) if files else []):
        store.delete(uploaded_files.status_key(name, file))
    return deleted


def forget_collection(store: Store, name: str) -> None:
    for prefix in (FILES, originals.PREFIX):
        for key in list(store.keys(f"{prefix}{name}/")):
            store.delete(key)
    verdicts.forget(store, name)


def values_of(call: ApiCall, name: str, field: str, where: dict[str, list[str]]) -> list[str]:
    """The values of a field in the documents that match. None do if nothing was ever uploaded."""
    view, query = call.caller.view(name), call.services.sandbox.query
    if uploaded_files.FIELD not in query(view, "info", {})["fields"]:
        return []
    found = query(view, "facets", {"field": field, "where": where})
    return [value for value in found if isinstance(value, str)]
