"""Embedding and reranking models, loaded on first use. Keyword search needs none of this."""

import hashlib
import threading
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from sac_sdk.errors import Conflict, Invalid, Unavailable
from sac_sdk.semantic.packs import (
    DEFAULT_EMBEDDER,
    INSTALL,
    Pack,
    Weights,
    pack,
    split_name,
    unpack,
)

if TYPE_CHECKING:
    from sac_sdk.semantic.networks import CrossEncoder, Embedder

__all__ = ["DEFAULT_EMBEDDER", "Models", "Pack", "pack"]


class Models:
    """A process's models. With `fetch` they come by hash; without, from the hub or a folder."""

    def __init__(
        self,
        fetch: Callable[[str], bytes] | None = None,
        reranker: str | None = None,
        threads: int = 0,  # one for each core
    ) -> None:
        self._fetch, self.reranker_name, self._threads = fetch, reranker, threads
        self._embedders: dict[str, Embedder] = {}
        self._reranker: CrossEncoder | None = None
        self._loading = threading.Lock()

    @classmethod
    def from_environment(
        cls, environ: Mapping[str, str], fetch: Callable[[str], bytes] | None = None
    ) -> "Models":
        return cls(fetch, environ.get("SAC_RERANKER") or None)

    @property
    def installed(self) -> bool:
        return all(find_spec(library) for library in ("numpy", "onnxruntime", "tokenizers"))

    def embedder(self, name: str = DEFAULT_EMBEDDER) -> "Embedder":
        """By hub name, folder, or the name that a collection recorded."""
        with self._loading:
            if name not in self._embedders:
                full_name, weights = self._load(name)
                from sac_sdk.semantic.networks import Embedder

                embedder = Embedder(full_name, weights, self._threads)
                self._embedders[name] = self._embedders[full_name] = embedder
            return self._embedders[name]

    def reranker(self) -> "CrossEncoder | None":
        with self._loading:
            if self.reranker_name and not self._reranker:
                name, weights = self._load(self.reranker_name)
                from sac_sdk.semantic.networks import CrossEncoder

                self._reranker = CrossEncoder(name, weights, self._threads)
            return self._reranker

    def _load(self, name: str) -> tuple[str, Weights]:
        if not self.installed:
            raise Invalid(INSTALL)
        source, digest = split_name(name)
        if self._fetch is None:
            packed = pack(source)
            if digest not in (None, packed.digest):
                raise Conflict(
                    f"The files of {source} have changed since this collection was embedded. "
                    "Restore them, or embed it again with `sac ingest --semantic`."
                )
            return packed.name, unpack(packed.data)
        if digest is None:
            raise Invalid(f"A hosted stack names a model by its hash, as {source}@SHA256.")
        data = self._fetch(digest)
        if hashlib.sha256(data).hexdigest() != digest:
            raise Unavailable(f"The stored copy of {source} is damaged. Upload it again.")
        return name, unpack(data)
