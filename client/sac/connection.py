"""Connects to the routes: those of an engine in this process, or those of a hosted stack."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sac.transports.port import Api, Transport
from sac_api.caller import named
from sac_sdk.errors import Invalid
from sac_sdk.index.settings import home_from

if TYPE_CHECKING:
    from sac_api.services import Services


def names_in(collection: object, collections: Sequence[str] | None) -> list[str]:
    if isinstance(collections, str) or not isinstance(collection, str | None):
        raise Invalid("`collection` is one name, and `collections` is a list of names.")
    return named(collection, None if collections is None else list(collections))


class Connection:
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        collection: str | None = None,
        collections: Sequence[str] | None = None,
        scope: Mapping[str, Any] | None = None,
        home: str | Path | None = None,
        environ: Mapping[str, str] | None = None,
    ) -> None:
        self.environ = environ = os.environ if environ is None else environ
        url = url or environ.get("SAC_API_URL", "").strip()
        key = key or environ.get("SAC_API_KEY", "").strip()
        self.home = Path(home).expanduser() if home else home_from(environ)
        self.collections = names_in(collection, collections)  # none, if the server is to choose
        self.collection = self.collections[0] if self.collections else "default"
        self.services: Services | None = None
        transport: Transport
        if url:
            from sac.transports.remote import Remote

            transport = Remote(url, key)
            self.address = url.rstrip("/")
        else:
            from sac.transports.embedded import Embedded

            transport = embedded = Embedded(self.home, environ, key)
            self.services, self.address = embedded.services, embedded.address
        self.api = Api(transport, scope)

    @property
    def hosted(self) -> bool:
        return self.services is None

    def names(
        self, collection: str | Sequence[str] | None, collections: Sequence[str] | None
    ) -> list[str]:
        """The collections of a call that reads. As in the SDK, `collection` may be a list."""
        if not isinstance(collection, str | None) and collections is None:
            collection, collections = None, collection
        return names_in(collection, collections) or self.collections

    def close(self) -> None:
        self.api.transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
