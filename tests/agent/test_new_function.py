"""A new SDK function needs one registration, and changes no program that was written before it."""

import pytest

from sac_sandbox.source.prepare import calls_the_model


def test_a_registration_and_a_module_make_a_function_that_pauses(mills, trial):
    done = mills.run("shout = shout('a')\nprint(shout, parallel(lambda t: shout(t), ['b']))")
    assert (done.status, done.steps[0].output) == ("completed", "A ['B']")
    assert "Expected str" in mills.run("shout(1)").error
    assert calls_the_model("shout = shout('a')")


@pytest.mark.parametrize(
    "code",
    [
        "for shout in ['mine']: print(shout)",
        "def shout(word, loud=False): return word\nprint(shout('mine', loud=True))",
        "def shout(): return 'mine'\nfrom sac_sdk import *\nprint(shout())",
        "try: shout\nexcept NameError: shout = 'mine'\nprint(shout)",
        "def show(shout): print(shout)\nshow('mine')",
        "class Hall:\n    def shout(self): return 'mine'\nprint(Hall().shout())",
        "def later(): return shouts()\nprint('mine')",
    ],
)
def test_a_program_that_binds_its_name_runs_as_before(mills, trial, code):
    done = mills.run(code)
    assert (done.status, done.steps[0].output) == ("completed", "mine\n")
    assert not calls_the_model(code)


def test_a_name_that_an_earlier_step_bound_stays_the_programs(mills, trial):
    first = mills.run("def shout(word): return word")
    done = mills.run("from sac_sdk import *\nprint(shout('mine'))", previous=first.id)
    assert done.steps[0].output == "mine\n"
