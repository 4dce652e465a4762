"""One case between two servers. Every tool drains the same backlog, and only right rows earn a time."""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from ..cases import Engine
from ..delay import behind_delay
from ..dialects import DIALECTS
from ..measure import RunFailed, Usage, measure
from ..movers.mover import Request
from ..runner import closed_proxy, mover_environment
from ..servers import KeptMySQL, KeptPostgreSQL, KeptServer
from ..tables import clear_target
from .backlog import TABLE, Backlog
from .followers import SOURCE_DATABASE, Follower, PenstockFollower, Route
from .latency import measure_latency


class LoggingMySQL(KeptMySQL):
    # apitap needs the names of the columns in the binlog.
    settings = (*(s for s in KeptMySQL.settings if s != "--skip-log-bin"), "--binlog-row-metadata=FULL")


class LoggingPostgreSQL(KeptPostgreSQL):
    settings = (*KeptPostgreSQL.settings, *KeptPostgreSQL.with_log)


LOGGING_SERVERS: dict[Engine, type[KeptServer]] = {Engine.MYSQL: LoggingMySQL, Engine.POSTGRESQL: LoggingPostgreSQL}


class Trial:
    def __init__(
        self,
        stack: ExitStack,
        backlog: Backlog,
        source: KeptServer,
        target: KeptServer,
        logs: Path,
        limit: float,
        delay: float,
    ) -> None:
        self._stack, self._backlog, self._source, self._target = stack, backlog, source, target
        self._logs, self._limit = logs, limit
        self._far = [behind_delay(stack, server, delay) for server in (source, target)]
        self._proxy = closed_proxy(stack)
        self._clear()
        stack.callback(self._clear)
        source.sql(f"CREATE DATABASE {SOURCE_DATABASE};")
        source.sql(backlog.source_tables(Engine(source.scheme)), SOURCE_DATABASE)

    def drain(self, followers: list[Follower]) -> dict[str, Usage | str]:
        """Gives each tool's figures, or why it has none."""
        routes = {follower: self._route(follower) for follower in followers}
        failures = {follower: self._begin(follower, route) for follower, route in routes.items()}
        self._source.sql(self._backlog.script(Engine(self._source.scheme)), SOURCE_DATABASE)
        self._source.flush(SOURCE_DATABASE)
        expected = self._checksum(self._source, SOURCE_DATABASE, self._backlog.expected)
        outcomes: dict[str, Usage | str] = {}
        for follower, route in routes.items():
            self._target.flush(route.database)
            outcome = failures[follower] or self._run(follower.drain(route), route)
            if isinstance(outcome, Usage) and self._checksum(self._target, route.database, TABLE) != expected:
                outcome = "wrong rows"
            print(f"{follower.name} has run", file=sys.stderr)
            outcomes[follower.name] = outcome
        return outcomes

    def latency(self, penstock: PenstockFollower, seconds: float) -> str:
        route = self._route(penstock)
        if failure := self._begin(penstock, route):
            raise RunFailed(failure)
        log = self._log(route)
        with (
            log.open("wb") as output,
            subprocess.Popen(
                penstock.follow(route), env=self._environment(route), cwd=route.scratch, stdout=output, stderr=output
            ) as process,
        ):
            try:
                while "follows" not in log.read_text() and process.poll() is None:
                    time.sleep(0.05)
                rate, delays = measure_latency(route, seconds, self._limit)
                peak_kib = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0])
            finally:
                process.terminate()
        if self._checksum(self._target, route.database, TABLE) != self._checksum(self._source, SOURCE_DATABASE, TABLE):
            raise RunFailed("wrong rows")
        median, high, most = (1000 * delays[int(share * (len(delays) - 1))] for share in (0.5, 0.99, 1))
        return (
            f"{rate:,.0f} changes a second: half visible within {median:.0f} ms, 99% within {high:.0f} ms, "
            f"all within {most:.0f} ms. Peak {peak_kib * 1024 / 1e6:.0f} MB."
        )

    def _clear(self) -> None:
        for server in (self._source, self._target):
            clear_target(server)  # a PostgreSQL database takes its slots with it
        if self._source.scheme == Engine.MYSQL:
            self._source.sql("RESET BINARY LOGS AND GTIDS;")

    def _route(self, follower: Follower) -> Route:
        scratch = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="penstock-bench-")))
        self._target.sql(f"CREATE DATABASE to_{follower.name};")
        return Route(self._backlog, self._far[0], self._far[1], f"to_{follower.name}", scratch, self._stack)

    def _begin(self, follower: Follower, route: Route) -> str | None:
        command = follower.begin(route)
        outcome = self._run(command, route) if command else None
        return f"first run: {outcome}" if isinstance(outcome, str) else None

    def _log(self, route: Route) -> Path:
        case = f"{self._backlog.name}_{self._backlog.workload.name}_{self._source.scheme}_{self._target.scheme}"
        return self._logs / f"{case}_{route.database}.log"

    def _run(self, command: list[str] | Request, route: Route) -> Usage | str:
        servers = [self._source.pid, self._target.pid]
        if isinstance(command, Request):
            return command.measure(servers)
        try:
            return measure(command, self._environment(route), route.scratch, self._log(route), servers, self._limit)
        except TimeoutError:
            return f"stopped after {self._limit:g} s"
        except RunFailed as error:
            return f"failed with {error}: see {self._log(route).name}"

    def _environment(self, route: Route) -> dict[str, str]:
        return mover_environment(route.scratch, self._proxy)

    def _checksum(self, server: KeptServer, database: str, relation: str) -> list[str]:
        return server.sql(DIALECTS[Engine(server.scheme)].checksum(relation, self._backlog.result), database)
