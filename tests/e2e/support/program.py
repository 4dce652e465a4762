"""Runs the built program as a user would."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness.servers import PASSWORD

DEADLINE_SECONDS = 90


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def summary(self):
        return json.loads(self.stdout)

    def succeeded(self, rows=None):
        assert self.code == 0, self.stderr
        if rows is not None:
            counts = [self.summary[name] for name in ("rows_read", "rows_written", "rows_rejected")]
            assert counts == [rows, rows, 0]
        return self

    def failed(self, *words, codes=(1,)):
        assert self.code in codes, f"exit status {self.code}: {self.stderr}"
        missing = [word for word in words if word.lower() not in self.stderr.lower()]
        assert not missing, self.stderr
        return self

    def refused(self, *words):
        """For a mistake that may count as an invalid pipeline or as a failed run."""
        return self.failed(*words, codes=(1, 2))


class Running:
    def __init__(self, command, folder, environment):
        self._outputs = [Path(tempfile.mkdtemp(dir=folder)) / name for name in ("stdout", "stderr")]
        with self._outputs[0].open("wb") as stdout, self._outputs[1].open("wb") as stderr:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
        self.peak_megabytes = 0

    @property
    def stderr(self):
        return self._outputs[1].read_text(errors="replace")

    def wait_until(self, condition):
        """Returns False if the program ends first."""
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not condition():
            if self.process.poll() is not None:
                return False
            assert time.monotonic() < deadline, f"the program hangs: {self.stderr}"
            # The figure from wait4 would include the memory of this process, from before exec.
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text()):
                self.peak_megabytes = int(peak[1]) // 1024
            time.sleep(0.005)
        return True

    def reach(self, fault):
        reached = self.wait_until(fault.reached.is_set)
        assert reached, f"the run ended before the fault: {self.finish()}"
        return self

    def finish(self):
        self.wait_until(lambda: False)
        result = Result(self.process.returncode, self._outputs[0].read_text(), self.stderr)
        assert PASSWORD not in result.stdout + result.stderr
        return result

    def end(self, ending=signal.SIGKILL):
        self.process.send_signal(ending)
        return self.finish()


def pipeline(source, target, read=None, write=None, **settings):
    """A pipeline that reads table t into table t, unless the options in `read` and `write` say otherwise."""
    reading = {"name": "reading", "type": "input", "connection": "source", "table": "t", **(read or {})}
    if "query" in reading:
        del reading["table"]
    writing = {"name": "writing", "type": "output", "from": "reading", "connection": "target", "table": "t"}
    writing = {key: value for key, value in (writing | (write or {})).items() if value is not None}
    connections = {"source": str(source), "target": str(target)}
    return {"name": "test", "connections": connections, "settings": settings, "steps": [reading, writing]}


class Program:
    def __init__(self, binary, folder):
        self.binary = binary
        self.folder = folder
        # A zone whose offset has changed over the years shows any use of local time.
        self.environment = {**os.environ, "PENSTOCK_HOME": str(folder / "home"), "TZ": "Asia/Shanghai"}
        self.started = []

    def start(self, *arguments):
        self.started.append(Running([self.binary, *map(str, arguments)], self.folder, self.environment))
        return self.started[-1]

    def __call__(self, *arguments):
        return self.start(*arguments).finish()

    def save(self, document):
        path = self.folder / "pipeline.json"
        path.write_text(json.dumps(document, ensure_ascii=False, indent=2))
        return path

    def launch(self, document, *arguments):
        return self.start("run", self.save(document), "--json", *arguments)

    def run(self, document, *arguments):
        return self.launch(document, *arguments).finish()

    def transfer(self, source, target, read=None, write=None, **settings):
        return self.run(pipeline(source, target, read, write, **settings))

    def copy(self, source, target, *arguments, table="t"):
        return self("copy", source, target, "--table", table, "--json", *arguments)
