"""Source code. It stands in a fence, so that `sections` takes no comment for a heading."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from sac_ingest.file import File
from sac_ingest.formats import extension
from sac_ingest.formats.text import typed_text
from sac_ingest.items import Item


def read(file: File) -> Iterator[Item]:
    code = fenced(typed_text(file), extension(file.name).lstrip("."))
    yield file.document(code, PurePath(file.name).name)


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    code = code.strip("\n")
    return f"{fence}{language}\n{code}\n{fence}" if code.strip() else ""
