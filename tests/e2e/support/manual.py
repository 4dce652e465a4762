"""Follows a page of the manual as its reader would."""

import re
import subprocess
from pathlib import Path

from support.program import DEADLINE_SECONDS

DOCS = Path(__file__).parents[3] / "docs"


class Reader:
    """Saves the files that a page, or one section of it, gives."""

    def __init__(self, penstock, page, heading=None, **variables):
        self.text = (DOCS / page).read_text()
        if heading:
            self.text = self.text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        self.folder = penstock.folder
        path = f"{Path(penstock.binary).absolute().parent}:{penstock.environment['PATH']}"
        self.environment = penstock.environment | {"PATH": path} | {name: str(v) for name, v in variables.items()}
        for name, content in re.findall(r"Save this as\s`(.+?)`:\n\n```\w+\n(.*?)```", self.text, re.DOTALL):
            (self.folder / name).write_text(content)

    def blocks(self, language):
        found = re.findall(rf"^```{language}\n(.*?)^```", self.text, re.DOTALL | re.MULTILINE)
        assert found
        return found

    def types(self, script):
        """Stops at the first command that fails. Standard error is part of `stdout`."""
        return subprocess.run(
            ["bash", "-ec", script],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=DEADLINE_SECONDS,
            check=False,
        )

    def follows(self):
        result = self.types("".join(self.blocks("sh")))
        assert result.returncode == 0, result.stdout
        return result.stdout
