"""What a run over the web alone has in place of a collection."""

from typing import Any, NoReturn

from sac_sdk.documents import Record
from sac_sdk.errors import Invalid
from sac_sdk.filters import View
from sac_sdk.index.port import Collection, Index


class NoCollection:
    """It holds no document that is asked for by name, and refuses to be searched."""

    def fetch(self, references: list[str]) -> list[Record | None]:
        return [None] * len(references)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Invalid(
            "this run has no collection. Use web_search and web_fetch, or name one beside the web."
        )

    info = search = scan = slices = read = count = facets = _refuse


def open_view(index: Index, view: View) -> Collection:
    return index.open(view) if view.collection else NoCollection()
