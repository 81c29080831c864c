"""Lines of a file of any size, one at a time."""

from collections.abc import Iterator

from sac_ingest import limits
from sac_ingest.file import File
from sac_sdk.errors import TooLarge


def bounded_lines(file: File) -> Iterator[str]:
    with file.lines() as lines:
        while line := lines.readline(limits.RECORD_BYTES + 1):
            if len(line) > limits.RECORD_BYTES:
                raise TooLarge(f"It has a line of more than {limits.RECORD_BYTES:,} characters.")
            yield line
