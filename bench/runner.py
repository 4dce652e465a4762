"""Runs one mover on one case, and checks its rows before keeping its time."""

import os
import socket
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from harness.servers import HOST, PASSWORD

from . import tables
from .cases import Case, Engine, Target
from .measure import RunFailed, measure
from .movers.mover import Job, Mover, NotMeasured
from .results import Result
from .servers import SERVER_TYPES, KeptServer, SqlError


class Runner:
    """Starts each server when a case first needs it. Closing `stack` stops them."""

    def __init__(self, stack: ExitStack, logs: Path, *, local_infile: bool, limit: float) -> None:
        self._stack, self._logs, self._local_infile, self._limit = stack, logs, local_infile, limit
        self._source = cache(self._start_source)
        self._target = cache(self._start_target)
        # Movers get a proxy that refuses every connection, so that update checks stay on this machine.
        self._closed_proxy = stack.enter_context(socket.socket())
        self._closed_proxy.bind((HOST, 0))

    def prepare(self, case: Case) -> tables.Checksum:
        return tables.prepare_source(self._source(case.source_engine), case)

    def run(self, mover: Mover, result: Result) -> None:
        """Adds a run or a failure to `result`."""
        case = result.case
        expected = self.prepare(case)
        source, target = self._source(case.source_engine), self._target(case.target_engine)
        log = self._logs / f"{case.kind.replace(' ', '_')}_{case.rows}_{mover.name}.log"
        try:
            with tempfile.TemporaryDirectory(prefix="penstock-bench-") as scratch:
                job = Job(case, source, target, self._local_infile, Path(scratch))
                launch = mover.launch(job)
                tables.warm_source(source, case)
                tables.prepare_target(target, case)
                environment = self._environment(job) | launch.environment
                usage = measure(launch.command, environment, job.scratch, log, (source.pid, target.pid), self._limit)
        except NotMeasured as reason:
            result.failure = f"not measured: {reason}"
        except TimeoutError:
            result.failure = f"stopped after {self._limit:g} s"
        except RunFailed as error:
            result.failure = f"failed with {error}: see {log.name}"
        else:
            result.runs.append(usage)
            result.failure = _difference(target, case, expected)
            result.notes = [*launch.notes, *_key_notes(target, case)]
        tables.clear_target(target)

    def _environment(self, job: Job) -> dict[str, str]:
        proxy = f"http://{HOST}:{self._closed_proxy.getsockname()[1]}"
        return {
            "PATH": os.defpath,
            "HOME": str(job.scratch),
            "TMPDIR": str(job.scratch),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "MYSQL_PWD": PASSWORD,
            "PGPASSWORD": PASSWORD,
        }

    def _start_source(self, engine: Engine) -> KeptServer:
        return self._stack.enter_context(SERVER_TYPES[engine]("source"))

    def _start_target(self, engine: Engine) -> KeptServer:
        server = self._stack.enter_context(SERVER_TYPES[engine]("target"))
        if engine == Engine.MYSQL:
            server.sql(f"SET GLOBAL local_infile = {int(self._local_infile)};")
        return server


def _key_notes(target: KeptServer, case: Case) -> list[str]:
    has_key = tables.target_has_key(target, case)
    if has_key == (case.target != Target.BARE):
        return []
    return ["adds a primary key" if has_key else "leaves no primary key"]


def _difference(target: KeptServer, case: Case, expected: tables.Checksum) -> str | None:
    try:
        found = tables.target_checksum(target, case)
    except SqlError as error:
        return f"wrong rows: {str(error).splitlines()[0]}"
    if found.rows != expected.rows:
        return f"wrong rows: {found.rows:,} arrived"
    return None if found == expected else "wrong rows: values differ"
