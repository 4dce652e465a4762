"""The Spark side of `penstock run --spark`. It ships the program, and has Spark start it once for each task.

The coordinator runs this through spark-submit, and talks to it in lines of JSON. A task gets only a ticket with which
to call the coordinator, so no row, pipeline or password passes through Spark.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import tarfile
import threading
from functools import partial
from pathlib import Path
from typing import Any

from pyspark import SparkConf, SparkContext, SparkFiles  # type: ignore[import-not-found]

ARCHIVE = "penstock-package"
# A JVM that only starts programs is ready sooner without its optimising compiler.
QUICK_START = "-XX:TieredStopAtLevel=1"
# For the last tasks to tell Spark what the coordinator already knows.
GRACE_SECONDS = 2


def run_task(ticket: str, task: int) -> None:
    program = Path(SparkFiles.get(ARCHIVE), "bin", "penstock")
    program.chmod(0o755)  # Spark unpacks a plain tar without its modes
    environment = {**os.environ, "TMPDIR": str(Path(SparkFiles.getRootDirectory()).resolve())}
    command = [str(program), "spark-task"]
    ended = subprocess.run(command, input=f"{ticket} {task}\n", env=environment, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"penstock ended with status {ended.returncode}: {' '.join(ended.stderr.split())}")


def cause_of(error: Exception) -> str:
    """Picks the line that says what went wrong from between the stack traces."""
    lines = re.findall(r"^[: ]*[\w.]*(?:Error|Exception): (.*)", str(error), re.MULTILINE)
    return next((line for line in lines if not line.rstrip().endswith(":")), str(error))


class Driver:
    def __init__(self, link: socket.socket) -> None:
        self._link = link
        self._lines = link.makefile(encoding="utf-8")

    def run(self, folder: Path) -> None:
        start = json.loads(self._lines.readline())
        settings = SparkConf().setAll(start["settings"]).setIfMissing("spark.executor.defaultJavaOptions", QUICK_START)
        # Compressing would cost every machine more time than it saves.
        with tarfile.open(folder / "package.tar", "w", dereference=True) as archive:
            for name, path in start["package"].items():
                archive.add(path, name)
        with SparkContext(conf=settings) as spark:
            spark.addArchive(f"{(folder / 'package.tar').as_uri()}#{ARCHIVE}")
            chosen = spark.getConf()
            host = chosen.get("spark.driver.host")
            self._say(
                application=spark.applicationId,
                ui=spark.uiWebUrl or "",
                host=host,
                bind=chosen.get("spark.driver.bindAddress", host),
                port=chosen.get("spark.penstock.port", "0"),
                patience=chosen.get("spark.penstock.patience", "10min"),
            )
            while line := self._lines.readline():
                self._supervise(spark, json.loads(line))

    def _supervise(self, spark: SparkContext, job: dict[str, Any]) -> None:
        thread = threading.Thread(target=self._run_job, args=(spark, job), daemon=True)
        thread.start()
        if self._lines.readline() == "done\n":
            thread.join(GRACE_SECONDS)
        if thread.is_alive():
            spark.cancelJobGroup(str(job["job"]))

    def _run_job(self, spark: SparkContext, job: dict[str, Any]) -> None:
        spark.setJobGroup(str(job["job"]), job["title"], interruptOnCancel=True)
        try:
            spark.parallelize(range(job["tasks"]), job["tasks"]).foreach(partial(run_task, job["ticket"]))
        except Exception as error:
            self._say(job=job["job"], failure=cause_of(error))

    def _say(self, **message: object) -> None:
        self._link.sendall(json.dumps(message).encode() + b"\n")


def main() -> None:
    folder = Path(__file__).resolve().parent
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(f"/proc/self/fd/{os.open(folder, os.O_PATH)}/socket")  # the path itself may be too long
            Driver(link).run(folder)
    finally:
        if (folder / "socket").is_socket():  # the coordinator may have been killed
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
