"""A throw-away standalone Spark cluster from PyPI's pyspark: a master and two workers, with every port on loopback."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.request import ProxyHandler, build_opener

from .servers import DEADLINE_SECONDS, HOST, free_port

# Spark starts a speculative try only on another host.
WORKER_HOSTS = ("127.0.0.2", "127.0.0.3")
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def fetch(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url, timeout=DEADLINE_SECONDS) as reply:
        return str(reply.read().decode())


def session_of(leader: int) -> list[int]:
    """Returns the live processes of the session that `leader` started."""
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, session = stat.read_text(errors="replace").rpartition(")")[2].split()[:4]
            if int(session) == leader and state != "Z":
                members.append(int(stat.parent.name))
    return members


def kill_session(leader: subprocess.Popen[bytes]) -> None:
    """As when its machine loses power: a worker goes together with its executors and their tasks."""
    while members := session_of(leader.pid):
        for ending in (signal.SIGSTOP, signal.SIGKILL):
            for pid in members:
                with suppress(ProcessLookupError):
                    os.kill(pid, ending)
    leader.wait()


class SparkCluster:
    """`prefix` is a conda environment with Java and pyspark, and `defaults` go to spark-defaults.conf."""

    def __init__(self, prefix: Path, cores: int = 1, defaults: Mapping[str, str] | None = None) -> None:
        self._prefix, self._cores, self._defaults = prefix, cores, defaults or {}
        self._home = next(prefix.glob("lib/python3.*/site-packages/pyspark"))
        self._port, self._ui_port = free_port(), free_port()
        self.url = f"spark://{HOST}:{self._port}"
        self.daemons: list[subprocess.Popen[bytes]] = []

    @property
    def workers(self) -> list[subprocess.Popen[bytes]]:
        return self.daemons[1:]

    @property
    def environment(self) -> dict[str, str]:
        """What a program needs in order to submit to the cluster."""
        return {
            "JAVA_HOME": f"{self._prefix}/lib/jvm",
            "PYSPARK_PYTHON": f"{self._prefix}/bin/python",
            "SPARK_HOME": str(self._home),
            "SPARK_CONF_DIR": str(self.folder),
            "SPARK_LOCAL_IP": HOST,
        }

    def status(self) -> Any:
        return json.loads(fetch(f"http://{HOST}:{self._ui_port}/json/"))

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="penstock-spark-cluster-"))
        defaults = {"spark.master.rest.enabled": "false", **self._defaults}
        (self.folder / "spark-defaults.conf").write_text("".join(f"{n} {value}\n" for n, value in defaults.items()))
        try:
            self._start("master.Master", HOST, f"--port={self._port}", f"--webui-port={self._ui_port}")
            self._wait_for_workers(0)
            for host in WORKER_HOSTS:
                size = [f"--cores={self._cores}", "--memory=2g", f"--work-dir={self.folder}/{host}"]
                self._start("worker.Worker", host, f"--webui-port={free_port()}", *size, self.url)
            self._wait_for_workers(len(WORKER_HOSTS))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for daemon in self.daemons:
            kill_session(daemon)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _start(self, role: str, host: str, *options: str) -> None:
        words = [word for option in (f"--host={host}", *options) for word in option.split("=", 1)]
        own = {"SPARK_LOCAL_IP": host, "SPARK_LOCAL_DIRS": str(self.folder), "SPARK_DAEMON_JAVA_OPTS": QUICK_JVM}
        with (self.folder / f"{host}.log").open("wb") as log:
            daemon = subprocess.Popen(
                [f"{self._home}/bin/spark-class", f"org.apache.spark.deploy.{role}", *words],
                env={"PATH": os.defpath, **self.environment, **own},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.daemons.append(daemon)

    def _wait_for_workers(self, count: int) -> None:
        deadline = time.monotonic() + DEADLINE_SECONDS
        while time.monotonic() < deadline and all(daemon.poll() is None for daemon in self.daemons):
            with suppress(OSError, ValueError):
                if self.status()["aliveworkers"] == count:
                    return
            time.sleep(0.2)
        logs = "".join(log.read_text(errors="replace") for log in self.folder.glob("*.log"))
        raise RuntimeError(f"Spark did not start:\n{logs}")
