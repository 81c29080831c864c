"""Saved programs in the store. Names and scopes reach its keys only as hashes."""

import hashlib
import time
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec
from msgspec import Struct
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from sac_agent.programs import limits
from sac_agent.stores.port import ABSENT, Store, decode
from sac_sdk.errors import Conflict, Invalid, NotFound
from sac_sdk.filters import View

FORMAT = 2
PREFIX = "programs/"
How = Literal["saved", "imported", "repaired"]


class Version(Struct, kw_only=True):
    version: int
    saved: float
    how: How
    run: str | None  # that made it
    code: str
    urls: list[str] = []  # those in the code of a model that the run had the right to fetch


class Program(Struct, kw_only=True):
    format: int = 1
    name: str
    view: View  # in which it was saved
    versions: list[Version] = []

    @property
    def place(self) -> str:
        return f"{digest(self.name)}/{view_digest(self.view)}"

    def version(self, number: int | None = None) -> Version:
        if number is None:
            return self.versions[-1]
        if found := [each for each in self.versions if each.version == number]:
            return found[0]
        first, last = self.versions[0].version, self.versions[-1].version
        raise NotFound(f'"{self.name}" has no version {number}. It has {first} to {last}.')


class ProgramStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    def named(self, name: str) -> list[Program]:
        """In every collection and scope."""
        return [program for _, program in self._under(f"{PREFIX}{digest(checked(name))}/", "")]

    def listed(self, after: str | None) -> Iterator[tuple[str, Program]]:
        """Each with the cursor that leads past it."""
        return self._under(PREFIX, f"{PREFIX}{after.replace('-', '/')}.json" if after else "")

    @retry(retry=retry_if_exception_type(Conflict), stop=stop_after_attempt(10), reraise=True)
    def add(
        self, name: str, view: View, code: str, how: How, run: str | None, urls: Sequence[str] = ()
    ) -> tuple[Program, bool]:
        """The program, and whether a version was added: none is if the latest has this code."""
        # A release that ignored the other collections would show it to a key for the first alone.
        program = Program(format=FORMAT if view.others else 1, name=checked(name), view=view)
        if stored := self._store.get(_key(program)):
            program = _read(stored.data)
            if program.version().code == code:
                return program, False
        number = program.version().version + 1 if stored else 1
        new = Version(
            version=number, saved=time.time(), how=how, run=run, code=code, urls=list(urls)
        )
        program.versions = [*program.versions, new][-limits.KEPT_VERSIONS :]
        data = msgspec.json.encode(program)
        try:
            self._store.put(_key(program), data, expect=stored.version if stored else ABSENT)
        except Conflict:
            raise Conflict(f'Others are saving "{name}" at this moment. Try again.') from None
        return program, True

    def delete(self, program: Program) -> None:
        self._store.delete(_key(program))

    def _under(self, prefix: str, after: str) -> Iterator[tuple[str, Program]]:
        for key in self._store.keys(prefix, after):
            if stored := self._store.get(key):
                program = _read(stored.data)
                yield program.place.replace("/", "-"), program


def checked(name: str) -> str:
    """The name in one spelling, if it could not be taken for a file, an option or a path."""
    name = unicodedata.normalize("NFC", name)
    plain = name.isprintable() and name == name.strip() and not name.startswith(("-", ".", "~"))
    if not (plain and 0 < len(name) <= limits.NAME_CHARACTERS) or "/" in name:
        raise Invalid(
            f"A program's name has 1 to {limits.NAME_CHARACTERS} printable characters, with no "
            "`/`, and does not begin with `-`, `.`, `~` or a space."
        )
    if name.endswith(".py"):
        raise Invalid("A name that ends in .py would be taken for a file. Leave the .py out.")
    return name


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]


def view_digest(view: View) -> str:
    return digest([view.collection, sorted({digest(each) for each in view.forced}), *view.others])


def _key(program: Program) -> str:
    return f"{PREFIX}{program.place}.json"


def _read(data: bytes) -> Program:
    return decode(data, Program, "A saved program", FORMAT)
