"""Plain text."""

import re
from collections.abc import Iterator

from sac_ingest.file import File
from sac_ingest.items import Item
from sac_sdk.errors import Invalid

_TRAILING_SPACE = re.compile(r"(?<![ \t])[ \t]+$", re.MULTILINE)


def read(file: File) -> Iterator[Item]:
    yield file.document(typed_text(file))


def typed_text(file: File) -> str:
    text = file.text()
    if text.count("\0") > max(1, len(text) // 20):
        raise Invalid("It holds binary data, not text.")
    return _TRAILING_SPACE.sub("", text)
