"""A stand-in for spark-submit and for the few calls of pyspark that the driver makes. It starts in a blink.

Tasks are real processes, started from the unpacked archive, and each has spark.task.maxFailures tries. With
spark.standin.copies=2, every task has a speculative twin from its start.
"""

import argparse
import os
import runpy
import sys
import tarfile
import tempfile
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import unquote, urlsplit

CORES = 4


class SparkConf:
    submitted: ClassVar[dict[str, str]] = {"spark.driver.host": "127.0.0.1"}

    def __init__(self) -> None:
        self._values = dict(self.submitted)

    def setAll(self, pairs: Iterable[tuple[str, str]]) -> Self:
        self._values.update(pairs)
        return self

    def setIfMissing(self, name: str, value: str) -> Self:
        self._values.setdefault(name, value)
        return self

    def get(self, name: str, default: str = "") -> str:
        return self._values.get(name, default)


class SparkFiles:
    root: ClassVar[str]

    @classmethod
    def getRootDirectory(cls) -> str:
        return cls.root

    @classmethod
    def get(cls, name: str) -> str:
        return f"{cls.root}/{name}"


class Job:
    def __init__(self, items: range, settings: SparkConf) -> None:
        self._items = items
        self._copies = int(settings.get("spark.standin.copies", "1"))
        self._tries = int(settings.get("spark.task.maxFailures", "4"))
        self.cancelled = threading.Event()

    def foreach(self, work: Callable[[int], None]) -> None:
        def run(item: int) -> None:
            for tries_left in reversed(range(self._tries)):
                try:
                    return None if self.cancelled.is_set() else work(item)
                except (RuntimeError, OSError):
                    if not tries_left:
                        raise
            return None

        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(run, [item for item in self._items for _ in range(self._copies)]))


class SparkContext:
    applicationId = "stand-in"
    uiWebUrl = None

    def __init__(self, conf: SparkConf) -> None:
        self._settings = conf
        self._jobs: dict[str, Job] = {}
        self._thread = threading.local()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for job in self._jobs.values():
            job.cancelled.set()

    def getConf(self) -> SparkConf:
        return self._settings

    def addArchive(self, uri: str) -> None:
        with tarfile.open(unquote(urlsplit(uri).path)) as archive:
            folder = SparkFiles.get(urlsplit(uri).fragment)
            archive.extractall(folder, filter=lambda member, _: member.replace(mode=0o644))  # as Spark does

    def setJobGroup(self, group: str, _description: str, interruptOnCancel: bool) -> None:
        self._thread.group = group

    def cancelJobGroup(self, group: str) -> None:
        if group in self._jobs:
            self._jobs[group].cancelled.set()

    def parallelize(self, items: range, slices: int) -> Job:
        assert slices == len(items) > 0
        return self._jobs.setdefault(self._thread.group, Job(items, self._settings))


def install(home: Path) -> Path:
    """Makes `home` a SPARK_HOME."""
    submit = home / "bin" / "spark-submit"
    submit.parent.mkdir(parents=True)
    submit.write_text(f'#!/bin/sh\nexec "{sys.executable}" -P "{__file__}" "$@"\n')
    submit.chmod(0o755)
    return home


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--master", required=True)
    parser.add_argument("--deploy-mode", choices=["client"])
    parser.add_argument("--name")
    parser.add_argument("--conf", action="append", default=[])
    parser.add_argument("script")
    given = parser.parse_args()
    SparkConf.submitted.update(setting.split("=", 1) for setting in given.conf)
    sys.modules["pyspark"] = sys.modules[__name__]
    # Ending at once leaves the tasks that still run as orphans, like those of an executor that is cut off.
    with tempfile.TemporaryDirectory(prefix="penstock-stand-in-") as SparkFiles.root:
        runpy.run_path(given.script, run_name="__main__")
    os._exit(0)


if __name__ == "__main__":
    main()
