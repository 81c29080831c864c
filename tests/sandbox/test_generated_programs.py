"""Everyday expressions, put together at random, give what CPython gives, or the same error."""

import random
import re

import pytest

from tests.sandbox.test_like_cpython import on_cpython

START = """
import json, math, re, statistics
from collections import Counter
from datetime import date, datetime, timedelta
from itertools import chain, groupby
def grown(seen, words):
    seen.extend(w.lower() for w in words if w.lower() not in seen)
    return seen
def show(compute):
    try:
        print(ascii(compute())[:90])
    except Exception as error:
        print(type(error).__name__)
"""
# For each type, its plain values and the ways to make one. `<type>` stands for any value of it.
FORMS = {
    "text": (
        [
            *("''", "' a b  A '", "'1,250.50'", "'-7'", "'１２'", "'٣.٥'", "'x\\r\\ny\\fz\\n'"),
            *('"O\'Neil-ßé 3rd"', "'a\\xa0b'", "'Risk: HIGH | 20.04'", "'東京, É'", "'1e3'"),
        ],
        """<text>.strip() ; <text>.strip(<text>) ; <text>.lower() ; <text>.title() ; <text>.upper()
        <text>.casefold() ; <text>.capitalize() ; <text>.replace(<text>, <text>) ; str(<real>)
        <text>[<whole>:<whole>] ; <text>[<whole>] ; <text>.join(<words>) ; <words>[<whole>]
        <text>.removeprefix(<text>) ; <text>.rpartition(' ')[0] ; <text>.zfill(6) ; str(<span>)
        '{:>8.5}|{!r}'.format(<text>, <text>) ; format(<real>, ',.2f') ; format(<real>, '.0%')
        format(<real>, '.3g') ; ('%05d %s' % (<whole>, <words>)) ; json.dumps(<table>)
        re.sub(r'\\s+', ' ', <text>) ; re.sub(r'(\\w)(\\W*)', r'\\2\\1', <text>) ; str(<moment>)
        <moment>.strftime('%d %b %y, %I %p %j') ; max(<words>, key=len) ; min(<words>, default='')
        next((w for w in <words> if w[0].isupper()), '') ; (<text> or <text>) ; (<text> + <text>)
        (<text> if <truth> else <text>) ; getattr(<text>, 'swapcase')() ; str(<table>)""",
    ),
    "whole": (
        ["0", "1", "(-1)", "3", "(-4)", "12"],
        """len(<text>) ; int(<text>) ; int(<real>) ; round(<real>) ; <text>.find(<text>)
        <text>.count(<text>) ; <words>.index(<text>) ; (<whole> // <whole>) ; (<whole> % <whole>)
        (<whole> - <whole>) ; sum(<table>.values()) ; <table>.get(<text>, 0) ; <table>[<text>]
        <span>.days ; <moment>.isocalendar()[1] ; math.ceil(<real>) ; sum(map(int, <words>))""",
    ),
    "real": (
        ["0.5", "2.675", "(-1.5)", "365.25", "0.1", "1e-07"],
        """float(<text>) ; (<whole> / <whole>) ; (<real> * <real>) ; (<real> % <real>) ; abs(<real>)
        round(<real>, 2) ; (<real> - <whole>) ; <span>.total_seconds() ; (<span> / <span>)
        statistics.median([<real>, <real>]) ; statistics.mean([<real>, <real>, <real>])""",
    ),
    "truth": (
        ["True", "False"],
        """(<text> in <text>) ; (<text> < <text>) ; (<words> <= <words>) ; (<table> == <table>)
        <text>.isdigit() ; <text>.isupper() ; <text>.istitle() ; <text>.endswith(tuple(<words>))
        any(w[0] == 'a' for w in <words>) ; all(w[1].isalpha() for w in <words>) ; (not <span>)
        any(map(float, <words>)) ; (<moment> < <moment>) ; bool(re.match(r'[\\d,.]+$', <text>))""",
    ),
    "words": (
        ["[]", "['b', 'a', 'B', 'a', '']", "['10', '9', '８']"],
        """<text>.split() ; <text>.split(<text>) ; <text>.rsplit(None, 1) ; <text>.splitlines()
        re.findall(r'\\w+', <text>) ; re.split(r'\\W+', <text>)
        sorted(set(<words>) - set(<words>))
        sorted(<words>, key=str.lower, reverse=<truth>) ; sorted(<words>, key=int) ; list(<table>)
        <words>[<whole>::-1] ; [w.strip() for w in <words> if w] ; list(dict.fromkeys(<words>))
        grown(<words>, <words>) ; list(chain(<words>, <text>)) ; [k for k, _ in groupby(<words>)]
        [a + b for a, b in zip(<words>, <words>)] ; sorted(set().union(*<words>))""",
    ),
    "table": (
        ["{}", "{'a': 1, '': -2, 'b': 1}"],
        """Counter(<words>) ; dict(Counter(<text>).most_common(3)) ; {**<table>, <text>: <whole>}
        (Counter(<table>) + Counter(<words>)) ; (Counter(<table>) - Counter(<table>))
        {w: n for n, w in enumerate(<words>)} ; dict(sorted(<table>.items(), key=lambda p: -p[1]))
        json.loads(json.dumps(<table>)) ; (dict(<table>) | dict(<table>))""",
    ),
    "span": (
        ["timedelta(0)", "timedelta(days=30)", "timedelta(microseconds=-5)"],
        """timedelta(weeks=<real>) ; timedelta(<real>, minutes=<whole>) ; (<span> * <real>)
        (<span> / <real>) ; (<span> / <whole>) ; (<moment> - <moment>) ; abs(<span> - <span>)""",
    ),
    "moment": (
        ["datetime(2024, 2, 29)", "datetime(2021, 1, 3, 12, 0, 0, 500)"],
        """(<moment> + <span>) ; <moment>.replace(month=<whole>) ; datetime.fromisoformat(<iso>)
        datetime.strptime(<moment>.strftime('%B %d, %Y').replace(' ', '\\xa0'), '%B %d, %Y')""",
    ),
    "iso": (["'20231130'"], "<day> ; <day> + 'T' + <clock> ; <day> + ' ' + <clock> + <zone>"),
    "day": (["'2023-11-30'", "'20231130'", "'2023-W48-4'", "'2023-02-30'", "'2023-11'"], ""),
    "clock": (["'10'", "'1011'", "'10:11'", "'10:11:12.1234567'", "'101112,5'", "'25:00'"], ""),
    "zone": (["'Z'", "'+01'", "'-0530'", "'+01:00'", "' UTC'"], ""),
}


def value_of(kind, depth, chance):
    plain, ways = FORMS[kind]
    if not ways or depth <= 0:
        return chance.choice(plain)

    def part(found):
        return value_of(found[1], depth - chance.choice([1, 1, 2]), chance)

    return re.sub(r"<(\w+)>", part, chance.choice(re.split(r" ; |\n +", ways)))


def expressions(seed):
    chance = random.Random(seed)
    return [value_of(kind, 3, chance) for kind in list(FORMS)[:8] for _ in range(10)]


def differences(notebook, seed):
    cases = expressions(seed)
    program = START + "\n".join(f"show(lambda: {case})" for case in cases)
    printed = (run(program).splitlines() for run in (on_cpython, notebook.output))
    return [row for row in zip(cases, *printed, strict=True) if row[1] != row[2]]


@pytest.mark.parametrize("seed", range(10))
def test_an_everyday_expression_gives_what_cpython_gives(notebook, seed):
    assert differences(notebook, seed) == []
