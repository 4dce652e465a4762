"""Throw-away Milvus servers: the real one, and two releases of Milvus Lite for the types that came later.

The real server listens on every interface, whatever its settings. So each of these runs in a network namespace of its
own, and is reached through one loopback port.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Self

from .install import conda_prefix
from .servers import DEADLINE_SECONDS, HOST

INNER_PORT = 19530
STOCK_ACCOUNT = ("root", "Milvus")


def site_packages(environment: str = "milvus") -> Path:
    return conda_prefix(environment) / "lib" / "python3.11" / "site-packages"


class IsolatedServer(ABC):
    environment_name: ClassVar[str] = "milvus"

    @property
    def url(self) -> str:
        return f"milvus://{HOST}:{self.port}"

    @property
    def pid(self) -> int:
        """Of the server itself, which is the last in a line of launchers."""
        pid = self._process.pid
        while children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            pid = int(children[0])
        return pid

    def __enter__(self) -> Self:
        self.prefix = conda_prefix(self.environment_name)
        self.folder = Path(tempfile.mkdtemp(prefix="penstock-milvus-"))
        # With a process namespace too, every part of the server ends with the one process.
        isolation = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
        with socket.create_server((HOST, 0)) as listener, (self.folder / "log").open("wb") as log:
            self.port: int = listener.getsockname()[1]
            bridge = [sys.executable, "-I", Path(__file__).with_name("isolated.py"), listener.fileno(), INNER_PORT]
            self._process = subprocess.Popen(
                [str(word) for word in (*isolation, *bridge, *self._command())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env={**os.environ, "PYTHONUNBUFFERED": "1"},
                pass_fds=[listener.fileno()],
            )
        try:
            self._wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait(DEADLINE_SECONDS)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                logs = [self.folder / "log", *self.folder.glob("logs/milvus-stdout.log")]
                raise RuntimeError(
                    "Milvus did not start:\n" + "".join(log.read_text("latin-1")[-3000:] for log in logs)
                )
            time.sleep(0.1)

    def _is_ready(self) -> bool:
        """A gRPC server answers the greeting of HTTP/2."""
        try:
            with socket.create_connection((HOST, self.port), timeout=DEADLINE_SECONDS) as connection:
                connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0")
                return bool(connection.recv(1))
        except OSError:
            return False

    @abstractmethod
    def _command(self) -> list[object]:
        """Returns the command that serves on INNER_PORT in the foreground."""


class Milvus(IsolatedServer):
    """The real server, standalone. `settings` are keys of milvus.yaml."""

    # Collections load sooner, and strong reads wait less.
    IMPATIENT: ClassVar[Mapping[str, object]] = {
        "proxy.timeTickInterval": 50,
        "queryCoord.checkInterval": 100,
        "queryCoord.checkChannelInterval": 100,
        "queryCoord.checkSegmentInterval": 100,
        "queryCoord.distPullInterval": 100,
        "quotaAndLimits.quotaCenterCollectInterval": 1,
    }

    def __init__(self, settings: Mapping[str, object] | None = None) -> None:
        roles = ("proxy", "rootCoord", "queryCoord", "queryNode", "dataCoord", "dataNode", "indexNode")
        self._settings = {"log.level": "error", **{f"{role}.ip": HOST for role in roles}, **(settings or {})}

    def _command(self) -> list[object]:
        # The launcher unpacks 300 MB of programs there, unless it finds them.
        (self.prefix / "unpacked").mkdir(exist_ok=True)
        (self.folder / "bin").symlink_to(self.prefix / "unpacked")
        settings = [f"{name.replace('.', '_').upper()}={value}" for name, value in self._settings.items()]
        return ["env", *settings, self.prefix / "bin" / "milvus-server", "--data", self.folder]

    def _is_ready(self) -> bool:
        return b"Ctrl+C to exit" in (self.folder / "log").read_bytes()


class MilvusLite2(IsolatedServer):
    """Has binary, float16, bfloat16 and sparse vectors, but neither databases nor partitions."""

    def _command(self) -> list[object]:
        programs = site_packages() / "milvus_lite" / "lib"
        address = f"{HOST}:{INNER_PORT}"
        return ["env", f"LD_LIBRARY_PATH={programs}", programs / "milvus", self.folder / "data.db", address, "ERROR"]


class MilvusLite3(IsolatedServer):
    """Has nullable fields and defaults. Its Insert overwrites a key, and its queries are not in the order of keys."""

    environment_name = "milvus-lite"

    def _command(self) -> list[object]:
        address = ["--host", HOST, "--port", INNER_PORT]
        return [self.prefix / "bin" / "milvus-lite", "server", "--data-dir", "data", *address, "--max-workers", 1]
