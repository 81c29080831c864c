"""Reading Word and PDF files, beside markitdown and the readers of the first release.

    python -m benchmarks.readers [FOLDER]

The files are those in FOLDER, or else contracts of CUAD, set as Word and as PDF. Each reader runs
in a process and an environment of its own, which uv makes. It reads one file to load its
libraries; then its processor time for all the files is taken. A refused file counts too.
"""

import re
import subprocess
import sys
import tempfile
import textwrap
from itertools import islice
from pathlib import Path

import docx

from benchmarks.measure import documents, first_release, report
from tests.fixtures.ingest import pdf, typeset

CONTRACTS = 4
LINES_A_PAGE = 55
OURS = """
from sac_ingest import formats
def read(path):
    list(formats.read(formats.File(path=path, url=path.as_uri(), name=path.name)))
"""
MARKITDOWN = """
from markitdown import MarkItDown
read = MarkItDown().convert
"""
TIMED = """
import sys, time
from pathlib import Path
paths, refused = [Path(name) for name in sys.argv[1:]], 0
read(paths[0])
start = time.process_time()
for path in paths:
    try:
        read(path)
    except Exception:
        refused += 1
print(time.process_time() - start, refused)
"""


def set_contracts(folder: Path) -> None:
    for number, contract in enumerate(islice(documents("cuad"), CONTRACTS)):
        paragraphs = [" ".join(line.split()) for line in contract.text.splitlines() if line.strip()]
        word = docx.Document()
        for paragraph in paragraphs:
            word.add_paragraph(paragraph)
        word.save(str(folder / f"{number}.docx"))
        plain = (re.sub(r"[^ -~]|[()\\]", " ", paragraph) for paragraph in paragraphs)
        lines = [line for paragraph in plain for line in textwrap.wrap(paragraph, 95)]
        pages = [lines[at : at + LINES_A_PAGE] for at in range(0, len(lines), LINES_A_PAGE)]
        content = (
            "".join(typeset(x, y=740 - 12 * n) for n, x in enumerate(page)) for page in pages
        )
        (folder / f"{number}.pdf").write_bytes(pdf(*content))


def milliseconds(python: list[str], program: str, files: list[Path]) -> tuple[float, int]:
    """And how many files were refused."""
    command = [*python, "-c", program + TIMED, *map(str, files)]
    seconds, refused = subprocess.check_output(command, cwd=files[0].parent).split()
    return float(seconds) * 1e3, int(refused)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        if not sys.argv[1:]:
            set_contracts(folder)
        files = {kind: sorted(folder.rglob(f"*.{kind}")) for kind in ("docx", "pdf")}
        released = first_release(Path(scratch))
        uv = ["uv", "run", "--quiet", "--python", "{}.{}".format(*sys.version_info)]
        peers = {
            "first release": ([*uv, "--no-dev", "--project", str(released), "python"], OURS, 1),
            "markitdown": (
                [*uv, "--no-project", "--with", "markitdown[docx,pdf]", "python"],
                MARKITDOWN,
                None,
            ),
        }
        for kind, paths in files.items():
            if not paths:
                continue
            ours, refused = milliseconds([sys.executable], OURS, paths)
            for peer, (python, program, target) in peers.items():
                theirs, they_refused = milliseconds(python, program, paths)
                name = f"{len(paths)} {kind} files, {refused} refused"
                peer = f"{peer}, {they_refused} refused"
                report(name, ours, theirs, baseline_name=peer, at_most=target)


if __name__ == "__main__":
    main()
