"""The runs that are faulted, the rows that each must give, and the model's part in them."""

import json
import re
from dataclasses import dataclass

from tests.fixtures.model import Say, run, said

COLLECTION = "mills"
MILLS = range(1, 19)  # more than one batch of `extract`
DOCUMENTS = [
    {"id": f"m{n:02}", "url": f"https://mills.example/{n}", "text": f"Mill {n} has {n} sails."}
    for n in MILLS
]
# Enough for `map_docs` to make three slices.
SACKS = [
    {"id": f"s{n:04}", "url": f"https://sacks.example/{n}", "text": f"Sack {n} has {n} sails."}
    for n in range(1, 1_101)
]
COLLECTIONS = {COLLECTION: DOCUMENTS, "sacks": SACKS}
ANSWER = "Mill 1 has the fewest [https://mills.example/1]"

# No row has a key, so one that is emitted twice shows twice.
NOTE = """
def note(part, doc, sails=None):
    sails = sails or int(doc["text"].split()[3])
    emit([{"part": part, "sails": sails, "source": doc["url"], "quote": doc["text"]}])
def ask_about(part, docs):
    for doc, found in zip(docs, extract(docs, "Count the sails.", {"sails": "integer"})):
        if found["data"]:
            note(part, doc, found["data"]["sails"])
"""
READ = NOTE + 'docs = sorted(scan(), key=lambda doc: doc["id"])\n'
NOTE_ALL = "for doc in docs:\n    note('read', doc)\n"
FORK = """
parallel(lambda doc: note("forked", fetch([doc["id"]])[0]), docs[:3])
note("last", docs[0])
"""
DELEGATE = """
for result in delegate(["Look at mill 2", "Look at mill 3"]):
    emit(result["rows"])
parallel(lambda doc: ask_about("forked", [doc]), docs[:2])
"""
# One document pauses between two of its rows. The last row tells whether each result came once.
MAP = """
def work(doc):
    n = int(doc["id"][1:])
    if n % 100 == 0:
        note("mapped", doc)
    if n == 600:
        ask_about("extracted", [doc])
    return n
found = map_docs(work)
if found == list(range(1, 1101)):
    note("all", fetch("s1100")[0])
"""


@dataclass(frozen=True)
class Workload:
    name: str
    body: dict[str, str]
    rows: list[tuple[str, int]]
    at_once: int  # the most model calls that it has under way
    answer: str | None = None
    collection: str = COLLECTION


def _rows(part: str, mills: range | list[int]) -> list[tuple[str, int]]:
    return [(part, n) for n in mills]


WORKLOADS = {
    each.name: each
    for each in [
        Workload(
            "question",
            {"question": "Which mill has the fewest sails?"},
            _rows("read", MILLS) + _rows("extracted", MILLS),
            at_once=16,
            answer=ANSWER,
        ),
        Workload(
            "parallel",
            {"code": READ + NOTE_ALL + FORK},
            _rows("read", MILLS) + _rows("forked", [1, 2, 3]) + _rows("last", [1]),
            at_once=0,
        ),
        Workload(
            "delegate",
            {"code": READ + DELEGATE},
            _rows("delegated", [2, 3]) + _rows("forked", [1, 2]),
            at_once=2,
        ),
        Workload(
            "map_docs",
            {"code": NOTE + MAP},
            _rows("mapped", range(100, 601, 100))
            + _rows("extracted", [600])
            + _rows("mapped", range(700, 1_101, 100))
            + _rows("all", [1_100]),
            at_once=1,
            collection="sacks",
        ),
    ]
}


def reply(request: dict[str, object]) -> Say:
    """It depends on the request alone, so a call that is made again gets the same reply."""
    first, *rest = said(request)
    if not request.get("tools"):
        return Say(json.dumps({"sails": int(first.split()[-2])}))
    if mill := re.search(r"Look at mill (\d+)", first):
        look = f"{READ}note('delegated', docs[{mill[1]} - 1])"
        return Say("Seen.") if rest else run(look)
    return [run(READ + NOTE_ALL), run("ask_about('extracted', docs)"), Say(ANSWER)][len(rest)]
