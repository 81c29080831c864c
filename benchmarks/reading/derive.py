"""python -m benchmarks.reading.derive TARGET

Makes two labelled collections of short documents from those in SAC_DATA, in TARGET/kev and
TARGET/abstracts. The conditions and patterns are model-written.
"""

import gzip
import json
import os
import re
import sys
from pathlib import Path

from benchmarks.reading.labelled import lines

# By the CWE numbers that CISA gives an entry. The line that has them is taken out of its text.
WEAKNESSES = {
    "78 77": "The flaw lets an attacker inject operating system commands.",
    "416": "The flaw is a use of memory after it was freed.",
    "22 23": "The flaw lets a path reach files outside the intended directory.",
    "502": "The flaw is in deserializing untrusted data.",
    "787 119 122 121 120": "The flaw corrupts memory by writing outside a buffer.",
    "287 306 288": "Authentication is missing or can be bypassed.",
    "89": "The flaw is an SQL injection.",
    "79": "The flaw is cross-site scripting.",
    "843": "The flaw is a type confusion.",
    "434": "Dangerous files can be uploaded.",
    "94": "The flaw lets an attacker inject code.",
}
# The reader accepts a passage that has the pattern, most of whose words the condition lacks.
TOPICS = {
    "The study concerns children.": "child|infant|p(a)?ediatric|adolescen|newborn|neonat|toddler",
    "The work uses an invertebrate animal such as a fly or worm.": (
        r"drosophila|elegans|nematode|\bflies\b|mosquito|insect"
    ),
    "It mentions smoking.": "smok|tobacco|cigarette|nicotine",
    "The study took place in Africa.": (
        r"africa\b|kenya|uganda|tanzania|malawi|nigeria|ghana|gambia|zambia|ethiopia"
    ),
    "Medical imaging was used.": (
        r"\bMRI\b|magnetic resonance|tomograph|ultraso|radiograph|mammogra|echocardio"
    ),
    "It concerns the kidney.": r"kidney|\brenal|nephr|dialysis|glomerul",
    "It reports on economic costs.": r"\bcosts?\b|cost-effect|economic|expenditure",
    "It concerns pregnancy.": "pregnan|gestation|prenatal|antenatal|trimester",
    "It is a systematic review or meta-analysis.": "meta-analy|systematic review|cochrane",
    "It concerns a mental illness.": (
        "depressi(on|ve)|schizophren|anxiety|bipolar disorder|psychiatric|psychosis"
    ),
}


def kev(data):
    documents, numbers = [], {}
    for one in lines(data / "advisories/corpus.jsonl.gz"):
        if "cisa.gov" in one["url"] and (line := re.search(r"Related CWEs?: .*\n", one["text"])):
            numbers[one["id"]] = set(re.findall(r"CWE-(\d+)", line[0]))
            documents.append(one | {"text": one["text"].replace(line[0], "")})

    def description(one, wanted):
        has_it = numbers[one["id"]] & set(wanted.split())
        return [re.search(r"### .*\n\n(.*)", one["text"]).span(1)] if has_it else []

    return documents, {c: [description(d, w) for d in documents] for w, c in WEAKNESSES.items()}


def abstracts(data):
    documents = lines(data / "scifact/corpus.jsonl.gz")
    return documents, {
        condition: [[m.span() for m in re.finditer(words, d["text"], re.I)] for d in documents]
        for condition, words in TOPICS.items()
    }


def write(folder, documents, spans):
    labels = [
        {
            "id": f"task-{n}",
            "category": "",
            "description": condition,
            "kind": "filter",
            "positives": [
                {"id": one["id"], "spans": [{"start": start, "end": end} for start, end in own]}
                for one, own in zip(documents, spans[condition], strict=True)
                if own
            ],
        }
        for n, condition in enumerate(spans, 1)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for name, records in (("corpus", documents), ("labels", labels)):
        with gzip.open(folder / f"{name}.jsonl.gz", "wt", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)


if __name__ == "__main__":
    if len(sys.argv) != 2 or "SAC_DATA" not in os.environ:
        sys.exit(__doc__)
    for make in (kev, abstracts):
        write(Path(sys.argv[1]) / make.__name__, *make(Path(os.environ["SAC_DATA"])))
