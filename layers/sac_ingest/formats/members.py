"""Files inside a file: an archive's members, and a message's attachments."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from sac_ingest import formats, limits
from sac_ingest.file import File, Unpacked, clean
from sac_ingest.items import Failure, Item, Note, Row, Textless
from sac_sdk.documents import Document, Value
from sac_sdk.errors import SacError, TooLarge

_NAMES_SHOWN = 5


class Members:
    """Reads the members of one file, and gathers what there is to say of them."""

    def __init__(self, outer: File, *, strict: bool) -> None:
        """With `strict`, a member that cannot be read fails the whole file."""
        self._outer, self._strict = outer, strict
        self._unpacked = outer.unpacked or Unpacked(outer.path.stat().st_size)
        self._urls: Counter[str] = Counter()
        self._remarks: dict[tuple[bool, str], list[str]] = defaultdict(list)

    def url(self, name: str, under: str | None = None) -> str:
        """An address that no other member has."""
        under = under or self._outer.url
        url = f"{under}{'/' if '#' in under else '#'}{quote(clean(name))}"
        self._urls[url] += 1
        return url if self._urls[url] == 1 else f"{url}~{self._urls[url]}"

    def read(
        self, name: str, url: str, content: Iterable[bytes], fields: dict[str, Value]
    ) -> Iterator[Document | Row]:
        """The member's documents, each with `fields` beside its own."""
        options = self._outer.options
        if reason := formats.refusal(name, named=options.includes(name)):
            self.leave_out(name, reason)
            return
        with tempfile.TemporaryDirectory() as folder:
            file = File(
                path=Path(folder, "member"),
                url=url,
                name=PurePosixPath(name).name,
                options=options,
                named=options.includes(name),
                depth=self._outer.depth + 1,
                unpacked=self._unpacked,
            )
            try:
                if file.depth > limits.MEMBER_DEPTH:
                    raise TooLarge(f"It lies more than {limits.MEMBER_DEPTH} files deep.")
                formats.unpack(content, file.path, self._unpacked)
                yield from self._documents(file, name, fields)
            except Textless as error:
                self.leave_out(name, str(error))
            except SacError as error:
                # Past this limit, every member after it would fail too.
                formats.check_expansion(self._unpacked.packed, self._unpacked.size)
                self._remarks[self._strict, str(error)].append(name)

    def leave_out(self, name: str, reason: str) -> None:
        self._remarks[False, f"Not read. {reason}"].append(name)

    def remarks(self) -> Iterator[Item]:
        for (failed, text), names in self._remarks.items():
            rest = len(names) - _NAMES_SHOWN
            shown = ", ".join(names[:_NAMES_SHOWN]) + f" and {rest:,} more" * (rest > 0)
            yield (Failure if failed else Note)(f"Inside it, {clean(shown)}: {text}")

    def _documents(
        self, file: File, name: str, fields: dict[str, Value]
    ) -> Iterator[Document | Row]:
        for item in formats.read(file):
            match item:
                case Failure(reason):
                    self._remarks[self._strict, reason].append(name)
                case Note(message):
                    self._remarks[False, message].append(name)
                case Row(document, key):
                    document.fields = fields | document.fields
                    yield Row(document, f"{file.url.partition('#')[2]}\n{key}")
                case Document():
                    item.fields = fields | item.fields
                    yield item
