"""Opens a view of one collection, of several, or of none, as a run over the web alone has."""

from typing import Any, NoReturn

from sac_sdk.documents import Record
from sac_sdk.errors import Invalid
from sac_sdk.filters import View
from sac_sdk.index.port import Collection, Index
from sac_sdk.index.several import Several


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
    if view.others:
        return Several.of({name: index.open(View(name, view.forced)) for name in view.collections})
    return index.open(view) if view.collection else NoCollection()
