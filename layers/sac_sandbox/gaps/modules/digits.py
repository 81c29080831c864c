"""Monty's `int` and `float` read only the digits of ASCII. Its `Decimal` reads them all."""

from decimal import Decimal
from typing import Any


def plain(value: Any) -> Any:
    if type(value) is not str or value.isascii():
        return value
    return "".join([str(Decimal(each)) if each.isdecimal() else each for each in value])


def reading(kind: Any) -> Any:
    if kind is not int and kind is not float:
        return kind
    return lambda value, *base: kind(plain(value), *base)
