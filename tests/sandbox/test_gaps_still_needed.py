"""Fails when Monty gains something that `sac_sandbox.gaps` patches, so that the patch can go."""

import pytest
from pydantic_monty import Monty, MontyError

from sac_sandbox.gaps.imports import BUILTINS, SUPPLIED
from tests.sandbox.test_like_cpython import SNIPPETS, on_cpython

# Monty has these in part. The snippets cover what it lacks of them.
PARTIAL_MODULES = {"collections", "dataclasses", "functools", "re", "sys", "typing"}
PARTIAL_BUILTINS = {"filter", "map", "max", "min", "sorted"}
# These need no patch. They check that the patches break nothing.
NATIVE_SNIPPETS = {
    "language: generator expressions as arguments",
    "language: sorting",
    "language: names of built-ins used for data",
    "modules: statistics and numbers",
    "regex: a parser of sections, with lookarounds and flags",
    "regex: errors in patterns",
    "regex: flags with a compiled pattern are refused",
}
ADVICE = "If bare Monty now passes a case, remove its patch from gaps/. Then update this list."


@pytest.fixture(scope="module")
def bare():
    """What a program prints on Monty without the patches, or None if it fails."""

    def run(code):
        printed = []
        try:
            with pool.checkout() as monty:
                monty.feed_run(code, print_callback=lambda _, text: printed.append(text))
        except MontyError:
            return None
        return "".join(printed)

    with Monty(min_processes=0, max_processes=1) as pool:
        yield run


def test_bare_monty_passes_only_the_snippets_that_need_no_patch(bare):
    passing = {name for name, code in SNIPPETS.items() if bare(code) == on_cpython(code)}
    assert passing == NATIVE_SNIPPETS, ADVICE


def test_bare_monty_lacks_the_modules_that_we_supply(bare):
    found = {name for name in SUPPLIED.split() if bare(f"import {name}") is not None}
    assert found == PARTIAL_MODULES, ADVICE


def test_bare_monty_lacks_the_builtins_that_we_supply(bare):
    found = {name for name in BUILTINS.split() if bare(name) is not None}
    assert found == PARTIAL_BUILTINS, ADVICE
