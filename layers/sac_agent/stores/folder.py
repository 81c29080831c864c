"""A store in a local folder, safe between threads and processes."""

import fcntl
import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sac_agent.stores.port import ABSENT, Stored
from sac_sdk.errors import Conflict, Invalid, Unavailable


class FolderStore:
    def __init__(self, path: Path | str) -> None:
        self.root = Path(path)

    def get(self, key: str) -> Stored | None:
        with self._explained(), suppress(FileNotFoundError, NotADirectoryError):
            data = self._path(key).read_bytes()
            return Stored(data, _version(data))
        return None

    def put(self, key: str, data: bytes, *, expect: str | None = None) -> str:
        path = self._path(key)
        draft = path.with_name(f".{uuid.uuid4().hex}")
        with self._explained():
            self._made(path.parent)
            try:
                with draft.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                with self._locked():
                    if expect is not None and expect != self._current(key):
                        raise Conflict(f"{key} was changed by someone else. Try again.")
                    draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        return _version(data)

    def delete(self, key: str) -> None:
        with self._explained():
            self._path(key).unlink(missing_ok=True)

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        folder = self._path(prefix.removesuffix("/")) if prefix else self.root
        files = (path for path in folder.rglob("[!.]*") if path.is_file())
        keys = (path.relative_to(self.root).as_posix() for path in files)
        return iter(sorted(key for key in keys if key > after))

    @contextmanager
    def attending(self, prefix: str) -> Iterator[None]:
        """Show every process that work goes on here. The kernel ends that if this one dies."""
        with self._explained():
            folder = os.open(self._made(self._path(prefix.removesuffix("/"))), os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_SH)
            yield
        finally:
            os.close(folder)

    def is_attended(self, prefix: str) -> bool:
        # Under the store's lock, or one who asks could take another who asks for a worker.
        with self._explained(), self._locked():
            folder = os.open(self._path(prefix.removesuffix("/")), os.O_RDONLY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            finally:
                os.close(folder)
        return False

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with (self.root / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _made(self, folder: Path) -> Path:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _current(self, key: str) -> str:
        stored = self.get(key)
        return stored.version if stored else ABSENT

    def _path(self, key: str) -> Path:
        parts = key.split("/")
        if any(not part or part.startswith(".") or "\0" in part for part in parts):
            raise Invalid(f"{key!r} cannot name a stored object.")
        return self.root.joinpath(*parts)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(
                f"Cannot use the folder {self.root}: {error.strerror}. "
                "Mend that, or set SAC_HOME to another folder."
            ) from error


def _version(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
