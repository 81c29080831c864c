"""Looks through a file or a folder."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote_to_bytes

from sac_ingest import formats
from sac_ingest.file import File
from sac_ingest.options import Options
from sac_ingest.sources.origins import Failed, Finding, Found, Skipped, Unseen


def path_of(url: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(url.removeprefix("file://"))))


def look(source: str, options: Options, *, had_files: bool) -> Iterator[Finding]:
    root = path_of(source)
    if os.path.isdir(root):  # noqa: PTH112 - the method raises where this says no
        findings = list(_walk(root, root, options, {root}))
        if not any(isinstance(finding, Found | Failed) for finding in findings):
            # It may be a disk that is not mounted.
            way_out = " If its files have gone for good, pass it with --forget." * had_files
            findings += [Failed(source, f"It holds no file that can be read.{way_out}"), Unseen()]
        yield from findings
    elif os.path.lexists(root):
        yield _file(root, options, named=True)
    elif not (had_files and formats.refusal(root.name) is None and _has_neighbours(root)):
        yield Failed(source, "It is not there. If it has gone for good, pass it with --forget.")
        yield Unseen()


def _has_neighbours(path: Path) -> bool:
    """Whether its folder is there to show that it has gone."""
    try:
        return any(path.parent.iterdir())
    except OSError:
        return False


def _walk(folder: Path, root: Path, options: Options, visited: set[Path]) -> Iterator[Finding]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        yield Failed(folder.as_uri(), f"It cannot be listed: {error.strerror}.")
        yield Unseen(folder.as_uri() + "/")
        return
    for path in paths:
        relative = path.relative_to(root).as_posix()
        if options.excludes(relative):
            yield Skipped(path.as_uri(), "It is excluded.")
        elif formats.is_hidden(path.name):
            yield Skipped(path.as_uri(), "It is hidden.")
        elif os.path.isdir(path):  # noqa: PTH112
            real = path.resolve()
            if path.is_symlink() and (real in visited or _overlaps(real, root)):
                yield Skipped(path.as_uri(), "It links to a folder within or around this one.")
            else:
                visited.add(real)
                yield from _walk(path, root, options, visited)
        elif reason := formats.refusal(path.name, named=options.includes(relative)):
            yield Skipped(path.as_uri(), reason)
            if os.path.islink(path):  # noqa: PTH114 - perhaps to a disk that is not mounted
                yield Unseen(path.as_uri() + "/")
        else:
            yield _file(path, options, named=options.includes(relative))


def _overlaps(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _file(path: Path, options: Options, *, named: bool) -> Found | Failed:
    url = path.as_uri()
    try:
        status = path.stat()
    except OSError as error:
        return Failed(url, f"It cannot be opened: {error.strerror}.")
    if not stat.S_ISREG(status.st_mode):
        return Failed(url, "It is a pipe or a device. Save its content as a file.")
    file = File(path=path, url=url, name=path.name, options=options, named=named)
    return Found(url, f"{status.st_size} {status.st_mtime_ns}", file)
