"""A real OpenSearch on loopback, installed from conda-forge on first use.

python -m infra.opensearch [--port N] [--folder DIR]

SAC_TEST_OPENSEARCH chooses another of the versions that conda-forge has.
"""

import argparse
import asyncio
import fcntl
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self

VERSION = os.environ.get("SAC_TEST_OPENSEARCH") or "3.5.0"
START_SECONDS = 240
# OpenSearch refuses to run as root, and `nobody` cannot enter root's home.
ROOT = os.geteuid() == 0


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def install() -> Path:
    """The environment that holds OpenSearch and its JDK."""
    cache = Path("/var/cache" if ROOT and sys.platform == "linux" else "/var/tmp")
    if not ROOT:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "search-as-code" / f"opensearch-{VERSION}"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with locked(prefix.parent / "install.lock"):
        if not (prefix / "installed").exists():
            print(f"Installing OpenSearch {VERSION} (740 MB) in {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            # rattler's threads can crash an interpreter as it exits, so it gets its own.
            command = [sys.executable, "-P", __file__, "--install-into", str(prefix)]
            subprocess.run(command, check=True, umask=0o022)
            (prefix / "installed").touch()
    return prefix


async def _download(prefix: Path) -> None:
    import rattler

    # OpenSearch 2 needs Java's security manager, which Java 24 took away.
    java = ["openjdk 21.*"] if VERSION.startswith("2.") else []
    records = await rattler.solve(
        ["conda-forge"],
        [f"opensearch =={VERSION}", *java],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, show_progress=False)
    home = prefix / "libexec/opensearch"
    for folder in ("plugins", "logs"):
        (home / folder).mkdir(exist_ok=True)


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


class Server:
    """Keeps its data in `folder`, or in a temporary one. It can be stopped and started again."""

    def __init__(
        self, folder: Path | None = None, port: int | None = None, heap: str = "1g"
    ) -> None:
        self._temporary = folder is None
        self.folder = (folder or Path(tempfile.mkdtemp(prefix="sac-opensearch-"))).resolve()
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._heap = heap
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(kill=self._temporary)
        if self._temporary:
            shutil.rmtree(self.folder, ignore_errors=True)

    def start(self) -> None:
        if self._answers():
            raise RuntimeError(f"Another OpenSearch is already at {self.url}.")
        prefix = install()
        home = prefix / "libexec/opensearch"
        self._lay_out(home)
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            # As on the deployed domain, so that a request which relies on it fails here too.
            "rest.action.multi.allow_explicit_index": "false",
        }
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{self._heap} -Xmx{self._heap} -XX:-AlwaysPreTouch",
        }
        nobody = pwd.getpwnam("nobody") if ROOT else None
        with (self.folder / "output.log").open("wb") as output:
            self._process = subprocess.Popen(
                [home / "bin/opensearch", *(f"-E{key}={value}" for key, value in settings.items())],
                env=environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                user=nobody.pw_uid if nobody else None,
                group=nobody.pw_gid if nobody else None,
                extra_groups=[] if nobody else None,
            )
        self._wait(self._process)

    def stop(self, *, kill: bool = False) -> None:
        if self._process:
            self._process.send_signal(signal.SIGKILL if kill else signal.SIGTERM)
            self._process.wait()
            self._process = None

    def _lay_out(self, home: Path) -> None:
        for name in ("data", "logs", "tmp"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        shutil.copytree(home / "config", self.folder / "config", dirs_exist_ok=True)
        # As shipped, the JVM logs inside the installation, which is shared and not ours to write.
        options = self.folder / "config/jvm.options"
        lines = options.read_text().splitlines()
        options.write_text("\n".join(line for line in lines if "logs/" not in line) + "\n")
        if ROOT:
            nobody = pwd.getpwnam("nobody")
            for path in (self.folder, *self.folder.rglob("*")):
                os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)

    def _wait(self, process: "subprocess.Popen[bytes]") -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self._answers():
            if process.poll() is not None or time.monotonic() > deadline:
                self.stop(kill=True)
                output = (self.folder / "output.log").read_text(errors="replace")[-3000:]
                hint = f"The user `nobody` must be able to reach {self.folder}. " if ROOT else ""
                raise RuntimeError(f"OpenSearch did not start. {hint}It said:\n{output}")
            time.sleep(0.2)

    def _answers(self) -> bool:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=5)
        try:
            connection.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=1s")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()


def main() -> None:
    parser = argparse.ArgumentParser(description="Run OpenSearch on loopback until interrupted.")
    parser.add_argument("--port", type=int, default=9200)
    parser.add_argument("--folder", type=Path, help="keep its data here")
    parser.add_argument("--install-into", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.install_into:
        asyncio.run(_download(arguments.install_into))
        os._exit(0)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Server(arguments.folder, arguments.port) as server:
        print(f"export SAC_INDEX_URL={server.url}", flush=True)
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    main()
