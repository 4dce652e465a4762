"""What the runner needs from a mover."""

import json
import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from harness.servers import PASSWORD

from ..cases import TARGET_DATABASE, Case, Engine
from ..measure import Usage, measure_call
from ..servers import KeptServer
from ..steps import CIPHER_KEY, KEY_VARIABLE, PASSWORD_VARIABLE
from ..systems import Stopover

BENCH = Path(__file__).resolve().parents[1]
# Peers that can be told run a stream for each core.
CORES = os.cpu_count() or 1


class NotMeasured(Exception):
    """The mover is not installed, or has no way to do the case."""


@dataclass(frozen=True)
class Joined:
    """The table whose key is matched with the source's column `on`."""

    server: KeptServer
    database: str
    table: str
    on: str


@dataclass(frozen=True)
class Job:
    case: Case
    source: KeptServer
    target: KeptServer
    local_infile: bool
    # The mover's working folder and home, empty at the start of each run.
    scratch: Path
    joined: Joined | None
    # Read in place of the source table.
    file: Path | None
    # Closed after the run.
    stack: ExitStack
    # Takes the place of the source or of the target, or answers the step.
    system: Stopover | None = None

    @property
    def environment(self) -> dict[str, str]:
        return {KEY_VARIABLE: CIPHER_KEY, PASSWORD_VARIABLE: PASSWORD} | (
            self.system.environment if self.system else {}
        )

    @property
    def written_file(self) -> Path | None:
        """Written in place of the target table."""
        step = self.case.step
        return self.scratch / f"written.{step.writes}" if step and step.writes else None

    @property
    def source_url(self) -> str:
        return self.source.url_of(self.case.source_database)

    @property
    def target_url(self) -> str:
        return self.target.url_of(TARGET_DATABASE)

    @property
    def source_schema(self) -> str:
        return self.case.source_database if self.case.source_engine == Engine.MYSQL else "public"

    @property
    def target_schema(self) -> str:
        return TARGET_DATABASE if self.case.target_engine == Engine.MYSQL else "public"


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    # Where this run is not like for like with Penstock's.
    notes: list[str] = field(default_factory=list)
    # Runs first, and is not timed.
    before: list[str] | None = None


@dataclass(frozen=True)
class Request:
    """Work that a running process is asked to do."""

    work: Callable[[], None]
    pid: int
    # Runs afterwards, and is not timed.
    after: Callable[[], None]
    notes: list[str] = field(default_factory=list)

    def measure(self, servers: list[int]) -> Usage:
        usage = measure_call(self.work, self.pid, servers)
        self.after()
        return usage


class Mover(ABC):
    name: ClassVar[str]

    @abstractmethod
    def install(self) -> str:
        """Makes the mover ready to run, and returns its version."""

    @abstractmethod
    def launch(self, job: Job) -> Launch | Request:
        """Says how to do the job in the mover's best setting."""

    def share_of(self, case: Case) -> Case:
        """Returns what this mover does of the case."""
        return case


class Peer(Mover):
    """A mover that bench/environments/NAME.yml installs."""

    package: ClassVar[str]
    prefix: Path

    def install(self) -> str:
        environment_file = BENCH / "environments" / f"{self.name}.yml"
        self.prefix = Path(output_of([BENCH.parent / "scripts" / "conda-prefix", environment_file]))
        return output_of([self.python, "-c", f"import importlib.metadata as m; print(m.version('{self.package}'))"])

    @property
    def python(self) -> str:
        return f"{self.prefix}/bin/python"

    def script(self, **arguments: object) -> list[str]:
        """Returns the command that runs bench/jobs/NAME_job.py, which takes its arguments as JSON."""
        return [self.python, str(BENCH / "jobs" / f"{self.name}_job.py"), json.dumps(arguments)]


def output_of(command: list[str | Path]) -> str:
    try:
        return subprocess.check_output(command, text=True).strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise NotMeasured(f"not installed: {error}") from error


def shard_notes(case: Case) -> list[str]:
    return ["reads the shards through a view"] if case.workload.shards > 1 else []
