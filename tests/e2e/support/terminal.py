import os
import pty
import subprocess
from contextlib import suppress

from support.program import DEADLINE_SECONDS


class Terminal:
    """Runs the program with a terminal for both of its outputs."""

    def __init__(self, penstock, *arguments):
        self.screen, line = pty.openpty()
        self.text = ""
        command = ["timeout", "--signal=KILL", DEADLINE_SECONDS, penstock.binary, *arguments]
        environment = penstock.environment | {"TERM": "xterm"}
        self.process = subprocess.Popen(map(str, command), env=environment, stdout=line, stderr=line)
        os.close(line)

    def read(self, until=None):
        with suppress(OSError):  # the program has closed its end
            while until is None or until not in self.text:
                self.text += os.read(self.screen, 4096).decode()
        return self.text

    def finish(self):
        self.read()
        os.close(self.screen)
        assert self.process.wait() == 0, self.text
        return self.text
