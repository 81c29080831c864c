"""Short synthetic notices, of which one in a thousand tells of a fault, and their parser."""

from collections.abc import Iterator

from sac_sdk.documents import Document
from sac_sdk.filters import View
from sac_sdk.index.port import Index, Query

SITES = 10
FAULTY = 1_000
PATTERN = r"Part (\w+) of lot (\d+) (leaks|frays)\."
PARSER = f"""
def parse(doc):
    if m := re.search({PATTERN!r}, doc["text"]):
        emit({{"part": m[1], "lot": int(m[2]), "source": doc["url"], "quote": m[0]}})
        return 1

print(sum(map_docs(parse)))
"""


def notices(count: int) -> Iterator[Document]:
    for n in range(count):
        verdict = "passed" if n % FAULTY else "leaks"
        text = (
            f"# Inspection\n\nPart P{n % 9973} of lot {n % 997} {verdict}.\n\n"
            "## Method\n\nThe part was held under pressure for an hour, and then examined."
        )
        url = f"https://plant{n % SITES}.example/notices/{n}"
        yield Document(id=f"n{n:08}", url=url, title="Inspection", text=text)


def filled(index: Index, count: int) -> str:
    """The name of a collection of that many, which is made unless the index has it."""
    name = f"notices-{count}"
    if name not in index.names() or index.open(View(name)).count(Query()) != count:
        index.put(name, notices(count))
    return name
