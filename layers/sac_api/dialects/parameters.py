"""Reads another API's request. Each parameter is honoured, harmless, or refused by name."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec

from sac_api.http.messages import parse
from sac_api.http.routing import ApiCall
from sac_sdk.errors import Invalid

T = TypeVar("T", bound=msgspec.Struct)


class UnsupportedParameter(Invalid):
    def __init__(self, parameter: str, reason: str) -> None:
        self.parameter = parameter[:100]
        super().__init__(f"`{self.parameter}` is not supported: {reason}")


class Unused(NamedTuple):
    """A parameter that is not acted on, and so may only have a value that changes nothing."""

    is_harmless: Callable[[Any], bool]
    reason: str = ""


HARMLESS = Unused(lambda _: True)


def only(*values: object, reason: str) -> Unused:
    return Unused(lambda value: not value or value in values, reason)


def read(call: ApiCall, kind: type[T], unused: Mapping[str, Unused]) -> T:
    given = parse(call.request.body, dict[str, Any])
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name in unused and not unused[name].is_harmless(value):
            raise UnsupportedParameter(name, unused[name].reason)
        if name not in unused and name not in kind.__struct_fields__:
            raise UnsupportedParameter(name, "leave it out.")
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise Invalid(f"The body is not valid: {error}.") from None
