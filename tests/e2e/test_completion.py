"""Completions, in the real shells."""

import os
import pty
import subprocess

import pytest

from harness.api import DEADLINE_SECONDS
from harness.install import conda_prefix

COMPLETED = {
    "prev": "preview",
    "copy --source-t": "copy --source-table-field",
    "copy a b --mode up": "copy a b --mode upsert",
    "run ord": "run orders.yaml",
    "run --json ord": "run --json orders.yaml",
    "run -p ord": "run -p ord",
    "serve --tls-key ord": "serve --tls-key orders.yaml",
    "import d": "import datax",
    "import datax ord": "import datax orders.yaml",
    "completion z": "completion zsh",
    "wor": "wor",  # a hidden command
}


@pytest.fixture
def script(penstock):
    def save(shell, name):
        (penstock.folder / "orders.yaml").touch()
        (penstock.folder / name).write_text(penstock("completion", shell).succeeded().stdout)

    return save


def typed_into(shell, setup, folder):
    """Presses Tab and Enter after each line, and gives the arguments that the command then got."""
    keys = [setup, 'penstock() { echo "$*" >> typed; }', *(f"penstock {line}\t" for line in COMPLETED), "exit"]
    terminal, other_end = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "vt100"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    with subprocess.Popen(shell, cwd=folder, env=environment, start_new_session=True, **streams) as running:
        try:
            os.write(terminal, "".join(line + "\n" for line in keys).encode())
            running.wait(DEADLINE_SECONDS)
        finally:
            running.kill()
            os.close(terminal)
            os.close(other_end)
    return (folder / "typed").read_text().splitlines()


def test_bash(script, tmp_path):
    script("bash", "completion")
    assert typed_into(["bash", "--norc", "-i"], "source ./completion", tmp_path) == [*COMPLETED.values()]


def test_zsh(script, tmp_path):
    script("zsh", "_penstock")
    setup = "fpath+=$PWD; autoload compinit; compinit -u -D"
    assert typed_into([conda_prefix("shells") / "bin/zsh", "-fi"], setup, tmp_path) == [*COMPLETED.values()]


def test_fish(script, tmp_path):
    script("fish", "completion")
    fish = [conda_prefix("shells") / "bin/fish", "--no-config", "-c"]
    for line, expected in COMPLETED.items():
        asked = f"function penstock; end; source completion; complete -C 'penstock {line}'"
        proposals = subprocess.check_output([*fish, asked], cwd=tmp_path, env={"HOME": str(tmp_path)}, text=True)
        best = [proposal.split("\t")[0] for proposal in proposals.splitlines()[:1]]
        assert best == ([] if expected == line else expected.split()[-1:]), line


def test_unknown_shell(penstock):
    penstock("completion", "bsh").failed("did you mean 'bash'", codes=(2,))
