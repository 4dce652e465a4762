"""Runs one mover on one case, and checks its rows before keeping its time."""

import json
import os
import socket
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from harness.servers import HOST, PASSWORD

from . import files, tables
from .cases import TARGET_DATABASE, Case, Engine, Target
from .delay import behind_delay
from .measure import RunFailed, Usage, measure
from .movers import pipelines
from .movers.mover import Job, Joined, Launch, Mover, NotMeasured, Request
from .movers.penstock import Penstock
from .results import Result
from .servers import SERVER_TYPES, KeptServer, SqlError
from .systems import Systems


def closed_proxy(stack: ExitStack) -> str:
    """Movers get a proxy that refuses every connection, so that update checks stay on this machine."""
    unlistening = stack.enter_context(socket.socket())
    unlistening.bind((HOST, 0))
    return f"http://{HOST}:{unlistening.getsockname()[1]}"


def mover_environment(scratch: Path, proxy: str) -> dict[str, str]:
    return {
        "PATH": os.defpath,
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "NO_PROXY": HOST,
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "HTTP_PROXY": proxy,
        "HTTPS_PROXY": proxy,
        "MYSQL_PWD": PASSWORD,
        "PGPASSWORD": PASSWORD,
    }


class Runner:
    """Starts each server when a case first needs it. Closing `stack` stops them."""

    def __init__(self, stack: ExitStack, logs: Path, local_infile: bool, limit: float, delay: float) -> None:
        self._stack, self._logs, self._local_infile, self._limit, self._delay = stack, logs, local_infile, limit, delay
        self._source = cache(self._start_source)
        self._target = cache(self._start_target)
        self._systems = Systems(stack, self._target, delay)
        self._proxy = closed_proxy(stack)

    def prepare(self, case: Case) -> tables.Checksum:
        """Generates whatever the case reads, and returns the checksum of the rows that must arrive."""
        self._joined(case)
        self._file(case)
        return tables.expected_checksum(self._source(case.source_engine), case)

    def run(self, mover: Mover, result: Result) -> None:
        """Adds a run or a failure to `result`."""
        case = mover.share_of(result.case)
        expected = self.prepare(case)
        source, target = self._source(case.source_engine), self._target(case.target_engine)
        log = self._logs / f"{result.case.kind.replace(' ', '_')}_{case.rows}_{mover.name}.log"
        try:
            with ExitStack() as stack:
                scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="penstock-bench-")))
                far_source, far_target = (behind_delay(stack, server, self._delay) for server in (source, target))
                tables.prepare_target(target, case)
                name = case.step and case.step.system
                system = self._systems.open(name, stack, case.workload, scratch) if name else None
                inputs = self._joined(case), self._file(case)
                job = Job(case, far_source, far_target, self._local_infile, scratch, *inputs, stack, system)
                launch = mover.launch(job)
                if system and system.model:
                    self._run_untimed(job, pipelines.creation(system), log)
                if case.step and case.step.from_system:
                    self._run_untimed(job, pipelines.into_system(job), log)
                usage = self._measure(job, launch, target, log)
                if case.step and case.step.to_system:
                    self._run_untimed(job, pipelines.out_of_system(job), log)
                if job.written_file:
                    files.load_file(job.written_file, target, case)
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

    def _run_untimed(self, job: Job, document: dict[str, Any], log: Path) -> None:
        file = job.scratch / "untimed.json"
        file.write_text(json.dumps(document))
        command, environment = [Penstock([]).program, "run", str(file)], mover_environment(job.scratch, self._proxy)
        measure(command, environment | job.environment, job.scratch, log, [os.getpid()], self._limit)

    def _measure(self, job: Job, launch: Launch | Request, target: KeptServer, log: Path) -> Usage:
        servers = [server.pid for server in (*self._warm_sources(job), target)]
        if job.case.step and job.system and job.system.pid:
            servers[0 if job.case.step.from_system else -1] = job.system.pid
        if isinstance(launch, Request):
            return launch.measure(servers)
        environment = mover_environment(job.scratch, self._proxy) | launch.environment
        if launch.before:
            measure(launch.before, environment, job.scratch, log, servers, self._limit)
            target.flush(TARGET_DATABASE)
        return measure(launch.command, environment, job.scratch, log, servers, self._limit)

    def _joined(self, case: Case) -> Joined | None:
        if not (case.step and case.step.join and (other := case.joined_source)):
            return None
        server = self._source(other.source_engine)
        tables.prepare_source(server, other)
        return Joined(server, other.source_database, other.workload.name, case.step.join.on)

    def _file(self, case: Case) -> Path | None:
        if not (case.step and case.step.reads):
            return None
        return files.prepare_file(self._source(case.source_engine), case, case.step.reads)

    def _warm_sources(self, job: Job) -> list[KeptServer]:
        """Returns the servers that the job reads."""
        if job.file:
            files.warm_file(job.file)
            return []
        sources = [(self._source(case.source_engine), case) for case in (job.case, job.case.joined_source) if case]
        for server, case in sources:
            tables.warm_source(server, case)
        return [server for server, _ in sources]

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
