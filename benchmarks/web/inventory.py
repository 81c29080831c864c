"""A question that needs the web and a collection. The inventory is model-written, and its answer
is computed from the vendors' records."""

import csv
import json
from pathlib import Path

from benchmarks.measure import data

FIRST, LAST = "2025-01-01", "2025-06-30"
QUESTION = (
    "Which software that our inventory lists as in use had a high or critical CVE in an advisory "
    f"that its vendor published from {FIRST} to {LAST}, whatever version we run? Give one row for "
    "each CVE: the software, the CVE id and a version that fixes it, quoted from the vendor's own "
    "advisory page. The CVE's own entry there must rate it high or critical."
)
COLUMNS = ("software", "vendor", "advisories", "team", "status")
NVIDIA = ("NVIDIA", "nvidia.custhelp.com")
INVENTORY = [
    ("Node.js", "OpenJS Foundation", "nodejs.org", "Storefront", "in use"),
    ("OpenSSL", "OpenSSL Project", "openssl-library.org", "Platform", "in use"),
    ("curl", "curl project", "curl.se", "Platform", "in use"),
    ("Apache HTTP Server", "Apache", "httpd.apache.org", "Intranet", "in use"),
    ("Container Toolkit", *NVIDIA, "Training cluster", "in use"),
    ("Megatron-LM", *NVIDIA, "Research", "in use"),
    ("TensorRT-LLM", *NVIDIA, "Inference", "in use"),
    ("Triton Inference Server", *NVIDIA, "Inference", "in use"),
    ("Riva", *NVIDIA, "Call centre", "in use"),
    ("NeMo Framework", *NVIDIA, "Research", "retired"),
    ("Thunderbird", "Mozilla", "www.mozilla.org", "Office", "retired"),
]


def write(folder: Path) -> set[str]:
    """Writes inventory.csv, question.txt and tasks.jsonl. Returns the pages of the answer."""
    with (folder / "inventory.csv").open("w", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *INVENTORY])
    used = [software for software, *_, status in INVENTORY if status == "in use"]
    rows = [
        {name: gold[name] for name in ("cve", "url", "fixed_versions")}
        for gold in map(json.loads, data("advisories/gold.jsonl").read_text().splitlines())
        if gold["severity"] in ("high", "critical", "important")
        and FIRST <= gold["published"] <= LAST
        and any(software in f"{gold['vendor']} {gold['product']}" for software in used)
    ]
    task = {"id": "inventory", "kind": "table", "question": QUESTION, "key": "cve", "rows": rows}
    (folder / "tasks.jsonl").write_text(json.dumps(task) + "\n")
    (folder / "question.txt").write_text(QUESTION + "\n")
    return {row["url"] for row in rows}
