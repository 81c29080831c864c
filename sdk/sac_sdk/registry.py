"""Every SDK function, read from its definition."""

import inspect
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import sac_sdk
from sac_sdk.functions import FilterKeywords, SearchKeywords

STAGES = {
    "Retrieve": ["search", "search_many", "scan", "fetch", "sample", "count", "facets"],
    "Shape": [
        *("filter_docs", "grep", "dedupe", "fuse", "rerank", "passages"),
        *("sections", "tables", "fields", "render"),
    ],
    "Think": ["extract"],
    "Fan out": ["parallel", "delegate"],
    "Deliver": ["emit", "finish"],
    "Learn": ["help"],
}
PURE_MODULES = {
    f"sac_sdk.pure.{name}": Path(__file__).parent / "pure" / f"{name}.py"
    for name in ("shaping", "structure")
}
SUSPENDING = ("extract", "parallel", "delegate")
GATHERED = {"filters": FilterKeywords, "shared": SearchKeywords}


class Function:
    def __init__(self, definition: Callable[..., Any]) -> None:
        self.name = definition.__name__
        self.module = definition.__module__
        self.signature = inspect.signature(definition)
        self.kind: Literal["pure", "host", "suspending"] = "host"
        if self.module in PURE_MODULES:
            self.kind = "pure"
        elif self.name in SUSPENDING:
            self.kind = "suspending"

        self.keywords = frozenset(
            keyword
            for name in self.signature.parameters
            for keyword in (GATHERED[name].__annotations__ if name in GATHERED else [name])
        )
        prose, _, example = inspect.cleandoc(definition.__doc__ or "").partition("Example:\n")
        gist, _, details = prose.partition("\n\n")
        self.gist = " ".join(gist.split())
        self.details = " ".join(details.split())
        self.example = textwrap.dedent(example)

    def usage(self, without: tuple[str, ...] = ()) -> str:
        """The signature as a caller would write it, with no types."""
        shown = [
            str(parameter.replace(annotation=parameter.empty))
            for parameter in self.signature.parameters.values()
            if parameter.name not in without
        ]
        return f"{self.name}({', '.join(shown)})"


FUNCTIONS = {name: Function(getattr(sac_sdk, name)) for names in STAGES.values() for name in names}
