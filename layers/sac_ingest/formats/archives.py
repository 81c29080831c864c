"""ZIP archives. Each member is read as it would be in a folder."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from sac_ingest import limits
from sac_ingest.file import File, parsing
from sac_ingest.formats import check_expansion, is_hidden
from sac_ingest.formats.members import Members
from sac_ingest.items import Failure, Item, Textless
from sac_sdk.errors import Invalid, TooLarge

_ENCRYPTED, _UTF8 = 0x1, 0x800  # among a member's flags


def read(file: File) -> Iterator[Item]:
    with parsing("a ZIP archive"):
        archive = zipfile.ZipFile(file.path)
    members, found = Members(file, strict=True), False
    with archive:
        entries = [entry for entry in archive.infolist() if not _name(entry).endswith("/")]
        if len(entries) > limits.MEMBERS:
            raise TooLarge(f"It holds more than {limits.MEMBERS:,} files. Unpack it yourself.")
        check_expansion(file.path.stat().st_size, sum(entry.file_size for entry in entries))
        for entry in entries:
            path = PurePosixPath(name := _name(entry))
            if any(file.options.excludes(str(each)) for each in (path, *path.parents[:-1])):
                members.leave_out(name, "It is excluded.")
            elif any(is_hidden(part) for part in path.parts if part != ".."):
                members.leave_out(name, "It is hidden.")
            else:
                content = _content(archive, entry)
                for item in members.read(name, members.url(name), content, {"member": name}):
                    found = True
                    yield item
    yield from (remarks := list(members.remarks()))
    if not (found or any(isinstance(each, Failure) for each in remarks)):
        raise Textless("It holds no file that can be read.")


def _name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & _UTF8:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            return name.encode("cp437").decode()
    return name


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    if entry.flag_bits & _ENCRYPTED:
        raise Invalid("It is encrypted. Unpack it yourself.")
    with parsing("packed in a way that can be read"), archive.open(entry) as member:
        yield from iter(lambda: member.read(2**20), b"")
