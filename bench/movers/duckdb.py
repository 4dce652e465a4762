from pathlib import Path

from harness.servers import HOST, PASSWORD, USER

from ..cases import TARGET_DATABASE, TARGET_TABLE, Case, Engine, Target
from ..servers import KeptServer
from ..workloads import KEY
from .mover import Job, Launch, NotMeasured, Peer, shard_notes

SCANNERS = {Engine.MYSQL: "mysql", Engine.POSTGRESQL: "postgres"}


class DuckDB(Peer):
    name = package = "duckdb"

    def launch(self, job: Job) -> Launch:
        case = job.case
        source, target = f"src.{case.workload.relation}", f"dst.{TARGET_TABLE}"
        databases = {"dst": (job.target, TARGET_DATABASE)}
        if job.file:
            source = f"'{job.file}'"
        else:
            databases["src"] = (job.source, case.source_database)
        if joined := job.joined:
            databases["second"] = (joined.server, joined.database)
            pairs = f"{source} l JOIN second.{joined.table} r ON l.{joined.on} = r.{KEY}"
            source = f"(SELECT l.*, r.* EXCLUDE ({KEY}) FROM {pairs})"
        if case.target == Target.NEW:
            copy = f"CREATE TABLE {target} AS SELECT * FROM {source}"
        elif case.target != Target.UPSERT:
            copy = f"INSERT INTO {target} SELECT * FROM {source}"
        elif case.target_engine == Engine.POSTGRESQL:
            actions = "WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"
            copy = f"MERGE INTO {target} USING {source} USING ({KEY}) {actions}"
        else:
            raise NotMeasured("upserts only into PostgreSQL")
        return Launch(self._command(databases, copy), notes=shard_notes(case))

    def export(self, server: KeptServer, case: Case, file: Path) -> list[str]:
        """Returns the command that writes the case's source in the format that the file's extension names."""
        return self._command({"src": (server, case.source_database)}, f"COPY src.{case.workload.relation} TO '{file}'")

    def _command(self, databases: dict[str, tuple[KeptServer, str]], statement: str) -> list[str]:
        engines = {Engine(server.scheme) for server, _ in databases.values()}
        statements = [
            "SET autoinstall_known_extensions = false",
            "SET preserve_insertion_order = false",
            *(self._load(engine) for engine in sorted(engines)),
            *(_attach(server, database, alias) for alias, (server, database) in databases.items()),
            statement,
        ]
        return self.script(statements=statements)

    def _load(self, engine: Engine) -> str:
        scanner = f"{SCANNERS[engine]}_scanner"
        pattern = f"lib/python*/site-packages/duckdb_extension_{scanner}/extensions/*/{scanner}.duckdb_extension"
        return f"LOAD '{next(self.prefix.glob(pattern))}'"


def _attach(server: KeptServer, database: str, alias: str) -> str:
    engine = Engine(server.scheme)
    database_key = "database" if engine == Engine.MYSQL else "dbname"
    address = f"host={HOST} port={server.port} user={USER} password={PASSWORD} {database_key}={database}"
    return f"ATTACH '{address}' AS {alias} (TYPE {SCANNERS[engine]})"
