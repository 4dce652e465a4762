"""Runs on Spark, or on its stand-in."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from harness.spark_stand_in import install
from support.program import pipeline

SPLIT = {"split_key": "id"}
TWINS = "spark.standin.copies=2"


class OnSpark:
    def __init__(self, penstock, master):
        self.penstock, self.master = penstock, master

    def launch(self, document, *settings):
        options = [word for setting in settings for word in ("--spark-conf", setting)]
        return self.penstock.launch(document, "--spark", self.master, *options)

    def run(self, document, *settings):
        return self.launch(document, *settings).finish()

    def transfer(self, source, target, read=SPLIT, write=None, **settings):
        return self.run(pipeline(source, target, read, write, **settings))


@pytest.fixture
def spark(penstock):
    """The stand-in."""
    penstock.environment["SPARK_HOME"] = str(install(penstock.folder / "spark"))
    return OnSpark(penstock, "stand-in")


def descendants(pid):
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, children.read_text().split()):
                found += [child, *descendants(child)]
    return found


def proc_text(pid, name):
    with suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    return ""


def is_alive(pid):
    return bool(proc_text(pid, "cmdline"))


def tasks_under(pid):
    return [each for each in descendants(pid) if proc_text(each, "cmdline").endswith("\0spark-task\0")]


def signal_all(pids, number=signal.SIGKILL):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def sockets_of(pid):
    """Their inodes."""
    found = []
    for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
        with suppress(OSError):
            found += re.findall(r"^socket:\[(\d+)]", str(descriptor.readlink()))
    return found
