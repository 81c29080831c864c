"""The host's side of one invocation of a program."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

import msgspec

from sac_sdk import limits
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.host.arguments import Allowance, bind, brief, suggest
from sac_sdk.host.delivery.emit import Delivery
from sac_sdk.host.pages import KeptPages, NotFetched
from sac_sdk.host.retrieval import Retrieval
from sac_sdk.index.port import Collection
from sac_sdk.messages.web import WebAccess
from sac_sdk.registry import FUNCTIONS
from sac_sdk.rows import Emission
from sac_sdk.semantic import Models


class Pause(dict[str, Any]):
    """A host function returns this to pause the program. It holds plain data, for the agent."""


class Session:
    def __init__(
        self,
        collection: Collection,
        *,
        index_calls: int,
        models: Models | None = None,
        in_branch: bool = False,
        read_earlier: frozenset[int] = frozenset(),
        web: WebAccess | None = None,
    ) -> None:
        self.retrieval = Retrieval(collection, index_calls, models or Models())
        self.retrieval.pages = KeptPages(web or WebAccess())
        self.retrieval.read_earlier = read_earlier
        self.delivery = Delivery(self.retrieval)
        self.in_branch = in_branch
        self.proposed_answer: str | None = None

    def call(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """The function's result, or a `Pause`."""
        function = FUNCTIONS.get(name)
        if function is None or function.is_pure:
            raise Invalid(f"No SDK function {brief(name)}. {suggest(name, FUNCTIONS)}")
        with _naming(name):
            arguments = bind(name, args, kwargs)
            if function.host is None:
                return _pause_with(arguments)
            return resolve_name(f"sac_sdk.host.{function.host}")(self, **arguments)

    def scan_pages(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Iterator[bytes]:
        """`scan`, for a program that takes in each page, as JSON, while the next ones are read."""
        with _naming("scan"):
            for _, encoded in self.retrieval.scan_pages(**bind("scan", args, kwargs)):
                yield encoded

    def take_notes(self, end: bool = False) -> list[str]:
        """What the output must say since this was last asked. At the end, `emit`'s report too."""
        notes, self.retrieval.notes = self.retrieval.notes, []
        if end:
            notes += self.delivery.report()
            if self.proposed_answer is not None and self.answer is None:
                notes.append("finish: not applied, as rows were rejected.")
        return notes

    @property
    def answer(self) -> str | None:
        return None if self.rejected else self.proposed_answer

    @property
    def rejected(self) -> int:
        return self.delivery.rejections.counts.total()

    @property
    def emissions(self) -> list[Emission]:
        return self.delivery.emissions

    @property
    def retrieved(self) -> dict[str, str]:
        return self.retrieval.retrieved

    @property
    def read(self) -> list[str]:
        return list(self.retrieval.read)

    @property
    def share_used(self) -> float:
        """Of whichever of a step's allowances is the nearest to being used up."""
        return max(self.retrieval.share_used, self.delivery.share_used)

    @property
    def index_calls(self) -> int:
        return self.retrieval.index_calls


@contextmanager
def _naming(function: str) -> Iterator[None]:
    try:
        yield
    except NotFetched:
        raise
    except (Invalid, TooLarge) as error:
        raise type(error)(f"{function}(): {error}") from None


def _pause_with(arguments: dict[str, Any]) -> Pause:
    if "filters" in arguments:
        arguments["filters"] = msgspec.to_builtins(arguments["filters"])
    return Pause(Allowance(limits.EXTRACT_CHARACTERS, "the arguments").plain(arguments))
