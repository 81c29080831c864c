"""The table of SDK functions. `sac_sdk.functions` fills it, and all else is derived from it."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypedDict, TypeVar, Unpack, get_args, get_origin

Definition = TypeVar("Definition", bound=Callable[..., Any])
Stage = Literal["Retrieve", "Web", "Shape", "Think", "Fan out", "Deliver", "Learn"]


class FilterKeywords(TypedDict, total=False):
    phrase: str | None
    site: str | list[str] | None
    exclude_site: str | list[str] | None
    url_prefix: str | list[str] | None
    after: str | None
    before: str | None
    where: dict[str, Any] | None
    collection: str | list[str] | None


@dataclass
class Function:
    """One registration. `sdk_function` explains the options."""

    name: str
    stage: Stage
    module: str
    signature: inspect.Signature
    gist: str  # the docstring's first paragraph
    details: str  # the rest, up to "Example:"
    example: str
    host: str | None
    pauses: bool
    spends_tokens: bool
    guide_omits: tuple[str, ...] | None

    @property
    def is_pure(self) -> bool:
        """Whether its own source runs inside the sandbox, with no call to the host."""
        return not (self.host or self.pauses)

    @cached_property
    def keywords(self) -> frozenset[str]:
        """The keywords that a call may have, those gathered by `**filters` included."""
        found: set[str] = set()
        for name, parameter in self.signature.parameters.items():
            if parameter.kind is not parameter.VAR_KEYWORD:
                found.add(name)
            elif get_origin(parameter.annotation) is Unpack:
                found.update(get_args(parameter.annotation)[0].__annotations__)
            else:  # a pure function cannot import the type
                found.update(FilterKeywords.__annotations__)
        return frozenset(found)

    def usage(self, without: tuple[str, ...] = ()) -> str:
        """The signature as a caller would write it, with no types."""
        shown = [
            str(parameter.replace(annotation=parameter.empty))
            for parameter in self.signature.parameters.values()
            if parameter.name not in without
        ]
        return f"{self.name}({', '.join(shown)})"


FUNCTIONS: dict[str, Function] = {}


def sdk_function(
    stage: Stage,
    *,
    host: str | None = None,
    pauses: bool = False,
    spends_tokens: bool = False,
    guide_omits: tuple[str, ...] | None = None,
) -> Callable[[Definition], Definition]:
    """Register a function of the SDK.

    stage: its group. The model's guide leaves out "Web" in a run without the web, and "Retrieve"
        in one without a collection.
    host: "module:function" in `sac_sdk.host`. It is called with the session and the checked
        arguments, in the process that can read the index.
    pauses: the program waits, as a dump, while `sac_agent.calls.<name>.serve` does the work. That
        is given the `Pause` that `host` returned or, without `host`, the arguments themselves.
    spends_tokens: it may call a model, so a program that uses it needs a budget.
    guide_omits: the parameters to leave out of its line in the model's guide, so `()` shows them
        all. With None it has no line, and the guide only names it.

    With neither `host` nor `pauses` it is pure: its own body runs inside the interpreter.
    """

    def register(definition: Definition) -> Definition:
        prose, _, example = inspect.cleandoc(definition.__doc__ or "").partition("Example:\n")
        gist, _, details = prose.partition("\n\n")
        FUNCTIONS[definition.__name__] = Function(
            name=definition.__name__,
            stage=stage,
            module=definition.__module__,
            signature=inspect.signature(definition),
            gist=" ".join(gist.split()),
            details=" ".join(details.split()),
            example=textwrap.dedent(example),
            host=host,
            pauses=pauses,
            spends_tokens=spends_tokens,
            guide_omits=guide_omits,
        )
        return definition

    return register
