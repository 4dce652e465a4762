"""The tools that are compared. Each first brings a target up to date, untimed, and then drains the backlog into it."""

import json
import os
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from harness.servers import HOST, PASSWORD, USER

from ..cases import Engine
from ..movers.apitap import Apitap
from ..movers.mover import BENCH, Request, output_of
from ..servers import KeptServer
from ..workloads import KEY, PARTS
from .backlog import TABLE, Backlog

SOURCE_DATABASE = "followed"


@dataclass(frozen=True)
class Route:
    backlog: Backlog
    source: KeptServer
    target: KeptServer
    database: str  # in the target; it starts empty
    scratch: Path  # the tool's working folder and home
    stack: ExitStack  # closed after the case

    def fill_target(self) -> None:
        self.target.sql(self.backlog.first_table(Engine(self.target.scheme), TABLE), self.database)


class Follower(ABC):
    name: ClassVar[str]
    joins: ClassVar[bool] = False

    @abstractmethod
    def install(self) -> str:
        """Makes it ready to run, and returns its version."""

    @abstractmethod
    def begin(self, route: Route) -> list[str] | None:
        """Returns a command to run before the changes are made, if there is one."""

    @abstractmethod
    def drain(self, route: Route) -> list[str] | Request: ...


class PenstockFollower(Follower):
    name = "penstock"
    joins = True

    def __init__(self) -> None:
        self.program = str(Path(os.environ["PENSTOCK_BIN"]).resolve())

    def install(self) -> str:
        return output_of([self.program, "--version"]).removeprefix("penstock ")

    def begin(self, route: Route) -> list[str]:
        return self.drain(route)

    def drain(self, route: Route) -> list[str]:
        return [*self.follow(route), "--until", "caught-up"]

    def follow(self, route: Route) -> list[str]:
        (route.scratch / "pipeline.json").write_text(json.dumps(stream_pipeline(route)))
        return [self.program, "run", "pipeline.json"]


def stream_pipeline(route: Route) -> dict[str, Any]:
    tables = [TABLE, PARTS.name] if route.backlog.is_joined else [TABLE]
    steps: list[dict[str, Any]] = [{"name": t, "type": "input", "connection": "source", "table": t} for t in tables]
    if route.backlog.is_joined:
        steps.append({"name": "joined", "type": "join", "from": tables, "kind": "left", "match": {"partkey": KEY}})
    place = {"connection": "target", "table": TABLE, "create": True}
    return {
        "name": "bench",
        "mode": "stream",
        "connections": {"source": route.source.url_of(SOURCE_DATABASE), "target": route.target.url_of(route.database)},
        "settings": {"memory": "32MB"} if route.backlog.name == "spill" else {},
        "steps": [*steps, {"name": "out", "type": "output", "from": steps[-1]["name"], **place}],
    }


class TargetAlone(Follower):
    """The target server's own limit: it applies the outcome from tables that it already holds, in one session."""

    name = "server"

    def install(self) -> str:
        return "the target alone"

    def begin(self, route: Route) -> None:
        route.fill_target()
        route.target.sql(route.backlog.staging(Engine(route.target.scheme), TABLE), route.database)

    def drain(self, route: Route) -> list[str]:
        workload = route.backlog.workload
        names, key = [column.name for column in workload.columns[1:]], ", ".join(workload.key)
        if route.target.scheme == Engine.MYSQL:
            upsert = "ON DUPLICATE KEY UPDATE " + ", ".join(f"{name} = staged.{name}" for name in names)
            option, delete = "--execute", f"DELETE {TABLE} FROM removed STRAIGHT_JOIN {TABLE} USING ({key})"
        else:
            upsert = f"ON CONFLICT ({key}) DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in names)
            option, delete = "--command", f"DELETE FROM {TABLE} WHERE ({key}) IN (TABLE removed)"
        script = f"BEGIN; {delete}; INSERT INTO {TABLE} SELECT * FROM staged {upsert}; COMMIT"
        return [*route.target.client(route.database), f"{option}={script}"]


class ApitapFollower(Follower):
    name = "apitap"

    def __init__(self) -> None:
        self.peer = Apitap()

    def install(self) -> str:
        return self.peer.install()

    def begin(self, route: Route) -> list[str]:
        return self.drain(route)

    def drain(self, route: Route) -> list[str]:
        source, target = route.source.url_of(SOURCE_DATABASE), route.target.url_of(route.database)
        return self.peer.script(src=source, dst=target, table=TABLE, mode="log_based")


class Debezium(Follower):
    name = "debezium"
    BATCH = 10_000

    def install(self) -> str:
        prefix = Path(output_of([BENCH.parent / "scripts" / "conda-prefix", BENCH / "environments" / "debezium.yml"]))
        self.java, self.jars = prefix / "lib" / "jvm" / "bin", prefix / "debezium"
        job = BENCH / "streams" / "debezium"
        if not self.jars.exists():
            maven = ["mvn", "--batch-mode", "--quiet", f"--file={job}/pom.xml", "dependency:copy-dependencies"]
            output_of([*maven, f"-DoutputDirectory={self.jars}"])
        output_of([self.java / "javac", "-proc:none", "-cp", f"{self.jars}/*", "-d", self.jars, job / "Drain.java"])
        return next(self.jars.glob("debezium-embedded-*.jar")).stem.removeprefix("debezium-embedded-")

    def begin(self, route: Route) -> list[str]:
        route.fill_target()
        for name, settings in (("source", self._source_settings(route)), ("sink", self._sink_settings(route))):
            (route.scratch / name).write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        return self._command(0)

    def drain(self, route: Route) -> list[str]:
        return self._command(route.backlog.changes)

    def _command(self, changes: int) -> list[str]:
        options = ["-Xmx2g", "-XX:+UseParallelGC", "-cp", f"{self.jars}:{self.jars}/*"]
        return [str(self.java / "java"), *options, "Drain", "source", "sink", str(changes)]

    def _source_settings(self, route: Route) -> dict[str, object]:
        settings: dict[str, object] = {
            "name": "bench",
            "topic.prefix": "bench",
            "offset.storage.file.filename": "offsets",
            "database.hostname": HOST,
            "database.port": route.source.port,
            "database.user": USER,
            "database.password": PASSWORD,
            "snapshot.mode": "no_data",
            "heartbeat.interval.ms": 1000,  # so that the first run has a position to save
            "tombstones.on.delete": "false",
            "max.batch.size": self.BATCH,
            "max.queue.size": 4 * self.BATCH,
            "poll.interval.ms": 20,
        }
        if route.source.scheme == Engine.MYSQL:
            return settings | {
                "connector.class": "io.debezium.connector.mysql.MySqlConnector",
                "table.include.list": f"{SOURCE_DATABASE}.{TABLE}",
                "database.server.id": 4711,
                "driver.allowPublicKeyRetrieval": "true",
                "include.schema.changes": "false",
                "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
                "schema.history.internal.file.filename": "history",
            }
        return settings | {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "table.include.list": f"public.{TABLE}",
            "database.dbname": SOURCE_DATABASE,
            "plugin.name": "pgoutput",
            "publication.autocreate.mode": "filtered",
        }

    def _sink_settings(self, route: Route) -> dict[str, object]:
        is_mysql = route.target.scheme == Engine.MYSQL
        options = (
            "rewriteBatchedStatements=true&allowPublicKeyRetrieval=true" if is_mysql else "reWriteBatchedInserts=true"
        )
        return {
            "name": "sink",
            "connection.url": f"jdbc:{route.target.scheme}://{HOST}:{route.target.port}/{route.database}?{options}",
            "connection.username": USER,
            "connection.password": PASSWORD,
            "collection.name.format": TABLE,
            "insert.mode": "upsert",
            "primary.key.mode": "record_key",
            "delete.enabled": "true",
            "use.reduction.buffer": "true",
            "batch.size": self.BATCH,
        }
